"""Gives each traceback, termination and quotation a priority as a candidate for the failure."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto

from triage.report.clean.lines import Line
from triage.report.model import Error
from triage.report.parse.progress import Progress
from triage.report.parse.quotes import Quote
from triage.report.parse.signals import Termination
from triage.report.parse.tracebacks import Trace
from triage.report.parse.wrappers import bare, is_from_cleanup, is_secondary, is_wrapper, quoted_inside


class Priority(IntEnum):
    """The strongest comes first."""

    TRACED = auto()
    PRINTED = auto()  # An exception's last line, with no frames.
    QUOTED = auto()
    TERMINATED = auto()  # Killed from outside, or ended without an exception.
    UNTYPED = auto()
    TIMED_OUT = auto()
    SECONDARY = auto()
    ABORTED = auto()  # A signal that follows from many other crashes.
    CUT = auto()
    LOGGED = auto()  # Probably caught, though it may be what a wrapper reports.
    WRAPPER = auto()
    HANDLED = auto()
    UNCERTAIN = auto()  # Words that may be an error's or the reporter's own.


TERMINATIONS = (Priority.TERMINATED, Priority.TIMED_OUT, Priority.ABORTED)
SOME_STEPS = 3
_MANY_STEPS = 20
"""More than the other ranks print while a crashed job winds down."""

_IGNORED = re.compile(r"Exception ignored|--- Logging error ---|Error in sys\.excepthook|Error in atexit")
_SURVIVED = re.compile(r"(?i)\bretrying|\bwill retry|\bskipping|\bignoring|falling back|\bcontinuing|non-fatal")
_LOGGED_WARNING = re.compile(r"\bWARN(?:ING)?\b(?!.{0,200}Sending process)")
_FATAL = re.compile(
    r"Error executing job|Exception during processing|Original exception was|During handling|The above exception"
)
_ENTRY_POINTS = {"<module>", "_run_module_as_main", "_bootstrap", "_bootstrap_inner", "_wrap"}
_LAUNCHERS = ("torch/distributed/run.py", "torch/distributed/launch", "accelerate/commands/")
_CONSEQUENCES = ("SIGABRT", "SIGTERM", "SIGINT", "SIGHUP", "SlurmCancelled", "KernelDied", "CellExit")


@dataclass(frozen=True)
class Occurrence:
    error: Error
    priority: Priority
    start: Line
    last: Line
    first_seen: int
    """The number of the line on which the report first mentions it."""
    chain: tuple[Error, ...] = ()
    ranks: tuple[int, ...] = ()
    origins: frozenset[str] = frozenset()
    """The processes that printed its traceback."""
    whole: bool = False
    """Whether the traceback runs from the process's entry point, undamaged."""
    caught: bool = False
    """Whether the traceback starts inside a function, as it does when that function caught the error."""
    unfinished: Error | None = None
    """The last error of its chain, if the paste stops before that error's message."""

    @property
    def is_title(self) -> bool:
        return self.first_seen == 0


def from_trace(trace: Trace, progress: Progress) -> Occurrence:
    error, chain = _root_error(trace)
    from_entry = bool(_FATAL.search(trace.before)) or any(map(_starts_at_entry, trace.errors))
    priority = _priority(error, trace, progress, from_entry=from_entry)
    intact = trace.headed and not trace.interleaved
    return Occurrence(
        error=bare(error),
        priority=priority,
        start=trace.first,
        last=trace.last,
        first_seen=trace.last.number,
        chain=tuple(map(bare, chain)),
        ranks=_ranks(trace.last.prefix.rank),
        origins=frozenset([trace.first.prefix.origin]),
        whole=intact and from_entry,
        caught=intact and not from_entry and priority == Priority.TRACED,
        unfinished=trace.errors[-1] if trace.cut else None,
    )


def from_termination(termination: Termination) -> Occurrence:
    priority = Priority.TERMINATED
    if termination.error.type == "NCCLTimeout":
        priority = Priority.TIMED_OUT
    elif termination.error.type in _CONSEQUENCES:
        priority = Priority.ABORTED
    return Occurrence(
        termination.error,
        priority,
        termination.line,
        termination.line,
        termination.line.number,
        ranks=_ranks(termination.rank),
    )


def from_quote(quote: Quote, progress: Progress) -> Occurrence:
    line, error = quote.line, quote.error
    chain: tuple[Error, ...] = ()
    if is_wrapper(error) and (inner := quoted_inside(error)):
        error, chain = inner, (error,)
    is_logged = bool(line.prefix.level or line.prefix.rank is not None or line.text.startswith("["))
    if not quote.certain:
        priority = Priority.UNCERTAIN
    elif is_wrapper(error):
        priority = Priority.WRAPPER
    elif line.number and (_SURVIVED.search(line.text) or (is_logged and progress.after(line) >= SOME_STEPS)):
        priority = Priority.HANDLED
    elif is_secondary(error):
        priority = Priority.SECONDARY
    else:
        priority = Priority.QUOTED if error.type else Priority.UNTYPED
    return Occurrence(error, priority, line, line, line.number, chain, _ranks(line.prefix.rank))


def _root_error(trace: Trace) -> tuple[Error, list[Error]]:
    """The last error of a chain that is one in its own right, and the others from effect to cause."""
    errors = trace.errors
    eligible = list(reversed(errors[: trace.siblings_from] or errors))
    complete = [error for error in eligible if not (trace.cut and error is errors[-1])]
    unwrapped = [error for error in complete if not is_wrapper(error) and (error.type or error.message)]
    if unwrapped and _interrupts_a_handler(unwrapped):
        root = unwrapped[0]
    elif unwrapped:
        root = min(unwrapped, key=lambda error: (is_from_cleanup(error), is_secondary(error)))
        # A pool raises a worker's error again in the parent. The worker's frames say where it came from.
        copies = [error for error in eligible if (error.type, error.message) == (root.type, root.message)]
        root = next((error for error in reversed(copies) if error.frames), root)
    else:
        root = next(filter(None, map(quoted_inside, complete)), (complete or eligible)[0])
    return root, [error for error in reversed(errors) if error != root and (error.type or error.frames)]


def _interrupts_a_handler(errors: list[Error]) -> bool:
    """Whether Ctrl-C arrived while a library handled an error that never reached the reporter's code."""
    last, *handled = errors
    stayed_inside = all(error.frames and not any(frame.is_own for frame in error.frames) for error in handled)
    return last.type == "KeyboardInterrupt" and stayed_inside and not any(map(_starts_at_entry, handled))


def _starts_at_entry(error: Error) -> bool:
    return bool(error.frames) and error.frames[0].function in _ENTRY_POINTS


def _priority(error: Error, trace: Trace, progress: Progress, *, from_entry: bool) -> Priority:
    if trace.cut and not error.message:
        launching = any(
            frame.module.startswith(_LAUNCHERS) or frame.path.endswith("/torchrun") for frame in error.frames
        )
        return Priority.WRAPPER if launching else Priority.CUT
    if is_wrapper(error):
        return Priority.WRAPPER
    if _IGNORED.search(trace.before) or trace.first.prefix.level.startswith("WARN"):
        return Priority.HANDLED
    if error.type == "CondaError":  # The shell goes on to the job's next line.
        return Priority.LOGGED
    traced = any(raised.frames for raised in trace.errors)
    steps = progress.after(trace.last)
    announced = bool(_SURVIVED.search(trace.before) or _LOGGED_WARNING.search(trace.before))
    may_be_caught = (trace.headed and not from_entry) if traced else trace.first.number > 2
    if steps >= SOME_STEPS and (announced or may_be_caught):
        return Priority.HANDLED if announced or steps >= _MANY_STEPS else Priority.LOGGED
    if is_secondary(error):
        return Priority.SECONDARY
    return Priority.TRACED if traced else Priority.PRINTED


def _ranks(rank: int | None) -> tuple[int, ...]:
    return () if rank is None else (rank,)
