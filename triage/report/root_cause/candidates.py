"""Turns each traceback, death and quotation into a suspect, and says how strong its claim to be the failure is."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto

from triage.report.clean.lines import Line
from triage.report.model import Error
from triage.report.parse.progress import Progress
from triage.report.parse.quotes import Quote
from triage.report.parse.signals import Death
from triage.report.parse.tracebacks import Trace
from triage.report.parse.wrappers import bare, is_from_cleanup, is_victim, is_wrapper, quoted_inside


class Claim(IntEnum):
    """The strongest comes first."""

    TRACED = auto()
    PRINTED = auto()  # An exception's last line, with no frames.
    QUOTED = auto()
    DIED = auto()  # Killed from outside, or ended without an exception.
    UNTYPED = auto()
    TIMED_OUT = auto()
    VICTIM = auto()
    ABORTED = auto()  # A signal that follows from many other crashes.
    CUT = auto()
    LOGGED = auto()  # Probably caught, though it may be what a wrapper reports.
    WRAPPER = auto()
    HANDLED = auto()
    HEARSAY = auto()  # Words that may be an error's or the reporter's own.


DEATHS = (Claim.DIED, Claim.TIMED_OUT, Claim.ABORTED)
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
_CONSEQUENCES = ("SIGABRT", "SIGTERM", "SIGINT", "SIGHUP", "SlurmCancelled", "KernelDied")


@dataclass(frozen=True)
class Suspect:
    error: Error
    claim: Claim
    start: Line
    last: Line
    told_at: int
    """The number of the line on which the report first tells of it."""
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
        return self.told_at == 0


def from_trace(trace: Trace, progress: Progress) -> Suspect:
    error, chain = _culprit(trace)
    from_entry = bool(_FATAL.search(trace.before)) or any(
        raised.frames[0].function in _ENTRY_POINTS for raised in trace.errors if raised.frames
    )
    claim = _claim(error, trace, progress, from_entry=from_entry)
    intact = trace.headed and not trace.interleaved
    return Suspect(
        error=bare(error),
        claim=claim,
        start=trace.first,
        last=trace.last,
        told_at=trace.last.number,
        chain=tuple(map(bare, chain)),
        ranks=_ranks(trace.last.prefix.rank),
        origins=frozenset([trace.first.prefix.origin]),
        whole=intact and from_entry,
        caught=intact and not from_entry and claim == Claim.TRACED,
        unfinished=trace.errors[-1] if trace.cut else None,
    )


def from_death(death: Death) -> Suspect:
    claim = Claim.DIED
    if death.error.type == "NCCLTimeout":
        claim = Claim.TIMED_OUT
    elif death.error.type in _CONSEQUENCES:
        claim = Claim.ABORTED
    return Suspect(death.error, claim, death.line, death.line, death.line.number, ranks=_ranks(death.rank))


def from_quote(quote: Quote, progress: Progress) -> Suspect:
    line, error = quote.line, quote.error
    chain: tuple[Error, ...] = ()
    if is_wrapper(error) and (inner := quoted_inside(error)):
        error, chain = inner, (error,)
    is_logged = bool(line.prefix.level or line.prefix.rank is not None or line.text.startswith("["))
    if not quote.certain:
        claim = Claim.HEARSAY
    elif is_wrapper(error):
        claim = Claim.WRAPPER
    elif line.number and (_SURVIVED.search(line.text) or (is_logged and progress.after(line) >= SOME_STEPS)):
        claim = Claim.HANDLED
    elif is_victim(error):
        claim = Claim.VICTIM
    else:
        claim = Claim.QUOTED if error.type else Claim.UNTYPED
    return Suspect(error, claim, line, line, line.number, chain, _ranks(line.prefix.rank))


def _culprit(trace: Trace) -> tuple[Error, list[Error]]:
    """The last error of a chain that is one in its own right, and the others from effect to cause."""
    errors = trace.errors
    eligible = list(reversed(errors[: trace.siblings_from] or errors))
    complete = [error for error in eligible if not (trace.cut and error is errors[-1])]
    unwrapped = [error for error in complete if not is_wrapper(error) and (error.type or error.message)]
    if unwrapped:
        culprit = min(unwrapped, key=lambda error: (is_from_cleanup(error), is_victim(error)))
        # A pool raises a worker's error again in the parent. The worker's frames say where it came from.
        copies = [error for error in eligible if (error.type, error.message) == (culprit.type, culprit.message)]
        culprit = next((error for error in reversed(copies) if error.frames), culprit)
    else:
        culprit = next(filter(None, map(quoted_inside, complete)), (complete or eligible)[0])
    return culprit, [error for error in reversed(errors) if error != culprit and (error.type or error.frames)]


def _claim(error: Error, trace: Trace, progress: Progress, *, from_entry: bool) -> Claim:
    if trace.cut and not error.message:
        launching = any(
            frame.module.startswith(_LAUNCHERS) or frame.path.endswith("/torchrun") for frame in error.frames
        )
        return Claim.WRAPPER if launching else Claim.CUT
    if is_wrapper(error):
        return Claim.WRAPPER
    if _IGNORED.search(trace.before) or trace.first.prefix.level.startswith("WARN"):
        return Claim.HANDLED
    traced = any(raised.frames for raised in trace.errors)
    steps = progress.after(trace.last)
    announced = bool(_SURVIVED.search(trace.before) or _LOGGED_WARNING.search(trace.before))
    may_be_caught = (trace.headed and not from_entry) if traced else trace.first.number > 2
    if steps >= SOME_STEPS and (announced or may_be_caught):
        return Claim.HANDLED if announced or steps >= _MANY_STEPS else Claim.LOGGED
    if is_victim(error):
        return Claim.VICTIM
    return Claim.TRACED if traced else Claim.PRINTED


def _ranks(rank: int | None) -> tuple[int, ...]:
    return () if rank is None else (rank,)
