"""Running a script in isolation, within limits."""
