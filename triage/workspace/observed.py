"""What the probe saw, as plain values. Names in them come from the job, so quote them as any reporter's text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from triage.report import Failure


@dataclass(frozen=True)
class Value:
    """A summary of one value. A list of dicts is summarised by column, under `items`."""

    type: str
    shape: tuple[int, ...] | None = None
    dtype: str = ""
    """For a module, those of its parameters, joined by `|`. So is `device`."""
    device: str = ""
    requires_grad: bool | None = None
    training: bool | None = None
    number: int | None = None
    low: int | None = None
    high: int | None = None
    length: int | None = None
    lengths: tuple[int, ...] = ()
    """The shortest and the longest row."""
    holds: tuple[str, ...] = ()
    """The types of a list's elements."""
    nan: int = 0
    none: int = 0
    """How many elements are None."""
    none_inside: int = 0
    """How many elements are lists that hold a None."""
    none_at: tuple[int, ...] = ()
    key: str = ""
    """A string's text, only if it is also a key of a dict in the same frame."""
    ids: Mapping[str, int | None] = field(default_factory=dict)
    """A tokenizer's special token ids (None: set, but not in the vocabulary), or the sizes in a model's config."""
    items: Mapping[str, "Value"] = field(default_factory=dict)
    """A dict's items, a dataset's columns, or a DatasetDict's splits."""
    attributes: Mapping[str, "Value"] = field(default_factory=dict)

    def walk(self, name: str) -> Iterator[tuple[str, "Value"]]:
        """This value and all inside it, each named as code would name it."""
        yield name, self
        for key, item in self.items.items():
            yield from item.walk(f"{name}[{key}]" if key.isdecimal() else f'{name}["{key}"]')
        for key, item in self.attributes.items():
            yield from item.walk(f"{name}.{key}")


@dataclass(frozen=True)
class SeenFrame:
    path: str
    line: int | None
    function: str
    own: bool = False
    span: tuple[int, ...] | None = None
    """The failing expression: first line, last line, first column and end column, in UTF-8 bytes. Python 3.11 on."""
    values: Mapping[str, Value] = field(default_factory=dict)

    def walk(self) -> Iterator[tuple[str, Value]]:
        for name, value in self.values.items():
            yield from value.walk(name)


@dataclass(frozen=True)
class SeenError:
    type: str
    frames: tuple[SeenFrame, ...] = ()
    """From the outermost call to the innermost."""


@dataclass(frozen=True)
class Process:
    pid: int
    python: Path
    version: str
    cwd: Path
    path: tuple[str, ...] = ()
    rank: int | None = None
    worker: int | None = None
    """Its number, if it is a DataLoader's worker."""
    torch: bool = False


@dataclass(frozen=True)
class ObservedCrash:
    process: Process
    errors: tuple[SeenError, ...]
    """The exception, then those that it was raised from."""
    caught: bool = False
    """The job caught it and formatted it, as a worker does. The job may have carried on."""
    tokenizers: tuple[Value, ...] = ()

    @property
    def frames(self) -> tuple[SeenFrame, ...]:
        """Innermost first, starting with the exception that began the chain."""
        return tuple(frame for error in reversed(self.errors) for frame in reversed(error.frames))

    @property
    def own_frame(self) -> SeenFrame | None:
        return next((frame for frame in self.frames if frame.own), None)


@dataclass(frozen=True)
class Alert:
    """A silent failure that a first-step check found."""

    name: str
    details: Mapping[str, str | int] = field(default_factory=dict)
    path: str = ""
    line: int | None = None
    function: str = ""

    @property
    def precedes_crash(self) -> bool:
        """The call that it was found in is about to raise, so it is evidence for that crash and not a warning."""
        return self.name in ("id-out-of-range", "label-out-of-range")


@dataclass(frozen=True)
class Observed:
    processes: tuple[Process, ...] = ()
    crashes: tuple[ObservedCrash, ...] = ()
    warnings: tuple[Alert, ...] = ()
    """In the order that they were found, each once however many ranks found it."""
    other: tuple[Mapping[str, Any], ...] = ()
    """Records of any other `kind`: `fault` for a fault in the probe, `compiled`, and those of an extra module."""

    @property
    def main(self) -> Process | None:
        """The process whose interpreter matters: one that crashed, or else the last that imported torch."""
        fatal = [crash.process for crash in self.crashes if not crash.caught]
        latest = self.processes[::-1]
        return next(iter([*fatal, *(process for process in latest if process.torch), *latest]), None)

    def records(self, kind: str) -> list[Mapping[str, Any]]:
        return [record for record in self.other if record["kind"] == kind]

    def crash_of(self, failure: "Failure | None") -> ObservedCrash | None:
        """The record of the exception that the log blames, not that of a launcher or of one that was survived."""
        for error in failure.errors if failure else ():
            for frame in error.frames[-1:]:
                same = [
                    crash
                    for crash in self.crashes
                    for seen in crash.errors
                    if seen.type == error.type and seen.frames and seen.frames[-1].line == frame.line
                ]
                if same and failure:
                    return max(reversed(same), key=lambda crash: crash.process.rank in failure.ranks[:1])
        return None
