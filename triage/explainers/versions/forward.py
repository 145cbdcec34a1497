"""Edits to the reporter's own code that suit the release they have."""

import re

from triage.answer import Fix
from triage.releases.api import Api
from triage.releases.history import history_of
from triage.releases.installed import Installed
from triage.releases.migrations import Migration, migration_of
from triage.rewrite import Keyword, Name

_FROM_IMPORT = re.compile(r"from ([\w.]+) import ([\w, ]+)")
_MAY_DIFFER = "Its arguments or behaviour may have changed with the move."


def use_name(api: Api, new: str, cost: str = "", arm: int | None = None) -> Fix:
    line = api.asker.code if api.asker else ""
    diff = _diff(line, _with_new_name(line, api.name, new))
    return Fix(f"Use `{new}`", diff, cost=cost, arm=arm, rewrites=(Name(old=api.name, new=new),))


def forward_fix(api: Api, installed: Installed, arm: int | None) -> Fix | None:
    """`arm` tries `api.moved_to`."""
    line = api.asker.code if api.asker else ""
    migration = migration_of(api.heir or api.name) or migration_of(api.name)
    if (
        migration
        and (not api.moved_to or migration.successor not in api.moved_to)
        and not (api.pin and api.pin.upgrade)
    ):
        return _migrated(api, migration, line)
    if api.kind == "keyword":
        return _keyword(api, line, installed, arm)
    return use_name(api, api.moved_to, _MAY_DIFFER, arm) if api.moved_to else None


def _migrated(api: Api, migration: Migration, line: str) -> Fix:
    first = migration.rewrites[0] if migration.rewrites else None
    after = line
    if isinstance(first, Keyword) and not (first.value or first.move_to):
        after = _without(line, api.word) if first.remove else _renamed(line, api.word, first.rename)
    elif isinstance(first, Name) and first.new:
        after = _with_new_name(line, api.name, first.new)
    needs = (migration.needs,) if migration.needs else ()
    return Fix(migration.advice, _diff(line, after), needs, cost=migration.lost, rewrites=migration.rewrites)


def _keyword(api: Api, line: str, installed: Installed, arm: int | None) -> Fix:
    callee, word = (api.heir or api.name).partition("(")[0], api.word
    pattern = f"{callee.partition('.')[0]}.*{callee.rpartition('.')[2]}" if _is_class(callee) else f"*.{_last(callee)}"
    if api.moved_to:
        new = api.moved_to.partition("(")[2].removesuffix("=)")
        diff = _diff(line, _renamed(line, word, new))
        rename = Keyword(call=pattern, name=word, rename=new, applicability="safe")
        return Fix(f"Write `{new}` in place of `{word}`", diff, arm=arm, rewrites=(rename,))
    if config := _config_taking(callee, word, installed):
        move = Keyword(call=pattern, name=word, move_to="args", build=config)
        return Fix(f"Set `{word}` in `{_last(config)}`, and pass that as `args`", rewrites=(move,))
    cost = f"Whatever `{word}` did no longer happens. See the release notes of {api.package} if you rely on it."
    remove = Keyword(call=pattern, name=word, remove=True)
    return Fix(f"Delete the `{word}` argument", _diff(line, _without(line, word)), cost=cost, rewrites=(remove,))


def _renamed(line: str, word: str, new: str) -> str:
    return re.sub(rf"\b{word}(?=\s*=[^=])", new, line, count=1)


def _without(line: str, word: str) -> str:
    """Unchanged unless the value is a plain one, whose end is certain."""
    value = r"""\s*=\s*(?:[\w.+-]++|"[^"\\]*+"|'[^'\\]*+'|\[[^\[\]]*+\])"""
    return re.sub(rf", *{word}{value}(?= *[,)])|(?<=\(){word}{value}(?:, *|(?=\)))", "", line, count=1)


def _config_taking(callee: str, word: str, installed: Installed) -> str | None:
    """Trainers hand their options over to the config class of the same name."""
    config = callee.removesuffix("Trainer") + "Config"
    history = history_of(f"{config}({word}=)", installed.cache_dir) if callee.endswith("Trainer") else None
    if history is None:
        return None
    index = history.index
    return config if history.present & (installed.around(index) or index.bit(index.newest.version)) else None


def _with_new_name(line: str, old: str, new: str) -> str:
    replaced = re.sub(rf"(?<![\w.]){re.escape(old)}\b", new, line)
    statement = _FROM_IMPORT.fullmatch(line)
    if replaced != line or not statement or statement[1] != old.rpartition(".")[0]:
        return replaced
    names = [name.strip() for name in statement[2].split(",") if name.strip()]
    moved = [name for name in names if name.split()[0] == _last(old)]
    kept = [name for name in names if name not in moved]
    lines = [f"from {statement[1]} import {', '.join(kept)}"] if kept else []
    return (
        "\n".join([*lines, *(f"from {new.rpartition('.')[0]} import {_imported_as(name, new)}" for name in moved)])
        if moved
        else line
    )


def _imported_as(clause: str, new: str) -> str:
    """The rest of the file still uses the old name."""
    bound = clause.split()[-1]
    return bound if bound == _last(new) else f"{_last(new)} as {bound}"


def _diff(before: str, after: str) -> str:
    return "\n".join([f"- {before}", *(f"+ {line}" for line in after.split("\n"))]) if before != after else ""


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _is_class(name: str) -> bool:
    return _last(name)[:1].isupper()
