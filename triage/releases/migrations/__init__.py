"""What replaced each removed name and keyword, and what is lost where nothing did. The index says when it went."""

import ast
import functools
from collections import defaultdict
from collections.abc import Sequence

from triage.releases.migrations import arguments, expressions, members, names, others, trl
from triage.releases.migrations.model import Migration
from triage.rewrite.patterns import matches, short

__all__ = ["ROWS", "Migration", "for_keyword", "for_name", "migration_of"]

ROWS = (*trl.ROWS, *arguments.ROWS, *names.ROWS, *members.ROWS, *expressions.ROWS, *others.ROWS)


@functools.cache
def _by_name() -> dict[str, list[Migration]]:
    found = defaultdict(list)
    for row in ROWS:
        found[row.name].append(row)
    return found


def for_keyword(callee: Sequence[str], keyword: str, value: object = ...) -> Migration | None:
    """`callee` is its dotted name, then its bases'. `value` is the keyword's, if that is a literal."""
    for row in _by_name().get(keyword, ()):
        spellings = [*callee, *map(short, callee)]
        if (
            row.owner
            and matches(row.owner, spellings)
            and (not row.if_value or ast.literal_eval(row.if_value) == value)
        ):
            return row
    return None


def for_name(name: str) -> Migration | None:
    """For a module, a name or a class's attribute, from whichever module it is imported."""
    rows = (row for spelling in (name, short(name)) for row in _by_name().get(spelling, ()) if not row.owner)
    is_tensorflow = matches(names.TENSORFLOW_NAMES, [name, short(name)])
    return next(rows, names.TENSORFLOW if is_tensorflow else names.in_model_folder(name))


def migration_of(name: str) -> Migration | None:
    """For a name as `history` spells it: `a.b.c` or `a.b(keyword=)`."""
    callee, bracket, keyword = name.removesuffix("=)").partition("(")
    return for_keyword([callee.removesuffix(".__init__")], keyword) if bracket else for_name(name)
