"""What launchers and loggers put before each line, and what that says about who wrote it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from triage.report.parse.syntax import AnyOf

_DATE = r"(?:\d{4}[-/]\d\d[-/]\d\d|\d\d[-/]\d\d(?:[-/]\d{4})?|[A-Z][a-z]{2} [ \d]\d)"
_CLOCK = r"\d{1,2}:\d\d:\d\d(?:[.,:-]\d{1,9})?(?:Z|[+-]\d\d:?\d\d| [AP]M| UTC)?"
_TIME = rf"(?:{_DATE}[T _:-])?{_CLOCK}"
_LEVEL = r"(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL|FATAL)"
_SOURCE = r"(?:\[[\w./-]{1,80}+:\d{1,6}\]|[\w./-]{1,300}+:\d{1,6}\])"
_STAMP = rf"\[{_TIME}\]:?|{_TIME}(?: std(?:out|err) [FP]| -(?= |$))?"

_PREFIX = AnyOf(
    r" {0,3}\[rank(?P<rank>\d{1,6})\]:? ?",  # torch.distributed
    r"\[default(?P<tee>\d{1,6})\]:",  # torchrun --tee
    r"\[\d{1,4},(?P<mpi>\d{1,6})\]<std(?:out|err)>:",  # mpirun --tag-output
    r"(?P<process>\([\w.:= -]{0,100}?pid=\d{0,9}[^()]{0,80}\)|\(raylet[^()]{0,40}\)) ?",  # Ray, vLLM
    r"(?P<pod>\[pod/[^\]\s]{1,200}\]) ?",  # kubectl logs --prefix
    r"(?P<service>[A-Za-z][\w.-]{0,60}[-_.]\d{1,3}) {1,30}\|(?: |$)",  # Docker Compose, foreman
    r"(?P<host>\d{1,3}(?:\.\d{1,3}){3}|(?:node|worker|gpu|host)[\w-]{0,20}\d):(?: |$)",  # DeepSpeed's pdsh
    rf"(?P<vllm>{_LEVEL}) {_TIME} {_SOURCE} ?",
    rf"(?P<glog>[IWEF])\d{{4}} {_CLOCK} {{1,8}}\d{{1,20}} {_SOURCE} ?",
    rf"(?P<time>(?:[^\t]{{1,80}}\t[^\t]{{1,80}}\t)?(?:{_STAMP}))(?: |$)",  # `gh run view` adds a job and a step
    r"##\[(?:error|warning)\]",  # GitHub Actions
)
# How lines of a traceback start, in each layout. What stands before several of them is a prefix.
_ANCHOR = AnyOf(
    r"(?:Original |Exception Group |\b\w{1,80}+ {2,80}+)?Traceback \(most recent call last\)",
    r"File \"[^\"]{1,1000}+\", line \d",
    r"File [~/]\S{1,400}?:\d{1,6}, in |Cell In\[|(?<!-)-{1,6}+> \d{1,6}+ ",  # IPython
    r"[╭╰]──",  # rich
    r"(?<= )[\w./-]{1,400}\.py:\d{1,6}+: ?(?:in \w+)?$",  # pytest
)
_ANCHOR_WORDS = re.compile(r"call last|File |──|Cell In|-> |\.py:")
_NOT_A_PREFIX = re.compile(r"[\s|+`>^~│]*+$|.*(?:%\||File \")|\s*+│")
_LAYOUT_MARGIN = re.compile(r" {2,8}[|+]$| ?│$")
_QUOTE = re.compile(r" {0,3}>(?: ?>(?!>)){0,4}(?: |$|(?=[A-Z\[]))")
_TASK = re.compile(r" {0,4}(\d{1,5}): ?$")
_TIMES = re.compile(rf"{_TIME}|\d+\.\d+s?")
_GLOG_LEVELS = {"I": "INFO", "W": "WARNING", "E": "ERROR", "F": "FATAL"}
_LONGEST = 200
_MOST_SHAPES = 4
_MOST_LAYERS = 8


class Prefix(NamedTuple):
    origin: str = ""
    """Tells apart the processes that write to one log."""
    rank: int | None = None
    level: str = ""
    """Empty for a line that no logger stamped; `LOG` where the stamp names no level."""


NO_PREFIX = Prefix()


def strip_known(text: str, prefix: Prefix = NO_PREFIX) -> tuple[Prefix, str]:
    for _ in range(_MOST_LAYERS):
        match = _PREFIX.match(text)
        if not match:
            break
        text = text[match.end() :]
        prefix = _extend(prefix, match.lastgroup, match[match.lastgroup] if match.lastgroup else "")
    return prefix, text


def _extend(prefix: Prefix, kind: str | None, value: str) -> Prefix:
    origin, rank, level = prefix
    match kind:
        case None:
            return prefix
        case "rank" | "tee" | "mpi":
            return Prefix(f"{origin} {value}", int(value), level)
        case "vllm" | "glog":
            return Prefix(origin, rank, _GLOG_LEVELS.get(value, value))
        case "time":
            return Prefix(origin, rank, f"{level}+" if level else "LOG")
        case _:
            return Prefix(f"{origin} {value}", rank, level)


def strip_all(texts: Sequence[str]) -> list[tuple[Prefix, str]]:
    """Strip the prefixes that we know, then any other that stands before several lines of a traceback."""
    stripped = [strip_known(text) for text in _unquote(texts)]
    for shape in _learn_shapes([text for _, text in stripped]):
        stripped = _strip_shape(shape, stripped)
    return stripped


def _unquote(texts: Sequence[str]) -> Iterator[str]:
    """Drop Markdown's quotation marks, but not the lone `>` with which pytest points at a line of source."""
    ends = [quote.end() if (quote := _QUOTE.match(text)) else 0 for text in texts]
    for index, (text, end) in enumerate(zip(texts, ends, strict=True)):
        if end and text.startswith("  ", end):
            around = max((*ends[max(0, index - 1) : index], *ends[index + 1 : index + 2]), default=0)
            end = min(end, around + around % 2)  # A blank quoted line has no space after its mark.
        yield text[end:]


def _learn_shapes(texts: Sequence[str]) -> list[re.Pattern[str]]:
    has_margins = any("+----------------" in text or "╭─" in text for text in texts)
    shapes: Counter[str] = Counter()
    for text in texts:
        anchor = _ANCHOR.search(text, 0, _LONGEST + 1100) if _may_hold_an_anchor(text) else None
        if not anchor or anchor.start() > _LONGEST:
            continue
        lead = text[: anchor.start()].rstrip()
        lead = _LAYOUT_MARGIN.sub("", lead).rstrip() if has_margins else lead
        if not _NOT_A_PREFIX.match(lead):
            shapes[_shape(lead)] += 1
    return [_with_gap(shape, texts) for shape, count in shapes.most_common(_MOST_SHAPES) if count > 1]


def _may_hold_an_anchor(text: str) -> bool:
    return not text.startswith(("  File ", "│")) and bool(_ANCHOR_WORDS.search(text))


def _shape(lead: str) -> str:
    """A pattern for this prefix with any numbers in it, padded in any way."""
    pieces = re.findall(r" *\d+|.", lead)
    return "".join(r" {0,8}+\d{1,20}+" if piece[-1].isdigit() else re.escape(piece) for piece in pieces)


def _with_gap(shape: str, texts: Sequence[str]) -> re.Pattern[str]:
    """A space after the prefix is part of it if every line has one, and not only the indented ones."""
    spaced = re.compile(rf"{shape}(?:\s|$)")
    lines = list(filter(re.compile(shape).match, texts))
    return spaced if all(map(spaced.match, lines)) else re.compile(shape)


def _strip_shape(shape: re.Pattern[str], lines: list[tuple[Prefix, str]]) -> list[tuple[Prefix, str]]:
    matches = [shape.match(text) for _, text in lines]
    names = [_TIMES.sub("", match[0]).strip() if match else "" for match in matches]
    # A number that changes on every line is a counter. One that recurs names a process.
    names_processes = 2 * len(set(names) - {""}) <= sum(map(bool, names))
    result = []
    for (prefix, text), match, name in zip(lines, matches, names, strict=True):
        if match:
            task = _TASK.match(name) if names_processes else None
            origin = f"{prefix.origin} {name}" if names_processes else prefix.origin
            prefix, text = strip_known(
                text[match.end() :], Prefix(origin, int(task[1]) if task else prefix.rank, prefix.level)
            )
        result.append((prefix, text))
    return result
