"""Ordinary slips in Python: a wrong name, keyword, type or number of values."""
