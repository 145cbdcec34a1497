"""The record that `triage kb check` leaves in an entry's folder when its repros pass."""

import datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from triage.errors import TriageError, describe
from triage.files import digest, read_source, write_atomically
from triage.kb.load import tiny_source
from triage.kb.schema import Entry, Frozen, Repro

PASS_FILE = "passed.json"


class Pass(Frozen):
    date: datetime.date
    hash: str
    """`pass_key` of the repro. In format 1 it is the hash of the whole entry."""
    versions: dict[str, str]
    device: str
    fixes: int
    traps: int


class _PassFile(Frozen):
    format: Literal[1, 2] = 2
    repros: dict[str, Pass]


def pass_key(entry: Entry, repro: Repro) -> str:
    """Covers what runs. Prose, comments in entry.toml, signs, ranges and the order of the fixes are left out."""
    script = entry.scripts[repro.script]
    arms = sorted(
        ([(edit.before, edit.after) for edit in change.edits], change.requirements, getattr(change, "fails", ""))
        for change in (*entry.fixes, *entry.traps)
        if change.runnable and change.belongs_to(repro)
    )
    setup = repro.model_dump(include={"device", "gpus", "fresh", "env", "shm_mb"})
    tiny = tiny_source() if "import tiny" in f"{script}{arms}" else ""
    return digest(script, tiny, setup, sorted(repro.packages), repro.defaults, arms)


def current_passes(folder: Path, entry: Entry) -> dict[str, Pass]:
    """By script name. A pass counts while what it ran is unchanged."""
    path = folder / PASS_FILE
    if not path.exists():
        return {}
    try:
        recorded = _PassFile.model_validate_json(read_source(path)).repros
    except ValidationError as error:
        raise TriageError(f"{path}: {describe(error)}") from None
    keys = {repro.script: pass_key(entry, repro) for repro in entry.repros}
    return {
        script: record.model_copy(update={"hash": keys[script]})
        for script, record in recorded.items()
        if script in keys and record.hash in (keys[script], entry.hash)
    }


def write_passes(folder: Path, passes: dict[str, Pass]) -> None:
    if passes:
        write_atomically(folder / PASS_FILE, _PassFile(repros=passes).model_dump_json(indent=2) + "\n")
    else:
        (folder / PASS_FILE).unlink(missing_ok=True)
