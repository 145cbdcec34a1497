"""Turns each traceback, death and quotation into a suspect, and says how strong its claim to be the failure is."""

import re
from bisect import bisect
from dataclasses import dataclass, replace
from enum import IntEnum

from triage.report.lines import Line
from triage.report.model import Error
from triage.report.quotes import Quote
from triage.report.signals import Death
from triage.report.tracebacks import Trace
from triage.report.wrappers import bare, is_launcher, is_victim, is_wrapper, quoted_inside


class Claim(IntEnum):
    """The strongest comes first."""

    TRACED = 0
    PRINTED = 1
    """An exception's last line, with no frames."""
    QUOTED = 2
    DIED = 3
    """Killed from outside, or ended without an exception."""
    UNTYPED = 4
    TIMED_OUT = 5
    VICTIM = 6
    ABORTED = 7
    """A signal that follows from most other crashes."""
    CUT = 8
    WRAPPER = 9
    HANDLED = 10
    HEARSAY = 11
    """Words that may be an error's or the reporter's own."""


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
    whole: bool = False
    """Whether the traceback runs from the process's entry point, undamaged."""
    caught: bool = False
    """Whether the traceback starts inside a function, as it does when that function caught the error."""


_IGNORED = re.compile(r"Exception ignored|--- Logging error ---|Error in sys\.excepthook|Error in atexit")
_SURVIVED = re.compile(r"(?i)\bretrying|\bwill retry|\bskipping|\bignoring|falling back|\bcontinuing|non-fatal")
_LOGGED_WARNING = re.compile(r"\bWARN(?:ING)?\b(?!.*(?:Sending process|closing signal))")
_ENTRY_POINTS = {"<module>", "_run_module_as_main", "_bootstrap", "_bootstrap_inner", "_wrap"}
_STEPS_THAT_SHOW_LIFE = 3
_CONSEQUENCES = ("SIGABRT", "SIGTERM", "SIGINT", "SIGHUP")


def from_trace(trace: Trace, progress: list[int]) -> Suspect:
    """`progress` holds the numbers of the lines that show the job at work."""
    error, chain = _culprit(trace)
    outermost = next((raised.frames[0] for raised in reversed(trace.errors) if raised.frames), None)
    from_entry = any(raised.frames and raised.frames[0].function in _ENTRY_POINTS for raised in trace.errors)
    if not error.message and trace.cut:
        claim = Claim.CUT
    elif is_wrapper(error):
        claim = Claim.WRAPPER
    elif _was_handled(trace, progress, from_entry=from_entry, traced=bool(outermost)):
        claim = Claim.HANDLED
    elif is_victim(error):
        claim = Claim.VICTIM
    else:
        claim = Claim.TRACED if outermost else Claim.PRINTED
    if claim == Claim.CUT and outermost and _is_launchers(error):
        claim = Claim.WRAPPER
    ranks = _ranks(trace.last.prefix.rank)
    whole = trace.headed and from_entry and not trace.interleaved
    caught = claim == Claim.TRACED and trace.headed and not from_entry and not trace.interleaved
    return Suspect(
        bare(error), claim, trace.first, trace.last, trace.last.number, tuple(map(bare, chain)), ranks, whole, caught
    )


def from_death(death: Death) -> Suspect:
    claim = Claim.DIED
    if death.error.type == "NCCLTimeout":
        claim = Claim.TIMED_OUT
    elif death.error.type in _CONSEQUENCES:
        claim = Claim.ABORTED
    return Suspect(death.error, claim, death.line, death.line, death.line.number, ranks=_ranks(death.rank))


def from_quote(quote: Quote, progress: list[int]) -> Suspect:
    error = quote.error
    chain: tuple[Error, ...] = ()
    if is_wrapper(error) and (inner := quoted_inside(error)):
        error, chain = inner, (error,)
    if not quote.certain:
        claim = Claim.HEARSAY
    elif is_wrapper(error):
        claim = Claim.WRAPPER
    elif _SURVIVED.search(quote.line.text) or (quote.line.prefix.level and _went_on(quote.line, progress)):
        claim = Claim.HANDLED
    elif is_victim(error):
        claim = Claim.VICTIM
    else:
        claim = Claim.QUOTED if error.type else Claim.UNTYPED
    return Suspect(error, claim, quote.line, quote.line, quote.line.number, chain, _ranks(quote.line.prefix.rank))


def _culprit(trace: Trace) -> tuple[Error, list[Error]]:
    """The last error of a chain that is one in its own right, and the others from effect to cause."""
    errors = trace.errors
    eligible = list(reversed(errors[: trace.siblings_from] or errors))
    complete = [error for error in eligible if error.message or not (trace.cut and error is errors[-1])]
    unwrapped = [error for error in complete if not is_wrapper(error)]
    culprit = next((error for error in unwrapped if not is_victim(error)), unwrapped[0] if unwrapped else None)
    if culprit is None:
        culprit = next(filter(None, map(quoted_inside, complete)), complete[0] if complete else eligible[0])
        if trace.cut and not culprit.message and errors[-1].frames:
            culprit = replace(culprit, frames=errors[-1].frames)
    else:
        # A pool raises a worker's error again in the parent. The worker's frames say where it came from.
        copies = [error for error in eligible if (error.type, error.message) == (culprit.type, culprit.message)]
        culprit = next((error for error in reversed(copies) if error.frames), culprit)
    return culprit, [error for error in reversed(errors) if error != culprit and (error.type or error.frames)]


def _was_handled(trace: Trace, progress: list[int], *, from_entry: bool, traced: bool) -> bool:
    just_before = trace.before.rpartition("\n")[2]
    if _IGNORED.search(just_before) or trace.first.prefix.level.startswith("WARN"):
        return True
    announced = bool(_SURVIVED.search(just_before) or _LOGGED_WARNING.search(just_before))
    if not traced:
        return _went_on(trace.last, progress) and trace.first.number > 2
    if from_entry:
        return announced and _went_on(trace.last, progress)
    return trace.headed and (announced or _went_on(trace.last, progress))


def _went_on(line: Line, progress: list[int]) -> bool:
    return not line.fenced and len(progress) - bisect(progress, line.number) >= _STEPS_THAT_SHOW_LIFE


def _is_launchers(error: Error) -> bool:
    launching = ("torch/distributed/run.py", "torch/distributed/launch", "accelerate/commands/")
    in_launcher = [frame.module.startswith(launching) or frame.path.endswith("/torchrun") for frame in error.frames]
    return is_launcher(error) or any(in_launcher)


def _ranks(rank: int | None) -> tuple[int, ...]:
    return () if rank is None else (rank,)
