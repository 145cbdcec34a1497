"""Small pieces of sentences, and the nearest of some names."""

import difflib
import re
from collections.abc import Iterable

from triage.quoting import in_words, quoted

_MOST_COMPARED = 2000
_KINDS = {
    "NoneType": "`None`",
    "str": "a string",
    "string": "a string",
    "int": "an integer",
    "float": "a float",
    "bool": "a boolean",
    "list": "a list",
    "tuple": "a tuple",
    "dict": "a dict",
    "set": "a set",
    "Tensor": "a tensor",
    "numpy.ndarray": "a NumPy array",
    "function": "a function",
    "method": "a method",
    "builtin_function_or_method": "a method",
    "module": "a module",
    "type": "a class",
    "generator": "a generator",
}


def nearest(name: str, names: Iterable[str], cutoff: float = 0.75) -> str:
    """Empty if none is close, or if two are equally close."""
    others = sorted({other for other in names if other != name and len(other) < 300})[:_MOST_COMPARED]
    matchers = ((difflib.SequenceMatcher(None, _folded(name[:300]), _folded(other)), other) for other in others)
    scored = sorted(((matcher.ratio(), other) for matcher, other in matchers if matcher.quick_ratio() >= cutoff))[::-1]
    if not scored or scored[0][0] < cutoff or (scored[1:] and scored[1][0] == scored[0][0]):
        return ""
    return scored[0][1]


def listed(names: Iterable[str], most: int = 6) -> str:
    """As in "`a`, `b` and 3 more"."""
    names = list(names)
    shown = [quoted(name, 80) for name in names[:most]] + ([f"{len(names) - most} more"] if names[most:] else [])
    return in_words(shown)


def names_in(text: str) -> list[str]:
    """The items of a printed list of strings."""
    return re.findall(r"""['"]([^'"\n]{1,300})['"]""", text)


def numbers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"-?\d{1,15}", text)]


def kind_of(type_name: str) -> str:
    return _KINDS.get(type_name) or f"an object of type {quoted(type_name, 60)}"


def either(code: str, otherwise: str) -> str:
    """The reporter's expression if it is known."""
    return quoted(code, 80) if code else otherwise


def _folded(name: str) -> str:
    return name.lower().replace("-", "_")
