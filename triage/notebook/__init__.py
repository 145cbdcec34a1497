"""Answers beneath the cells of a running notebook."""
