"""The hidden first line of our comment, which is the only record that one run leaves for the next."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import parse_qs, urlencode

from triage.errors import TriageError
from triage.issues.model import Comment

_FORMAT = 1
_MARK = re.compile(r"<!-- triage:(\d{1,6}) (\S+) -->")


@dataclass(frozen=True)
class Mark:
    state: str
    """`answer`, `question`, `lead`, `request`, `obsolete` or `withdrawn`."""
    fingerprint: str = ""
    entries: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    """The entries that the question listed, in the order of its numbers."""
    labels: tuple[str, ...] = ()
    """Those that we added, and so may remove."""
    after: int = 0
    """The newest comment's id when the question got these numbers. Replies up to it were to another question."""

    def __str__(self) -> str:
        return f"<!-- triage:{_FORMAT} {urlencode(vars(self), doseq=True)} -->"


@dataclass(frozen=True)
class Posted:
    comment: Comment
    mark: Mark


def own_comments(comments: Iterable[Comment], login: str) -> list[Posted]:
    """Anyone can type the mark, and other workflows share the login, so it takes both."""
    found = []
    for comment in comments:
        if comment.author.login.lower() == login.lower() and (match := _MARK.match(comment.body)):
            if int(match[1]) > _FORMAT:
                raise TriageError(f"a newer release of triage wrote {comment.url}; upgrade the Action")
            found.append(Posted(comment, _mark(parse_qs(match[2]))))
    return found


def _mark(fields: dict[str, list[str]]) -> Mark:
    state, fingerprint = ("".join(fields.get(name, ())) for name in ("state", "fingerprint"))
    entries, asked, labels = (tuple(fields.get(name, ())) for name in ("entries", "asked", "labels"))
    after = "".join(fields.get("after", ()))
    return Mark(state, fingerprint, entries, asked, labels, int(after) if after.isdecimal() else 0)
