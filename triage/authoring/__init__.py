"""Tools for the people who write entries."""
