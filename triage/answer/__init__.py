"""The answer, what it says, and one renderer per surface."""
