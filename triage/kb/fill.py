"""Respelling a repro, and its fixes, with the reporter's own names.

A repro is a plain script about one name. A slot says which of its words stands for a captured value. Nothing from a
report takes that word's place unless the entry lists it, the release index holds it, or it is a bounded number.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from triage.errors import TriageError
from triage.kb import history
from triage.kb.conditions import fill
from triage.kb.schema import Entry, PackageRange, Placeholder, Repro, ReproChange, ScriptEdit

_PLAIN_WORD = re.compile(r"[A-Za-z0-9_][\w.-]{0,99}", re.ASCII)
_C = TypeVar("_C", bound=ReproChange)


def confirmed(repro: Repro, captured: Mapping[str, str], cache_dir: Path) -> dict[str, str]:
    """The captured values that may fill this repro's slots."""
    plain = {name: value for name, value in captured.items() if name in repro.fill and _PLAIN_WORD.fullmatch(value)}
    spelled = {name: _spelling(repro.fill[name], value, plain, cache_dir) for name, value in plain.items()}
    return {name: value for name, value in spelled.items() if value}


def filled(entry: Entry, script: str, values: Mapping[str, str], cache_dir: Path) -> Entry:
    """The entry with one repro respelled. The values are confirmed again, since a plan may come from elsewhere."""
    repro = entry.repro(script)
    if not values or repro is None:
        return entry
    if confirmed(repro, values, cache_dir) != values:
        raise TriageError(f"{entry.id}: the release index does not confirm the names to fill in")
    words = {repro.fill[name].word: value for name, value in values.items()}
    any_word = re.compile(rf"(?<!\w)(?<!\d\.)({'|'.join(map(re.escape, sorted(words, reverse=True)))})(?!\w|\.\d)")

    def respell(text: str) -> str:
        return any_word.sub(lambda found: words[found[0]], text)

    def change(item: _C) -> _C:
        if not item.belongs_to(repro):
            return item
        edits = tuple(ScriptEdit(before=respell(edit.before), after=respell(edit.after)) for edit in item.edits)
        return item.model_copy(update={"edits": edits, "requirements": tuple(map(respell, item.requirements))})

    packages = {
        name: PackageRange.model_construct(range=respell(item.range), default=item.default and respell(item.default))
        for name, item in repro.packages.items()
    }
    own = repro.model_copy(update={"packages": packages, "proves": respell(repro.proves)})
    return entry.model_copy(
        update={
            "scripts": {**entry.scripts, script: respell(entry.scripts[script])},
            "repros": tuple(own if item is repro else item for item in entry.repros),
            "fixes": tuple(map(change, entry.fixes)),
            "traps": tuple(map(change, entry.traps)),
        }
    )


def _spelling(slot: Placeholder, value: str, values: Mapping[str, str], cache_dir: Path) -> str | None:
    if slot.one_of:
        return next((word for word in slot.one_of if word.lower() == value.lower()), None)
    if slot.between:
        low, high = slot.between
        return str(int(value)) if value.isdecimal() and low <= int(value) <= high else None
    if slot.release_of:
        return value if history.is_release(slot.release_of, value, cache_dir) else None
    return value if history.indexed(fill(slot.indexed, values), {}, cache_dir) is not None else None
