"""The error that is the caller's to mend."""


class TriageError(Exception):
    """A wrong call, setting or input. The message names the cause and is shown without a traceback."""
