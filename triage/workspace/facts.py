"""Reading the file that the probe writes. docs/run.md describes its format."""

import json
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from triage.workspace.observed import Alert, Observed, ObservedCrash, Process, SeenError, SeenFrame, Value

FORMAT = 1
_SAME_BATCHES = 2
_T = TypeVar("_T", Alert, Process, SeenFrame, Value)


class FactsFile:
    """Reads what has been added since the last call, so it can follow a running job."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        self._processes: dict[int, Process] = {}
        self._crashes: list[ObservedCrash] = []
        self._warnings: dict[str, Alert] = {}
        self._digests: dict[int, dict[int, int]] = {}
        self._other: list[dict[str, Any]] = []

    def read(self) -> Observed:
        """A line that is damaged, or of a format that this release does not know, is passed over."""
        for line in self._new_lines():
            try:
                record = json.loads(line)
                if record["format"] == FORMAT:
                    self._add(record)
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                continue
        return Observed(
            tuple(self._processes.values()), tuple(self._crashes), tuple(self._warnings.values()), tuple(self._other)
        )

    def _new_lines(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                file.seek(self._offset)
                for line in file:
                    if line.endswith(b"\n"):
                        self._offset += len(line)
                        yield line
        except OSError:
            return

    def _add(self, record: dict[str, Any]) -> None:
        match record["kind"]:
            case "process":
                process = _built(Process, record, python=Path(record["python"]), cwd=Path(record["cwd"]))
                self._processes[process.pid] = process
            case "crash":
                errors = tuple(SeenError(each["type"], tuple(map(_frame, each["frames"]))) for each in record["errors"])
                tokenizers = tuple(map(_value, record["tokenizers"]))
                self._crashes.append(
                    ObservedCrash(self._processes[record["pid"]], errors, record["caught"], tokenizers)
                )
            case "warning":
                self._warnings.setdefault(record["name"], _built(Alert, record))
            case "batch":
                self._compare_ranks(record)
            case _:
                self._other.append(record)

    def _compare_ranks(self, record: dict[str, Any]) -> None:
        """Done here, since ranks that compared batches themselves would have to communicate."""
        self._digests.setdefault(record["number"], {})[record["rank"]] = record["digest"]
        shared = [set(by_rank.values()) for by_rank in self._digests.values() if len(by_rank) > 1]
        # A benchmark feeds one constant batch, so the batches must also differ from step to step.
        if all(len(digests) == 1 for digests in shared) and len(set().union(*shared)) >= _SAME_BATCHES:
            name, details = "ranks-see-same-batch", {"ranks": record["ranks"]}
            self._warnings.setdefault(name, _built(Alert, record, name=name, details=details))


def _built(kind: type[_T], record: dict[str, Any], **parsed: Any) -> _T:
    """Keys that a later release has added are ignored."""
    given = {field.name: record[field.name] for field in fields(kind) if field.name in record}
    plain: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    return kind(**(plain | parsed))


def _frame(record: dict[str, Any]) -> SeenFrame:
    return _built(SeenFrame, record, values=_values(record["values"]))


def _values(records: dict[str, Any]) -> dict[str, Value]:
    return {name: _value(record) for name, record in records.items()}


def _value(record: dict[str, Any]) -> Value:
    return _built(Value, record, **{part: _values(record.get(part, {})) for part in ("items", "attributes")})
