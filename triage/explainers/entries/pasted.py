"""Recognising a known message that was pasted without its exception type or traceback."""

from collections.abc import Iterable, Iterator

from triage.explainers.entries.matcher import Matcher
from triage.kb.conditions import plain
from triage.kb.patterns import compiled

# With no type to go by, a short match could be anybody's words.
_SHORTEST_MATCH = 20


def known_wordings(lines: Iterable[str], matcher: Matcher) -> Iterator[str]:
    """The lines, longest first, in which a sign that is enough by itself finds a good stretch of its wording."""
    for line in sorted(lines, key=len, reverse=True):
        text = plain(line).encode(errors="replace")
        signs = (sign for entry_id in matcher.exact.wording(text) for sign in matcher.kb.entry(entry_id).signs)
        found = (compiled(pattern).search(text) for sign in signs if sign.weight != "weak" for pattern in sign.message)
        if any(match and len(match.group()) >= _SHORTEST_MATCH for match in found):
            yield line
