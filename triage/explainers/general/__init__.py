"""Explainers that need no entry: one module for each kind of everyday crash. docs/explainers.md lists them."""
