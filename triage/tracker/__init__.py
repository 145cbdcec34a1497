"""A tracker's own history: the earlier issues that had the same crash, or one close to it."""
