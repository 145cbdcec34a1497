"""The driver of a general explainer: ordered functions, of which the first that returns a finding decides."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from triage.answer import Finding
from triage.explainers.case import Case
from triage.explainers.general.crash import Crash

Function = Callable[..., Finding | None]
_F = TypeVar("_F", bound=Function)
_HOLE = re.compile(r"\{(\w*#?)\}")
_SEARCHED_CHARACTERS = 4000
_TELLING_CHARACTERS = 24
"""With no type to go by, a shorter wording could be another error's, or a person's."""


class _Rule(NamedTuple):
    function: Function
    wordings: tuple[str, ...]
    types: tuple[str, ...]
    anywhere: bool


class Rules:
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._rules: list[_Rule] = []

    def on(self, *wordings: str, types: str = "", anywhere: bool = False) -> Callable[[_F], _F]:
        """Call the function for an error of one of `types` whose message has one of `wordings`. Either may be left out.

        In a wording, `{name}` is text on one line, `{name#}` is an integer, and both are passed by keyword. `{}` skips
        any text. With `anywhere`, every chained error is tried, and not only the one that the failure stands for.
        """

        def register(function: _F) -> _F:
            self._rules.append(_Rule(function, wordings, tuple(types.split()), anywhere))
            return function

        return register

    def knows(self, line: str) -> bool:
        """Whether a line has a wording that is long enough to be taken for an error by itself."""
        wordings = (wording for rule in self._rules for wording in rule.wordings)
        return any(_match(wording, line) is not None and _is_telling(wording) for wording in wordings)

    def explain(self, case: Case) -> Iterator[Finding]:
        crash = Crash.of(case)
        chained = [Crash(case, error) for error in case.failure.errors if error is not crash.error]
        for rule in self._rules:
            for tried in (crash, *chained) if rule.anywhere else (crash,):
                values = _values(rule, tried)
                if values is not None and (finding := rule.function(tried, **values)):
                    yield replace(finding, id=f"{self._kind}:{rule.function.__name__.replace('_', '-')}")
                    return


def _values(rule: _Rule, crash: Crash) -> dict[str, str | int] | None:
    wordings = rule.wordings
    if rule.types and crash.type not in rule.types:
        wordings = () if crash.type else tuple(filter(_is_telling, wordings))
        if not wordings:
            return None
    found = (_match(wording, crash.message[:_SEARCHED_CHARACTERS]) for wording in wordings)
    return next((values for values in found if values is not None), None) if wordings else {}


def _is_telling(wording: str) -> bool:
    return len(_HOLE.sub("", wording)) >= _TELLING_CHARACTERS


def _match(wording: str, message: str) -> dict[str, str | int] | None:
    """A pattern is compiled only if the message has all its words. Atomic groups keep it linear."""
    parts = _HOLE.split(wording)
    literals, holes = parts[::2], parts[1::2]
    if not all(literal in message for literal in literals):
        return None
    pattern = re.escape(literals[0]) or "(?m:^)"
    for hole, literal in zip(holes, literals[1:], strict=True):
        if hole.endswith("#"):
            pattern += rf"(?P<{hole[:-1]}>-?\d{{1,15}}+){re.escape(literal)}"
        else:
            text = rf"(?P<{hole}>.{{0,1000}}?)" if hole else r"(?s:.{0,1000}?)"
            pattern += f"(?>{text}{re.escape(literal) or '(?m:$)'})"
    if not (found := re.search(pattern, message)):
        return None
    return {name: int(text) if f"{name}#" in holes else text for name, text in found.groupdict().items()}
