"""The record that `triage kb check` leaves in an entry's folder when its repros pass."""

import datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from triage.errors import TriageError, describe
from triage.files import read_source, write_atomically
from triage.kb.schema import Entry, Frozen

PASS_FILE = "passed.json"


class Pass(Frozen):
    date: datetime.date
    hash: str
    versions: dict[str, str]
    device: str
    fixes: int
    traps: int


class _PassFile(Frozen):
    format: Literal[1] = 1
    repros: dict[str, Pass]


def current_passes(folder: Path, entry: Entry) -> dict[str, Pass]:
    """By script name. A pass of other content than the entry has now does not count."""
    path = folder / PASS_FILE
    if not path.exists():
        return {}
    try:
        recorded = _PassFile.model_validate_json(read_source(path)).repros
    except ValidationError as error:
        raise TriageError(f"{path}: {describe(error)}") from None
    return {script: record for script, record in recorded.items() if record.hash == entry.hash}


def write_passes(folder: Path, passes: dict[str, Pass]) -> None:
    if passes:
        write_atomically(folder / PASS_FILE, _PassFile(repros=passes).model_dump_json(indent=2) + "\n")
    else:
        (folder / PASS_FILE).unlink(missing_ok=True)
