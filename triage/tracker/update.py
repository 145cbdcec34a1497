"""Bringing a tracker's index up to date. Work goes into a copy, which survives a kill and then replaces the index."""

import contextlib
import os
import shutil
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import faiss
import numpy as np
from filelock import FileLock, Timeout

from triage.embedding import Vectors
from triage.errors import TriageError
from triage.tracker import store
from triage.tracker.related import IndexedIssue
from triage.tracker.store import About

_BATCH = 4096


class Update:
    def __init__(self, path: Path, about: About, rebuild: bool) -> None:
        self.path, self.copy = path, path.with_suffix(".partial")
        self.notes: list[str] = []
        if rebuild:
            self._discard()
        for source in () if rebuild else (self.copy, path):
            if source.exists() and self._continue_from(source, about):
                return
        self._discard()
        self._connect()
        self.database.executescript(store.SCHEMA)
        self._describe(about)
        self.database.commit()

    def has(self, number: int, updated: str) -> bool:
        issue = store.read_issue(self.database, number)
        return issue is not None and issue.updated == updated

    def add(self, issue: IndexedIssue, vector: Vectors) -> None:
        fingerprint = issue.crash.fingerprint if issue.crash else None
        self.database.execute(
            "REPLACE INTO issues VALUES (?, ?, ?, ?)", (issue.number, fingerprint, *store.sealed(issue))
        )
        packed = store.sealed(vector.astype("<f2").tobytes())
        self.database.execute("REPLACE INTO pending VALUES (?, ?, ?)", (issue.number, *packed))

    def checkpoint(self, since: str | None) -> None:
        """What has been added so far will not be fetched again."""
        self._describe(replace(self.about, since=since))
        self.database.commit()

    def count(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM issues").fetchone()[0])

    def behind(self) -> bool:
        """A rebuild that has not yet caught up with the index that it is to replace."""
        with (
            contextlib.suppress(TriageError, sqlite3.Error),
            contextlib.closing(store.open_published(self.path)) as published,
        ):
            return (self.about.since or "") < (store.read_about(published, self.about.model).since or "")
        return False

    def publish(self) -> None:
        """Replace the index in one step."""
        with self.database:
            self._merge_vectors()
        self.database.execute("VACUUM")
        self.database.close()
        with self.copy.open("rb+") as file:
            os.fsync(file.fileno())
        self.copy.replace(self.path)

    def _continue_from(self, source: Path, wanted: About) -> bool:
        if source != self.copy:
            self._discard()
            shutil.copyfile(source, self.copy)
        self._connect()
        try:
            with store.noticing_damage():
                self._check(wanted)
        except store.Unusable as problem:
            self.database.close()
            if source != self.copy:
                self.notes.append(f"The earlier index {problem}, so every issue is read again.")
            return False
        except TriageError:
            self.database.close()
            if source != self.copy:
                self._discard()
            raise
        return True

    def _check(self, wanted: About) -> None:
        self.about = store.read_about(self.database, wanted.model)
        if self.about.site != wanted.site:
            raise store.Unusable(f"is of a repository on {self.about.site}")
        if self.database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
            raise store.Unusable("is damaged")
        for table in ("issues", "vectors", "pending"):
            store.check_table(self.database, table)

    def _connect(self) -> None:
        self.database = sqlite3.connect(self.copy)

    def _discard(self) -> None:
        for leftover in (self.copy, self.copy.with_name(f"{self.copy.name}-journal")):
            leftover.unlink(missing_ok=True)

    def _describe(self, about: About) -> None:
        self.about = about
        self.database.execute("DELETE FROM about")
        self.database.execute("INSERT INTO about VALUES (?, ?)", store.sealed(about))

    def _merge_vectors(self) -> None:
        changed = [number for (number,) in self.database.execute("SELECT number FROM pending")]
        if not changed:
            return
        index = store.read_vectors(self.database)
        if index is not None:
            index.remove_ids(faiss.IDSelectorBatch(np.array(changed, dtype=np.int64)))
        pending = self.database.execute("SELECT number, record FROM pending")
        while rows := pending.fetchmany(_BATCH):
            vectors = np.stack([np.frombuffer(record, dtype="<f2") for _, record in rows]).astype(np.float32)
            index = _empty_index(vectors.shape[1]) if index is None else index
            index.add_with_ids(vectors, np.array([number for number, _ in rows], dtype=np.int64))
        self.database.execute("DELETE FROM pending")
        self.database.execute("DELETE FROM vectors")

        def write(part: bytes) -> int:
            self.database.execute("INSERT INTO vectors VALUES (NULL, ?, ?)", store.sealed(part))
            return len(part)

        faiss.write_index(index, faiss.PyCallbackIOWriter(write))  # type: ignore[attr-defined, arg-type]


@contextlib.contextmanager
def updating(path: Path, about: About, rebuild: bool = False) -> Iterator[Update]:
    """One update of an index at a time. Readers are never kept waiting."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=0), store.noticing_damage():
            update = Update(path, about, rebuild)
            with contextlib.closing(update.database):
                yield update
    except Timeout:
        raise TriageError(f"another process is indexing {about.repository}") from None
    except store.Unusable as problem:
        raise TriageError(f"{path} {problem}; run the command again") from None
    except OSError as error:
        raise TriageError(f"{path}: {error.strerror or error}") from None


def _empty_index(dimensions: int) -> "faiss.Index":
    """A full scan of 8-bit vectors. Any unit vector lies within its range, so later issues need no retraining."""
    index = faiss.index_factory(dimensions, "IDMap,SQ8", faiss.METRIC_INNER_PRODUCT)
    index.train(np.array([[-1] * dimensions, [1] * dimensions], dtype=np.float32))
    return index
