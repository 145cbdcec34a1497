"""The bot's folder, which one process holds at a time, and the replies kept in it for their buttons."""

import contextlib
import re
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from triage.errors import TriageError
from triage.files import write_atomically
from triage.slack.messages import Reply

FORMAT = "1"
KEPT_SECONDS = 7 * 24 * 3600
MOST_REPLIES = 20_000
_PRUNE_SECONDS = 600


@contextlib.contextmanager
def holding(folder: Path) -> Iterator[None]:
    """A second process would take the first one's requests for abandoned, and answer them again."""
    lock = FileLock(folder / "lock")
    try:
        # Private, since a response URL lets anybody post.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(timeout=1)
        marker = folder / "format"
        if not marker.exists():
            write_atomically(marker, FORMAT)
        found = marker.read_text(errors="replace").strip()
    except Timeout:
        raise TriageError(f"another `triage slack` is using {folder}; give each its own slack_dir") from None
    except OSError as error:
        raise TriageError(f"slack_dir {folder} can't be used: {error.strerror}") from None
    try:
        if found != FORMAT:
            raise TriageError(f"{folder} has format {found[:20]!r}, which this release does not read; upgrade triage")
        yield
    finally:
        lock.release()


class Replies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "replies"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._pruned = 0.0

    def save(self, reply: Reply) -> None:
        if time.time() - self._pruned > _PRUNE_SECONDS:
            self._pruned = time.time()
            self._prune()
        write_atomically(self._folder / f"{reply.id}.json", reply.model_dump_json())

    def load(self, reply_id: str) -> Reply | None:
        if re.fullmatch("[0-9a-f]+", reply_id):
            with contextlib.suppress(OSError, ValidationError):
                return Reply.model_validate_json((self._folder / f"{reply_id}.json").read_bytes())
        return None

    def claim_share(self, reply: Reply) -> bool:
        """True once, however fast the button is clicked."""
        try:
            (self._folder / f"{reply.id}.shared").touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def release_share(self, reply: Reply) -> None:
        (self._folder / f"{reply.id}.shared").unlink(missing_ok=True)

    def _prune(self) -> None:
        written = {}
        for path in self._folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                written[path] = path.stat().st_mtime
        for rank, path in enumerate(sorted(written, key=written.__getitem__, reverse=True)):
            if rank >= MOST_REPLIES or time.time() - written[path] > KEPT_SECONDS:
                path.unlink(missing_ok=True)
