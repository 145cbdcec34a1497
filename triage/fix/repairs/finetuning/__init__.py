"""Adapters, chats and the trainers of trl."""
