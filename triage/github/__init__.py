"""GitHub: reading issues, and the Action that answers them."""
