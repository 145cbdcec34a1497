"""Choosing, resolving, building and caching the environments that repros run in."""
