"""Running an entry's repro with and without each fix."""
