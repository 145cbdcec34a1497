"""Running plans on a Ray cluster."""
