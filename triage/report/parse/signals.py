"""Crashes that raise no exception: signals, schedulers, watchdogs and argument parsers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from triage.report.clean.finder import Finder
from triage.report.clean.lines import Line
from triage.report.model import Error, Frame
from triage.report.parse.repairs import make_frame
from triage.report.parse.syntax import FRAME_LINE, AnyOf

# Linux's numbers, whatever system reads the report.
_NUMBERS = {1: "SIGHUP", 2: "SIGINT", 4: "SIGILL", 6: "SIGABRT", 7: "SIGBUS", 8: "SIGFPE", 9: "SIGKILL"}
_NUMBERS |= {11: "SIGSEGV", 15: "SIGTERM"}
_SHELL = r"(?:^|: line \d{1,6}: {1,8}\d{1,9} |^\[\d{1,3}\][+-]? {1,8}(?:\d{1,9} )?|^zsh: |: tasks? [\d,-]{1,40}: |\] ?)"
_END = r"(?: \(core dumped\)|: \d{1,2})?(?:$|  )"
_RULES = {
    "SlurmTimeLimit": AnyOf(r"CANCELLED AT \S{1,30} DUE TO TIME LIMIT"),
    "SlurmPreempted": AnyOf(r"CANCELLED AT \S{1,30} DUE TO PREEMPTION"),
    "SlurmNodeFailure": AnyOf(r"DUE TO NODE FAILURE", r"srun: error: Node failure on"),
    "SlurmOutOfMemory": AnyOf(
        r"Detected \d{1,6} oom[-_]kill event", r"Exceeded (?:job|step) memory limit", r"task \d{1,6}: Out Of Memory"
    ),
    "NCCLTimeout": AnyOf(r"Watchdog caught", r"collective operation timeout: WorkNCCL", r"watchdog got stuck for"),
    "UsageError": AnyOf(
        r"^`?(?:[\w./\\-]{1,200}\.py|torchrun|accelerate[ \w<>\[\]]{0,30}|deepspeed|[\w-]{1,40}-cli): error: \S",
        r"\berror: (?:unrecognized arguments|the following arguments are required|argument -|ambiguous option)",
    ),
    "SIGKILL": AnyOf(rf"{_SHELL}(?:[Kk]illed|已杀死){_END}", r"OOMKilled", r"[Oo]ut of memory: Kill(?:ed)? process"),
    "SIGSEGV": AnyOf(
        rf"{_SHELL}[Ss]egmentation fault{_END}",
        r"Segmentation fault \(core|Python error: Segmentation|fatal exception: access violation",
    ),
    "SIGBUS": AnyOf(rf"{_SHELL}[Bb]us error{_END}", r"Bus error \(core|Python error: Bus|Unexpected bus error"),
    "SIGILL": AnyOf(rf"{_SHELL}Illegal instruction{_END}", r"Illegal instruction \(core|Python error: Illegal"),
    "SIGFPE": AnyOf(r"Floating point exception ?\(core|Python error: Floating.point"),
    "SIGABRT": AnyOf(r"Aborted \(core dumped\)|Python error: Aborted|^terminate called |Abort trap: 6"),
    "SlurmCancelled": AnyOf(
        r"CANCELLED AT \S{1,30} (?:DUE (?:to|TO) (?:SIGNAL|JOB REQUEUE)[ \w]{0,30})?\*\*\*",
        r"^(?:srun|salloc): (?:Force Terminated [Jj]ob|Job allocation \d{1,12} has been revoked)",
    ),
    "KernelDied": AnyOf(
        r"The Kernel crashed while executing|Canceled future for execute_request|[Tt]he kernel (?:has )?died\b",
        r"[Tt]he kernel (?:for .{1,200} )?appears to have died|KernelRestarter: restarting kernel",
        r"Your session crashed|Your notebook tried to allocate more memory|Kernel died while waiting for execute",
        r"[^\x00-\x7f].{0,200}aka\.ms/vscodeJupyterKernelCrash|Kernel 崩溃",  # VS Code translates its message.
    ),
    "CellExit": AnyOf(r"^An exception has occurred, use %tb"),
    "CheckFailed": AnyOf(r"(?<=\d[:\]] )Check failed: |(?<=\d:  )Check failed: |unexpected system state has occurred"),
    "SIGTERM": AnyOf(rf"{_SHELL}Terminated{_END}"),
    "SIGHUP": AnyOf(rf"{_SHELL}Hangup{_END}"),
    "SIGINT": AnyOf(r"^wandb: Ctrl ?\+ ?C detected|^srun: (?:interrupt \(one more|sending Ctrl-C)"),
}
_BY_NUMBER = re.compile(
    r"(?:exit ?code|return ?code|exit status|exited with(?: code)?)\s{0,3}[:=]?\s{0,3}(?P<code>-\d{1,2}|1[34]\d)\b"
    r"|(?:died with <Signals\.|terminated with signal |exited on signal |Caught signal |[Ss]ignal (?=\d\d? \(SIG)"
    r"|Received (?=\d\d? death)|Received Signals\.)"
    r"(?P<signal>SIG[A-Z]{3,4}|\d{1,2})",
    re.IGNORECASE,
)
# A line that any rule matches holds one of these.
_WORDS = (
    *("cancel", "node fail", "oom", "memory", "watchdog", "worknccl", "kill", "已杀死", "segmentation"),
    *("violation", "bus error", "illegal", "abort", "floating", "terminate", "exit", "return code", "returncode"),
    *(": error: ", "error: unrec", "error: the foll", "error: argument", "error: ambig"),
    *("signal", "kernel", "crashed", "check failed", "system state", "hangup", "ctrl", "srun: ", "salloc: "),
    "use %tb",
)
_RANK = re.compile(
    r"local_rank: (\d{1,6})|\[Rank (\d{1,6})\]|process (?:rank )?(\d{1,4}) (?:terminated|with PID)|task (\d{1,6}):"
)
_EMPHASIS = re.compile(r"^(?:\*\*|`)([^*`]{1,80})(?:\*\*|`)$")
_WHAT = re.compile(r"\s*+what\(\): ++(.+)")
_DUMP_LINES = 2000
_LONGEST = 600


@dataclass(frozen=True)
class Termination:
    """A line which says that a process died, or why."""

    line: Line
    error: Error
    rank: int | None


def find_terminations(lines: list[Line], finder: Finder) -> list[Termination]:
    terminations = (_termination(lines, lines[number]) for number in finder.numbers(_WORDS))
    return [termination for termination in terminations if termination]


def _termination(lines: list[Line], line: Line) -> Termination | None:
    found = _classify(_EMPHASIS.sub(r"\1", line.text.strip()))
    if not found:
        return None
    name, message = found
    nearby = (lines[number] for number in range(line.number + 1, min(len(lines), line.number + _DUMP_LINES)))
    following = (later for later in nearby if later.prefix.origin == line.prefix.origin)
    if message.startswith("terminate called"):
        reasons = (_WHAT.match(later.text) for later in islice(following, 3))
        message = "\n".join([message, *(reason[1] for reason in reasons if reason)])
    is_dump = "Python error" in message or "fatal exception" in message
    frames = _dumped_frames(following) if is_dump else ()
    named = _RANK.search(message)
    rank = int(named[named.lastindex or 0]) if named else line.prefix.rank
    return Termination(line, Error(name, message, frames), rank)


def _classify(text: str) -> tuple[str, str] | None:
    for name, pattern in _RULES.items():
        if match := pattern.search(text):
            # What stands before a failed check is a time and a process, which differ between runs.
            return name, text[match.start() :][:_LONGEST].strip("` ") if name == "CheckFailed" else _around(text, match)
    if match := _BY_NUMBER.search(text):
        said = match["signal"] or match["code"]
        named = said.upper() if said[0] in "Ss" else _NUMBERS.get(abs(int(said)) % 128)
        return (named, _around(text, match)) if named else None
    return None


def _around(text: str, match: re.Match[str]) -> str:
    """The relevant part of a line that may also hold a progress bar, or a whole log."""
    start = max(0, match.start() - 200)
    for boundary in ("it/s]", "s/it]", "examples/s]", "    "):
        at = text.rfind(boundary, start, match.start() + 1)
        start = at + len(boundary) if at >= 0 else start
    return text[min(start, match.start()) : start + _LONGEST].lstrip("]").strip("` ")


def _dumped_frames(lines: Iterable[Line]) -> tuple[Frame, ...]:
    """faulthandler lists each thread's frames, innermost first. The thread that crashed is the current one."""
    stacks: list[list[Frame]] = []
    current = 0
    for line in lines:
        text = line.text.strip()
        frame = FRAME_LINE.match(text)
        if text.endswith("(most recent call first):"):
            current = len(stacks) if text.startswith("Current") else current
            stacks.append([])
        elif frame and stacks:
            stacks[-1].append(make_frame(frame))
        elif text and not text.startswith(("<no Python", "Garbage-coll", "Python runtime", "...")):
            break
    return tuple(reversed(stacks[current])) if stacks else ()
