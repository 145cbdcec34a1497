"""Crashes of the frameworks that run a whole job from settings, such as LLaMA-Factory, ms-swift and verl."""
