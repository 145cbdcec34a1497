"""The error that is the caller's to fix."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class TriageError(Exception):
    """A wrong call, setting or input. The message names the cause and is shown without a traceback."""


def refusal(error: OSError) -> str:
    """What the system refused, and for which file."""
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)


def describe(error: "ValidationError") -> str:
    """Each wrong field and what is wrong with it, on one line."""
    problems = []
    for problem in error.errors():
        field = ".".join(str(part) for part in problem["loc"])
        message = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
        if field == "format" and problem["type"] == "literal_error":
            return f"format: {problem['input']!r} is not a format that this release reads; upgrade triage"
        problems.append(f"{field}: {message.removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(problems)


def missing_extra(feature: str, extra: str) -> TriageError:
    """Never by name, since `triage` on the package index is another project."""
    return TriageError(f"{feature} needs the `{extra}` extra: in triage's checkout, run `uv tool install '.[{extra}]'`")
