"""Testing an entry's conditions against a report."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from triage.kb import history
from triage.kb.patterns import compiled
from triage.kb.schema import Condition
from triage.report import Error, Frame, Report

Values = dict[str, str]

# Markdown eats backticks and editors curl quotes, so patterns see a message without either.
_PLAIN = str.maketrans({"`": None, "\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'})
_QUANTITY = re.compile(r"(\d+(?:\.\d+)?) ?(bytes|[KMGT]i?B)?", re.IGNORECASE)
# Python's guess often names the opposite of the missing name, and a pattern must not take one for the other.
_SUGGESTION = re.compile(r"\.? Did you mean:? '[\w.]{1,100}'\?")
_SENTENCE_END = re.compile(r"[.!] (?=[A-Z])| CUDA kernel errors might be")
_SHORTEST_GIST = 30
_LONGEST_VALUE = 100
_LONGEST_WORDING = 300


@dataclass(frozen=True)
class Facts:
    """A report in the form that patterns run on."""

    errors: tuple[tuple[str, bytes], ...]
    frames: tuple[bytes, ...]
    clues: tuple[bytes, ...]
    text: bytes
    versions: Mapping[str, Sequence[str]]
    """For each package, the releases that the reporter may be on."""
    cache_dir: Path = history.SHIPPED_ONLY
    """Where a team's own release indexes are."""
    observed: tuple[bytes, ...] = ()
    """What the probe saw, one statement each."""


def plain(text: str) -> str:
    return " ".join(text.translate(_PLAIN).split())


def wording(error: Error) -> str:
    return plain(f"{error.type}: {error.message}".removeprefix(": "))[:_LONGEST_WORDING]


def gist(error: Error) -> str:
    """What is embedded: the wording up to the end of a sentence, before the advice that many errors share."""
    text = _SUGGESTION.sub("", wording(error))
    end = _SENTENCE_END.search(text, _SHORTEST_GIST)
    return text[: end.start()] if end else text.rstrip(".")


def facts_of(report: Report, versions: Mapping[str, Sequence[str]], cache_dir: Path = history.SHIPPED_ONLY) -> Facts:
    errors = report.failure.errors if report.failure else ()
    clues = report.failure.clues if report.failure else ()
    return Facts(
        errors=tuple((error.type, _encode(_SUGGESTION.sub("", plain(error.message)))) for error in errors),
        frames=tuple(_encode(_frame_line(frame)) for error in errors for frame in error.frames),
        clues=tuple(_encode(plain(clue)) for clue in clues),
        text=_encode(report.text),
        versions=versions,
        cache_dir=cache_dir,
    )


def holds(condition: Condition, facts: Facts, known: Mapping[str, str] | None = None) -> Values | None:
    """The values that the condition captured, or None when it does not hold. `known` values may be tested too."""
    if not all(within(facts.versions.get(name, ()), span) for name, span in condition.versions.items()):
        return None
    messages = [message for kind, message in facts.errors if not condition.type or not kind or kind in condition.type]
    if condition.type and not condition.message and not any(kind in condition.type for kind, _ in facts.errors):
        return None
    values: Values = {}
    for patterns, subjects in (
        (condition.message, messages),
        (condition.clue, facts.clues),
        (condition.frame, facts.frames),
        (condition.text, [facts.text]),
        (condition.observed, facts.observed),
    ):
        found = search(patterns, subjects) if patterns else {}
        if found is None:
            return None
        values = found | values
    for name, look_up in (
        (condition.added, history.added),
        (condition.removed, history.removed),
        (condition.indexed, history.indexed),
    ):
        found = look_up(fill(name, {**(known or {}), **values}), facts.versions, facts.cache_dir) if name else {}
        if found is None:
            return None
        values = values | found
    scope = {**(known or {}), **values}
    if condition.test and not _passes(condition.test, scope):
        return None
    if condition.unless and holds(condition.unless, facts, scope) is not None:
        return None
    return values


def search(patterns: Iterable[str], subjects: Sequence[bytes]) -> Values | None:
    for pattern in patterns:
        for subject in subjects:
            if found := compiled(pattern).search(subject):
                groups = found.groupdict().items()
                return {name.decode(): _value(value) for name, value in groups if value}
    return None


def within(releases: Sequence[str], span: str) -> bool | None:
    """Whether all of the releases are in the range, or none is. None when that is not settled."""
    try:
        inside = {Version(release).base_version in SpecifierSet(span) for release in releases}
    except InvalidVersion:
        return None
    return inside.pop() if len(inside) == 1 else None


def fill(template: str, values: Mapping[str, str]) -> str:
    """Replace `{name}` where there is such a value. Other braces are the author's own text."""
    return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template)


def _frame_line(frame: Frame) -> str:
    path = (frame.module or frame.path).replace("\\", "/")
    return f"{path} in {frame.function}: {frame.code}"


def _encode(text: str) -> bytes:
    return text.encode(errors="replace")


def _value(captured: bytes) -> str:
    value = plain(captured.decode(errors="replace"))
    return value if len(value) <= _LONGEST_VALUE else value[: _LONGEST_VALUE - 1] + "…"


def _passes(test: str, values: Mapping[str, str]) -> bool:
    import simpleeval

    try:
        return bool(simpleeval.simple_eval(test, names={name: _number(value) for name, value in values.items()}))
    except (simpleeval.InvalidExpression, TypeError, ValueError, ArithmeticError):
        # A value that this report does not give, or gives in another form, settles nothing.
        return False


def _number(value: str) -> float | str:
    """`3` as 3.0 and `1.5 GiB` in bytes; anything else as it is."""
    found = _QUANTITY.fullmatch(value)
    if not found:
        return value
    power = "BKMGT".index(found[2][0].upper()) if found[2] else 0
    return float(found[1]) * 1024.0**power
