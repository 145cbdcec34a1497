"""Lines to tracebacks, signals, quoted errors and versions."""
