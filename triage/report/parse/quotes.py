"""Errors that a reporter quotes in a sentence, a title or a code span, or that an application logs on one line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from triage.report import limits
from triage.report.clean.finder import Finder
from triage.report.clean.lines import FENCE, Line
from triage.report.model import Error
from triage.report.parse.messages import read_message, remark_after_a_name, tidy
from triage.report.parse.syntax import ERROR_NAME, is_metric
from triage.report.parse.wordings import (
    ERROR_WORDS,
    FEATURE_REQUEST_WORDS,
    OVERCOME,
    QUOTE_WORDS,
    sounds_like_a_machine,
    unmistakable_start,
)

_COMMON = "Type|Value|Key|Index|Import|Runtime|Attribute|Name|Assertion|ModuleNotFound|FileNotFound|OS|OutOfMemory"
_CANONICAL = {f"{name}error".lower(): f"{name}Error" for name in _COMMON.split("|")}
_TYPED = re.compile(
    rf"(?<![A-Za-z0-9_])(?P<type>{ERROR_NAME}|(?i:(?:{_COMMON})error)|(?:{_COMMON}) [Ee]rror(?=:))"
    r"(?:[*`]{0,2} ?[:\uff1a](?!:)[*`]{0,2}\s*+(?=\S)|\((?P<quote>[\"']))?"
)
_GLUED = re.compile(r"(?<=[a-z])(?=(?:Import|ModuleNotFound)Error: )")
_SOURCE_CODE = re.compile(r"\b(?:raise|except|class|import|raises|assertRaises)[ (]{1,2}(?:[\w.]{1,60}, )*+[\w.]*+$")
_ANNOUNCED = re.compile(r"!!! Exception during processing ?!!! *+|Error occurred when executing [^:]{1,80}:$")
# xtuner's launcher logs the error that ended it as a warning, and then its usage.
_CAUGHT = re.compile(r"WARNING: command error: '(.+)'!")
_LABELLED = re.compile(
    r"(?:\*\*)?(?:\[?ERROR\]?|[Ee]rror(?: message)?|报错)(?:\*\*)? ?[:\uff1a-](?:\*\*)? *+(?=\S.{14})"
)
_TYPE_FIELD = re.compile(r"[\s*-]{0,8}+Exception Type[:*\s]{1,8}+(?:\w{1,80}+\.){0,12}+(\w{1,80}+)")
_MESSAGE_FIELD = re.compile(r"[\s*-]{0,8}+Exception (?:Message|Value)[:*\s]{1,8}+")
_UNOPENED = re.compile(r"(?<![^\s`])[^\s`]{1,300}: can't open file .{1,1000}?: \[Errno (?P<errno>\d{1,3})\][\w ]*+")
_IMPLIED_TYPES = {
    "got unexpected keyword": "TypeError",
    "Can't get attribute '": "AttributeError",
    "' is not in struct": "ConfigAttributeError",
}
_BY_ERRNO = {"2": "FileNotFoundError", "13": "PermissionError", "20": "NotADirectoryError"}
_WARNING = re.compile(r"(?i)warn|警告|deprecat")
_SPAN = re.compile(r"`([^`]{1,1000}+)`|\"([^\"]{1,1000}+)\"|“([^“”]{1,1000}+)”|\*\*([^*]{1,1000}+)\*\*")
_SHORTEST_SPAN = 15
_CLOSERS = {"`": "`", '"': '"', "“": "”", "*": "**"}
_TAGS = re.compile(r"^\s*+(?:#{2,3} ++)?(?:\[[^\]]{1,30}\]:?\s*+)*+")
_SENTENCE_END = re.compile(r" ?[\u3000-\u30ff\u4e00-\u9fff\uff0c]|(?<=[.'\")]) (?=I |I'|Any |How |What |Why |Thanks)")
_MOST_LINES = 2000
"""How many lines are examined at each end of a log that talks of errors throughout."""


@dataclass(frozen=True)
class Quote:
    line: Line
    error: Error
    certain: bool = True
    """False where the words might be the reporter's own."""


def find_quotes(lines: list[Line], finder: Finder, in_tracebacks: set[int]) -> Iterator[Quote]:
    reported = finder.has(ERROR_WORDS) and not finder.has(FEATURE_REQUEST_WORDS)
    numbers = [number for number in dict.fromkeys([0, *finder.numbers(QUOTE_WORDS)]) if number not in in_tracebacks]
    del numbers[_MOST_LINES:-_MOST_LINES]
    for line in (lines[number] for number in numbers if lines):
        quote = _quote(lines, line, reported=reported)
        if quote:
            yield quote


def _quote(lines: list[Line], line: Line, *, reported: bool) -> Quote | None:
    typed = _unopened_script(line) or _in_a_form(lines, line) or _typed(lines, line)
    if typed and typed.message:
        return Quote(line, typed)
    if "command error: '" in line.text and (caught := _CAUGHT.search(line.text[: limits.MESSAGE_CHARS])):
        return Quote(line, Error("", caught[1]))
    if _WARNING.search(line.text) or line.prefix.level.startswith(("WARN", "INFO", "DEBUG")):
        return None
    if OVERCOME.search(line.text):
        return None
    before = lines[line.number - 1].text if line.number else ""
    if before.endswith(":") and "Warning: " in before:  # The rest of that warning.
        return None
    name = typed.type if typed else ""
    if message := _unmistakable(lines, line):
        implied = (kind for wording, kind in _IMPLIED_TYPES.items() if wording in message)
        return Quote(line, Error(name or next(implied, ""), message))
    if not reported:
        return None
    message = _introduced(lines, line) or (_in_title(line.text) if _is_title(lines, line) else "")
    is_named = name and not line.prefix.level and (not line.fenced or line.text.endswith(name))
    return Quote(line, Error(name, message), certain=False) if message or is_named else None


def _unopened_script(line: Line) -> Error | None:
    """The interpreter reports a script that it cannot open without raising."""
    match = _UNOPENED.search(line.text[: limits.MESSAGE_CHARS]) if "can't open file" in line.text else None
    return Error(_BY_ERRNO.get(match["errno"], "OSError"), match[0].strip("` ")) if match else None


def _in_a_form(lines: list[Line], line: Line) -> Error | None:
    """ComfyUI's and Django's error reports give the type and the message a field each."""
    kind = _TYPE_FIELD.match(line.text)
    following = _next_line(lines, line) if kind else None
    label = _MESSAGE_FIELD.match(following.text) if following else None
    if not (kind and following and label):
        return None
    message, _ = read_message(following.text[label.end() :], lines, following.number, cautious=False)
    return Error(kind[1], message)


def _typed(lines: list[Line], line: Line) -> Error | None:
    """The first exception that the line names with a message, or else without one."""
    text = line.text[: limits.MESSAGE_CHARS]
    text = _GLUED.sub(" ", text) if "import " in text else text
    named = None
    for match in _TYPED.finditer(text):
        before = text[max(0, match.start() - 100) : match.start()]
        name = _CANONICAL.get(match["type"].lower().replace(" ", ""), match["type"])
        # No statement has a colon after the exception that it raises.
        is_retold = before.endswith("raise ") and text.startswith(": ", match.end("type"))
        if (_SOURCE_CODE.search(before) and not is_retold) or is_metric(name) or "Warning: " in before:
            continue
        if quote := match["quote"]:
            message = text[match.end() :].partition(f"{quote})")[0]
            return Error(name, f"{quote}{message}{quote}" if name == "KeyError" else message)
        if match.end() > match.end("type"):
            return Error(name, _message(lines, line, before, text[match.end() :]))
        if name.endswith("Error"):
            named = named or Error(name, "")
    return named


def _message(lines: list[Line], line: Line, before: str, rest: str) -> str:
    """A quoted message runs to its closing mark if it has one, and otherwise as far as it reads like a message."""
    opener = re.sub(r"[\w.]++$", "", before).rstrip()[-1:]
    closer = _CLOSERS.get(opener)
    if closer and closer in rest:
        holds_pairs = closer != "**" and rest.count(closer) % 2
        return tidy(rest[: rest.rindex(closer) if holds_pairs else rest.index(closer)])
    if end := _SENTENCE_END.search(rest, 1) or (_remark(before, rest) if not line.fenced else None):
        return tidy(rest[: end.start()])
    cautious = not (line.fenced or rest.endswith(":"))
    return read_message(rest, lines, line.number, cautious=cautious)[0] if line.number else tidy(rest)


def _remark(before: str, rest: str) -> re.Match[str] | None:
    """Where the reporter goes on: after the bracket that they opened, or after one of Python's one-line messages."""
    if re.search(r"\((?:[\w.]++: ?)?$|\([\w.]++$", before) and rest.count(")") > rest.count("("):
        return re.search(r"\)[^)]*+$", rest)
    return remark_after_a_name(rest)


def _unmistakable(lines: list[Line], line: Line) -> str:
    text = line.text[: limits.MESSAGE_CHARS]
    if announced := _ANNOUNCED.search(text):
        following = _next_line(lines, line)
        if text[announced.end() :] or not following:
            return text[announced.end() :]
        return read_message(following.text, lines, following.number, cautious=False)[0]
    start = unmistakable_start(text)
    return "" if start is None else _message(lines, line, text[max(0, start - 100) : start], text[start:])


def _introduced(lines: list[Line], line: Line) -> str:
    """A machine's words, set off from a sentence that calls them an error."""
    text = line.text[: limits.MESSAGE_CHARS]
    if (label := _LABELLED.match(text)) and sounds_like_a_machine(text):
        return tidy(text[label.end() :])
    if line.fenced or line.prefix.level or not any(word in text.lower() for word in ERROR_WORDS):
        return ""
    candidates = _spans(text)
    following = _next_line(lines, line)
    if following and (text.endswith((":", "\uff1a")) or following.fenced):
        candidates.append(following.text.strip("`* "))
    return next((words for words in candidates if sounds_like_a_machine(words) and not _WARNING.search(words)), "")


def _is_title(lines: list[Line], line: Line) -> bool:
    """A first line that stands apart, unlike the first line of a log."""
    return line.number == 0 and all(not after.text or after.prefix != line.prefix for after in lines[1:2])


def _in_title(title: str) -> str:
    text = _TAGS.sub("", title[:300])
    return next(filter(sounds_like_a_machine, (*_spans(text), text.partition(": ")[2], text)), "")


def _spans(text: str) -> list[str]:
    spans = (span[span.lastindex or 0] for span in _SPAN.finditer(text))
    return [span for span in spans if len(span) >= _SHORTEST_SPAN]


def _next_line(lines: list[Line], line: Line) -> Line | None:
    following = lines[line.number + 1 : line.number + 5]
    return next((later for later in following if later.text not in ("", FENCE, "`")), None)
