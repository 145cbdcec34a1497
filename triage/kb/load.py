"""Finding entries on disk. An entry is parsed only when it is asked for, so a large knowledge base starts quickly."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from triage.errors import TriageError, describe
from triage.files import SHIPPED_KB, digest, read_source
from triage.kb import edits
from triage.kb.schema import Entry

ENTRY_FILE = "entry.toml"
ID_PATTERN = r"[a-z0-9]+(-[a-z0-9]+)*"


class KnowledgeBase:
    """The shipped entries and a team's own. A team's entry replaces a shipped one of the same id."""

    def __init__(self, own: Sequence[Path] = (), shipped: Path = SHIPPED_KB) -> None:
        self.roots = (shipped, *(root.expanduser().absolute() for root in own))
        self.folders = {folder.name: folder for root in self.roots for folder in entry_folders(root)}
        self._entries: dict[str, Entry] = {}

    def entry(self, entry_id: str) -> Entry:
        if entry_id not in self.folders:
            raise TriageError(f"no entry is named {entry_id!r}; `triage kb list` shows them all")
        if entry_id not in self._entries:
            self._entries[entry_id] = load_entry(self.folders[entry_id])
        return self._entries[entry_id]


def entry_folders(root: Path) -> list[Path]:
    if not root.is_dir():
        raise TriageError(f"{root}: no such folder of entries")
    if (root / ENTRY_FILE).is_file():
        return [root.resolve()]
    return [path.parent for path in sorted(root.glob(f"*/{ENTRY_FILE}"))]


@cache
def tiny_source() -> str:
    """The module of tiny models that repros may import."""
    return read_source(SHIPPED_KB / "tiny.py")


def content_hash(folder: Path) -> str:
    return _hash(_read_files(folder))


def load_entry(folder: Path) -> Entry:
    path = folder / ENTRY_FILE
    if not re.fullmatch(ID_PATTERN, folder.name):
        raise TriageError(f"{folder}: an entry's folder is named in lower-case words joined by hyphens")
    files = _read_files(folder)
    scripts = {name: text for name, text in files.items() if name != ENTRY_FILE}
    try:
        fields = tomllib.loads(files[ENTRY_FILE])
        entry = Entry.model_validate({**fields, "id": folder.name, "hash": _hash(files), "scripts": scripts})
        _check_edits(entry)
    except ValidationError as error:
        raise TriageError(f"{path}: {describe(error)}") from None
    except ValueError as error:
        raise TriageError(f"{path}: {error}") from None
    return entry


def _read_files(folder: Path) -> dict[str, str]:
    names = [ENTRY_FILE, *(path.name for path in folder.iterdir() if path.suffix == ".py")]
    return {name: read_source(folder / name) for name in names}


def _hash(files: dict[str, str]) -> str:
    uses_tiny = any("import tiny" in text for text in files.values())
    return digest(files, tiny_source() if uses_tiny else "")


def _check_edits(entry: Entry) -> None:
    changes = [(f"fixes.{number}", fix) for number, fix in enumerate(entry.fixes)]
    traps = [(f"traps.{number}", trap) for number, trap in enumerate(entry.traps)]
    for field, change in (*changes, *traps):
        if unknown := [script for script in change.repros if not entry.repro(script)]:
            raise ValueError(f"{field}.repros: no repro has the script {unknown[0]}")
    for number, repro in enumerate(entry.repros):
        if repro.script not in entry.scripts:
            raise ValueError(f"repros.{number}.script: {repro.script} is not in the folder")
        arms = [(field, change.edits) for field, change in (*changes, *traps) if change.belongs_to(repro)]
        for field, arm in ((f"repros.{number}.script", ()), *arms):
            try:
                edits.apply(entry.scripts[repro.script], arm)
            except ValueError as error:
                raise ValueError(f"{field}: {error} (in {repro.script})") from None
