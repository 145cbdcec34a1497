"""What an answer says, and one renderer per surface."""
