"""Writing a repair to the user's files, and taking it back."""

import base64
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from triage.check.files import write
from triage.errors import TriageError
from triage.files import digest, write_atomically

_FORMAT = 1


def write_with_undo(root: Path, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> None:
    """The old contents are stored first, so a write that is cut short can be undone too."""
    for name, data in before.items():
        if _read(root / name) != data:
            raise TriageError(f"{name} changed during the rehearsals, so nothing was written")
    files = {name: {"before": base64.b64encode(before[name]).decode(), "after": _hash(after[name])} for name in after}
    record = _record_of(root)
    record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(record, json.dumps({"format": _FORMAT, "root": str(root), "files": files}))
    write({root / name: data for name, data in after.items()})


def undo(root: Path | None = None) -> list[str]:
    """Restore the files that the last repair of this folder wrote, and return their names."""
    root = (root or Path.cwd()).resolve()
    record = _record_of(root)
    try:
        stored = json.loads(record.read_bytes())
        if stored["format"] != _FORMAT:
            raise TriageError(f"{record}: not a format that this release reads; upgrade triage")
        before = {name: base64.b64decode(file["before"]) for name, file in stored["files"].items()}
        written = {name: file["after"] for name, file in stored["files"].items()}
    except FileNotFoundError:
        raise TriageError("there is no repair to undo in this folder") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise TriageError(f"{record} is damaged, so nothing was undone") from None
    changed = [name for name in before if _read(root / name) != before[name]]
    for name in changed:
        if _hash(_read(root / name) or b"") != written[name]:
            raise TriageError(f"{name} has changed since the repair, so nothing was undone")
    write({root / name: before[name] for name in changed})
    record.unlink()
    return changed


def _record_of(root: Path) -> Path:
    return platformdirs.user_state_path("triage") / "undo" / f"{digest(root)}.json"


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
