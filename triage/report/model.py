"""What a crash report says. Every string here is free of secrets and terminal escapes, but is still untrusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

_GENERATED = ("<string>", "<eval_with_key>", "<__array_function__", "<@beartype", "_compiled_cache", "torchinductor")
_COMPILED = (".pyx", ".pxi")


@dataclass(frozen=True)
class Frame:
    path: str
    line: int | None
    function: str
    package: str | None = None
    """The normalised distribution name (`huggingface-hub`), `python` for the standard library, None for own code."""
    module: str = ""
    """The path from the import root, with forward slashes (`transformers/trainer.py`); empty for own code."""
    code: str = ""
    columns: tuple[int, int] | None = field(default=None, compare=False)
    """The slice of `code` that Python 3.11 and later underline."""
    cell: int | None = field(default=None, compare=False)
    """The number by which the log names a notebook's cell: 8 for `Cell In[8]`."""
    context: tuple[tuple[int, str], ...] = field(default=(), compare=False)
    """The numbered source lines that IPython shows around `code`, that one included, with their indentation."""

    @property
    def is_own(self) -> bool:
        """Code that a library generated or compiled is not the reporter's, though its path names no package."""
        return not (self.package or self.path.endswith(_COMPILED) or any(mark in self.path for mark in _GENERATED))


@dataclass(frozen=True)
class Error:
    """One exception. `type` is its bare class name; `frames` run from the outermost call to the innermost."""

    type: str
    message: str
    frames: tuple[Frame, ...] = ()


@dataclass(frozen=True)
class Failure(Error):
    """The error that killed the job. A crash with no exception has a type of our own, such as `SIGKILL`."""

    chain: tuple[Error, ...] = ()
    """Exceptions chained to this one or nested in it, unwrapped wrappers included."""
    ranks: tuple[int, ...] = ()
    clues: tuple[str, ...] = ()
    """Lines outside the traceback that explain it: a kernel's assert, a signal, the warning just before."""
    fingerprint: str = ""
    """Twelve hex digits, the same for one crash on any machine."""

    @property
    def errors(self) -> tuple[Error, ...]:
        return (self, *self.chain)

    @property
    def own_frame(self) -> Frame | None:
        """The deepest frame in the reporter's own code."""
        return next((frame for error in self.errors for frame in reversed(error.frames) if frame.is_own), None)

    @property
    def library_frame(self) -> Frame | None:
        """The deepest frame in an installed library."""
        return next((frame for frame in reversed(self.frames) if frame.package not in (None, "python")), None)


@dataclass(frozen=True)
class Report:
    failure: Failure | None
    others: tuple[Failure, ...] = ()
    """Separate crashes in the same input."""
    stated: Mapping[str, str] = field(default_factory=dict)
    """Versions written in the report, by normalised distribution name."""
    python: str | None = None
    cuda: str | None = None
    gpus: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    text: str = ""
    """The cleaned report: all of a short one; the head, the tail and the lines around each crash of a long one."""
    missing: tuple[str, ...] = ()
    """What to ask the reporter for, as keys of `triage.report.REQUESTS`."""
    notes: tuple[str, ...] = ()
    """What the reader trimmed or could not read."""
    title: str = ""
    """Set for an issue, and empty for a log."""
