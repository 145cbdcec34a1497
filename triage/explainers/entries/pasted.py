"""Recognising a known message that was pasted without its exception type or traceback."""

import importlib
from collections.abc import Iterator, Sequence
from itertools import islice

from triage.explainers import FOR_A_CRASH
from triage.explainers.entries.matcher import Matcher
from triage.kb.conditions import plain
from triage.kb.patterns import compiled

# With no type to go by, a short match could be anybody's words.
_SHORTEST_MATCH = 20
_MOST_LINES = 60
_MOST_READINGS = 4


def known_wordings(lines: Sequence[str], matcher: Matcher) -> Iterator[str]:
    """The lines that an entry knows, and then the few that a general explainer does."""
    yield from (line for line in lines if _has_a_sign(line, matcher))
    modules = (
        importlib.import_module(f"triage.explainers.{row.split()[0]}") for row in FOR_A_CRASH if _is_general(row)
    )
    rules = [module.rules for module in modules if hasattr(module, "rules")]
    yield from islice((line for line in lines[:_MOST_LINES] if any(one.knows(line) for one in rules)), _MOST_READINGS)


def _is_general(row: str) -> bool:
    return row.startswith("general.")


def _has_a_sign(line: str, matcher: Matcher) -> bool:
    """Whether a sign that is enough by itself finds a good stretch of its wording."""
    text = plain(line).encode(errors="replace")
    signs = (sign for entry_id in matcher.exact.wording(text) for sign in matcher.kb.entry(entry_id).signs)
    found = (compiled(pattern).search(text) for sign in signs if sign.weight != "weak" for pattern in sign.message)
    return any(match and len(match.group()) >= _SHORTEST_MATCH for match in found)
