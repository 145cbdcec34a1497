"""Python's own error messages, from 3.8 to 3.14, as values.

Each function reads the message alone, since libraries wrap these errors in other types, and returns None if it is
another message. Quotes may be curly or lost, as they are after a paste.
"""

import re
from typing import Literal, NamedTuple

_Q = "['\"`\u2018\u2019]{0,2}"
_CALLEE = r"(?<![\w.<>])([\w.<>]++)\(\)"
_SEARCHED_CHARACTERS = 2000


class NoModule(NamedTuple):
    module: str
    not_a_package: str = ""
    """The parent that was found as a single file."""


class NoImport(NamedTuple):
    name: str
    module: str
    location: str = ""
    """The module's file, or `unknown location` for a folder without `__init__.py`."""
    circular: bool = False


class NoAttribute(NamedTuple):
    owner: str
    """A module's full name, or a class's name as Python prints it: `NoneType`, `numpy.ndarray`, `Trainer`."""
    name: str
    kind: Literal["module", "class", "instance"]
    circular: bool = False


class UnexpectedKeyword(NamedTuple):
    callee: str
    """`Trainer.__init__`; before Python 3.10, only `__init__`."""
    keyword: str


class RepeatedArgument(NamedTuple):
    callee: str
    name: str
    by_keyword: bool
    """Given twice by keyword, through `**`, and not once by position."""


class MissingArguments(NamedTuple):
    callee: str
    names: tuple[str, ...]
    keyword_only: bool


class SurplusArguments(NamedTuple):
    callee: str
    most: int
    given: int


class Undefined(NamedTuple):
    name: str
    scope: Literal["global", "local", "enclosing"]
    """`global` is a name that exists nowhere. The others are assigned somewhere, but not before this use."""


class Unsupported(NamedTuple):
    """A value that cannot be used in this way."""

    type: str
    use: Literal["call", "index", "iterate", "assign", "len", "integer", "mapping", "with"]


class BadOperands(NamedTuple):
    operator: str
    left: str
    right: str


class BadIndex(NamedTuple):
    container: str
    """`list`, `tuple` or `string`."""
    given: str
    """The index's type. Empty for a string before Python 3.11."""


class BadUnpacking(NamedTuple):
    expected: int
    got: int | None
    """None for too many, unless Python 3.14 counted them."""


def no_module(message: str) -> NoModule | None:
    found = _find(message, "No module named", rf"No module named {_Q}([\w-]+(?:\.[\w-]+)*)")
    parent = _find(message, "is not a package", rf"; {_Q}([\w.]++){_Q} is not a package")
    return NoModule(found[1], parent[1] if parent else "") if found else None


def no_import(message: str) -> NoImport | None:
    source = rf"from (partially initialized module )?{_Q}([\w.]++){_Q}(?: \(most likely [^)]*\))?(?: \(([^)]*))?"
    found = _find(message, "cannot import name", rf"cannot import name {_Q}(\w++){_Q} {source}")
    if not found:
        return None
    location = re.sub(r"^consider renaming '([^']*)'.*", r"\1", found[4] or "")
    return NoImport(found[1], found[3], location, bool(found[2]))


def no_attribute(message: str) -> NoAttribute | None:
    missing = rf" has no attribute {_Q}(\w+)"
    module = rf"(partially initialized )?module {_Q}([\w.]++){_Q}(?: from '[^']{{0,400}}')?{missing}"
    if found := _find(message, "has no attribute", module):
        return NoAttribute(found[2], found[3], "module", bool(found[1]))
    if found := _find(message, "has no attribute", rf"(type object )?{_Q}(?<![\w.])([\w.]++){_Q}(?: object)?{missing}"):
        return NoAttribute(found[2], found[3], "class" if found[1] else "instance")
    return None


def unexpected_keyword(message: str) -> UnexpectedKeyword | None:
    found = _find(message, "unexpected keyword", rf"{_CALLEE} got an unexpected keyword argument {_Q}(\w+)")
    return UnexpectedKeyword(found[1], found[2]) if found else None


def repeated_argument(message: str) -> RepeatedArgument | None:
    found = _find(message, "multiple values", rf"{_CALLEE} got multiple values for (keyword )?argument {_Q}(\w+)")
    return RepeatedArgument(found[1], found[3], bool(found[2])) if found else None


def missing_arguments(message: str) -> MissingArguments | None:
    pattern = rf"{_CALLEE} missing \d+ required (positional|keyword-only) arguments?: ([^\n.]*)"
    if not (found := _find(message, " required ", pattern)):
        return None
    names = re.findall("['\"`\u2018](\\w+)", found[3])
    return MissingArguments(found[1], tuple(names), found[2] == "keyword-only") if names else None


def surplus_arguments(message: str) -> SurplusArguments | None:
    pattern = rf"{_CALLEE} takes (?:(?:from \d+ to )?(\d{{1,4}}) positional arguments? but (\d{{1,4}}) )"
    found = _find(message, " takes ", pattern)
    return SurplusArguments(found[1], int(found[2]), int(found[3])) if found else None


def undefined(message: str) -> Undefined | None:
    unbound = rf"(local|free) variable {_Q}(\w++){_Q} (?:referenced before assignment|where it is not associated)"
    if found := _find(message, " variable ", unbound):
        return Undefined(found[2], "local" if found[1] == "local" else "enclosing")
    found = _find(message, "is not defined", rf"\bname {_Q}(\w++){_Q} is not defined")
    return Undefined(found[1], "global") if found else None


def unsupported(message: str) -> Unsupported | None:
    value = rf"{_Q}(?<![\w.])([\w.]++){_Q}"
    uses = (
        ("call", "not callable", rf"{value} object is not callable"),
        ("index", "not subscriptable", rf"{value} object is not subscriptable"),
        ("iterate", "non-iterable", rf"cannot unpack non-iterable {value} object"),
        ("iterate", "iterable", rf"{value} (?:object )?is not (?:a container or )?iterable"),
        ("assign", "item assignment", rf"{value} object does not support item assignment"),
        ("len", "has no len()", rf"object of type {value} has no len"),
        ("integer", "as an integer", rf"{value} object cannot be interpreted as an integer"),
        ("mapping", "must be a mapping", rf"argument after \*\* must be a mapping, not {value}"),
        ("with", "context manager", rf"{value} object does not support the context manager"),
    )
    for use, gate, pattern in uses:
        if found := _find(message, gate, pattern):
            return Unsupported(found[1], use)  # type: ignore[arg-type]
    return None


def bad_operands(message: str) -> BadOperands | None:
    pair = rf"{_Q}([\w.]++){_Q} and {_Q}([\w.]++)"
    found = _find(message, "unsupported operand", rf"operand type\(s\) for (\S+?)(?: or pow\(\))?: {pair}")
    found = found or _find(message, "not supported between", rf"([<>]=?){_Q} not supported between instances of {pair}")
    if found:
        return BadOperands(found[1], found[2], found[3])
    if found := _find(message, "can only concatenate", rf"can only concatenate (\w+) \(not {_Q}([\w.]+)"):
        return BadOperands("+", found[1], found[2])
    return None


def bad_index(message: str) -> BadIndex | None:
    pattern = rf"(list|tuple|string) indices must be integers(?: or slices)?(?:, not {_Q}([\w.]+))?"
    found = _find(message, "indices must be", pattern)
    return BadIndex(found[1], found[2] or "") if found else None


def bad_unpacking(message: str) -> BadUnpacking | None:
    pattern = r"values to unpack \(expected (?:at least )?(\d{1,4})(?:, got (\d{1,9}))?"
    found = _find(message, "values to unpack", pattern)
    return BadUnpacking(int(found[1]), int(found[2]) if found[2] else None) if found else None


def suggestion(message: str) -> str:
    """The name after "Did you mean", which Python adds from 3.10."""
    found = _find(message, "Did you mean", rf"Did you mean:? {_Q}([\w.]*\w)")
    return found[1] if found else ""


def subject(message: str) -> str:
    """The one name that tells this mistake from another of its kind, a `KeyError`'s key included."""
    if named := no_attribute(message) or no_import(message) or repeated_argument(message) or undefined(message):
        return named.name
    if keyword := unexpected_keyword(message):
        return keyword.keyword
    if module := no_module(message):
        return module.module
    if arguments := missing_arguments(message):
        return arguments.names[0]
    found = re.match(r" ?'([\w.-]{1,100})'(?! object)|Object of type (\w+)", message)
    return (found[1] or found[2]) if found else ""


def _find(message: str, gate: str, pattern: str) -> re.Match[str] | None:
    """`gate` spares compiling the patterns of other messages."""
    message = message[:_SEARCHED_CHARACTERS]
    return re.search(pattern, message) if gate in message else None
