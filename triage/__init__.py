"""Answers crash reports from the ML training stack with fixes that it has run."""
