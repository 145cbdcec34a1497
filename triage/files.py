"""Where shipped data lies, and how files are written so that a reader never sees half of one."""

import codecs
import hashlib
import json
import os
import tempfile
from pathlib import Path

from triage.errors import TriageError

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds kb/ and index/ under triage/data/; a checkout holds them beside the package.
_DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
SHIPPED_KB = _DATA / "kb"
SHIPPED_INDEX = _DATA / "index"


def read_source(path: Path) -> str:
    """A hand-edited file, however the editor saved it."""
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n")
    except OSError as error:
        raise TriageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise TriageError(f"{path}: not UTF-8 or UTF-16 text") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, scratch = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".tmp")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
        Path(scratch).chmod(0o644)
        Path(scratch).replace(path)
    finally:
        Path(scratch).unlink(missing_ok=True)


def digest(*parts: object) -> str:
    """A short key for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]
