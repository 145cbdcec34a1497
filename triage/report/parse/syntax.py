"""The lines of a CPython traceback. Every other layout is rewritten into these before it is parsed."""

import re
from collections.abc import Callable
from functools import cached_property

HEADER = "Traceback (most recent call last):"
SYNTAX_ERRORS = ("SyntaxError", "IndentationError", "TabError")

NAME = r"(?:[A-Za-z_][\w<>]{0,80}+\.){0,12}+"
"""The dotted modules before a class name."""
_SUFFIXES = "Error|Exception|ExceptionGroup|Interrupt|Exit|NotFound|Invalid|Timeout|Failure|Failed|Exceeded|Traceback"
ERROR_NAME = rf"(?:_?[A-Z][A-Za-z0-9_]{{0,80}}?(?:{_SUFFIXES})|Exception|ExceptionGroup|StopIteration|BadZipFile)\b"
"""A class name that says by itself that it is an exception's."""

HEADER_LINE = re.compile(
    r"[\s`\"'*]{0,80}+(?:(?P<nested>Original )|Exception Group |(?P<type>[A-Za-z_]\w{0,80}+) ++)?"
    r"Traceback \((?:most recent call last|innermost last)\)"
)
FRAME_LINE = re.compile(
    r"[\s`>]{0,80}+(?:File [\"“']?(?P<path>[^\"“”\n]{1,1000}?)[\"”']?|"
    r"(?P<tail>[^\s\"]{1,400}\.py)\"), line (?P<line>\d{1,9}+)"
    r"(?P<named>,? in\b ?(?P<function><[\w ]{1,40}>|[\w.<>]{1,200}+)?)?(?P<rest>.*)"
)
LINK_LINE = re.compile(
    r"\s*+(?:The above exception was the direct cause of the following"
    r"|During handling of the above exception, another exception)"
)
EXCEPTION_LINE = re.compile(
    rf"(?P<module>{NAME})(?P<type>[A-Za-z_]\w{{0,100}}+)(?:\((?P<inner>[\w.]{{1,80}}+)\))?(?: ?:"
    rf"(?!:) ?(?P<message>.*)|\s*+$)"
)
GLUED_EXCEPTION = re.compile(rf"(?<![\w.'\"`])(?<!except ){NAME}{ERROR_NAME}(?:\(\w{{1,80}}\))?:(?: |$)")
CARETS = re.compile(r"[\s^~]++$")

_ERROR_NAME = re.compile(ERROR_NAME)


class AnyOf:
    """Alternatives that are compiled on first use, since most reports never reach most patterns."""

    def __init__(self, *patterns: str) -> None:
        self._source = "|".join(patterns)

    @cached_property
    def match(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(self._source).match

    @cached_property
    def search(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(self._source).search


def is_error_name(name: str) -> bool:
    return bool(_ERROR_NAME.fullmatch(name))


def is_metric(name: str) -> bool:
    """Training logs print `MeanSquaredError: 0.25`."""
    return name.startswith(("Mean", "RootMean"))


def frame_text(path: str, line: int | str | None, function: str) -> str:
    return f'  File "{path}", line {line or 0}, in {function or "<module>"}'
