"""A change of behaviour, with the first release whose source shows it."""

from typing import NamedTuple


class Behaviour(NamedTuple):
    key: str
    package: str
    version: str
    message: str
    """Words that the error's message holds, with `|` between alternatives. A pattern if it ends in `$`."""
    line: str
    """A pattern for the failing line. Empty where the message is enough."""
    cause: str
    edit: str = ""
    too_old: bool = False
    inside: bool | None = None
    """Whether that line has to be the package's own, or has to be someone else's."""
    mention: str = ""
    """A pattern for the rest of the report, where the message and the line could be another mistake's."""
