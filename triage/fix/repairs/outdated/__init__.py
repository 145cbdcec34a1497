"""Code that was written for an earlier release of a library."""
