"""The knowledge base: one known bug per folder."""
