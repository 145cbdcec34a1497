"""The queue. A request is on disk before it is acknowledged, and stays there until its answer has been sent."""

import logging
import sqlite3
import threading
from pathlib import Path

from persistqueue import SQLiteAckQueue
from persistqueue.serializers import json as json_serializer
from persistqueue.sqlackqueue import AckStatus

from triage import logs
from triage.errors import TriageError
from triage.slack.request import Request

_DATABASE = "queue.sqlite"


class Inbox:
    """Both limits count the requests that wait and those being answered."""

    def __init__(self, folder: Path, capacity: int, per_user: int) -> None:
        self._capacity = capacity
        self._per_user = per_user
        # One lock makes a limit and the write that follows it a single step.
        self._changed = threading.Condition()
        self._queue, pending = _open(folder)
        self._users = {request.id: request.user for request in pending}
        self._rows: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._users)

    def put(self, request: Request) -> int:
        """How many requests are ahead of this one."""
        with self._changed:
            if request.id in self._users:
                return list(self._users).index(request.id)
            if list(self._users.values()).count(request.user) >= self._per_user:
                raise TriageError(f"you have reached the limit of {self._per_user} at a time; wait for an answer")
            if len(self._users) >= self._capacity:
                raise TriageError("the queue is full, so this was not taken; try again in a few minutes")
            try:
                self._queue.put(request.model_dump(mode="json"))
            except sqlite3.Error as error:
                raise TriageError(f"this was not taken, since I can't store it ({error})") from None
            self._users[request.id] = request.user
            self._changed.notify()
            return len(self._users) - 1

    def take(self) -> Request:
        """Waits for the oldest request. Starts are counted on disk, so that one which kills the bot is noticed."""
        with self._changed:
            self._changed.wait_for(self._queue.qsize)
            row = self._queue.get(block=False, raw=True)
            row["data"]["starts"] += 1
            self._queue.update(row)
            request = Request.model_validate(row["data"])
            self._rows[request.id] = row["pqid"]
            return request

    def finish(self, request: Request) -> None:
        with self._changed:
            del self._users[request.id]
            self._queue.ack(id=self._rows.pop(request.id))
            self._queue.clear_acked_data(keep_latest=0)


def _open(folder: Path) -> tuple[SQLiteAckQueue, list[Request]]:
    """A damaged queue is set aside. One that merely can't be opened now is left as it is."""
    try:
        return _resume(folder)
    except sqlite3.OperationalError as error:
        raise TriageError(f"{folder / _DATABASE}: {error}") from None
    except (sqlite3.DatabaseError, ValueError) as error:
        logs.event("queue-damaged", logging.ERROR, reason=type(error).__name__, kept_as=f"damaged-{_DATABASE}")
    for path in folder.glob(f"{_DATABASE}*"):
        path.replace(folder / f"damaged-{path.name}")
    return _resume(folder)


def _resume(folder: Path) -> tuple[SQLiteAckQueue, list[Request]]:
    queue = SQLiteAckQueue(str(folder), db_file_name=_DATABASE, multithreading=True, serializer=json_serializer)
    rows = [row for row in queue.queue() if row["status"] != int(AckStatus.acked)]
    return queue, [Request.model_validate(row["data"]) for row in rows]
