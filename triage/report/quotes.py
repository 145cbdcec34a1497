"""Errors that a reporter quotes in a sentence, a title or a code span, or that an application logs on one line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from triage.report import limits
from triage.report.lines import FENCE, Line
from triage.report.messages import read_message, tidy
from triage.report.model import Error
from triage.report.syntax import ERROR_NAME

_COMMON = "Type|Value|Key|Index|Import|Runtime|Attribute|Name|Assertion|ModuleNotFound|FileNotFound|OS|OutOfMemory"
_CANONICAL = {f"{name}error".lower(): f"{name}Error" for name in _COMMON.split("|")}
_TYPED = re.compile(
    rf"(?:(?<![A-Za-z0-9_])(?P<type>{ERROR_NAME}|(?i:(?:{_COMMON}) ?error))"
    r"(?:[*`]{0,2} ?[:\uff1a](?!:)[*`]{0,2}\s*+(?=\S)|(?P<call>\((?=[\"'])))?)"
)
_GLUED = re.compile(r"(?<=[a-z])(?=(?:Import|ModuleNotFound)Error: )")
_SOURCE_CODE = re.compile(
    r"\b(?:raise|except|class|import|raises|assertRaises|isinstance)[ (]{1,2}(?:[\w.]{1,60}, )*+[\w.]*+$"
)
_ANNOUNCED = re.compile(r"!!! Exception during processing ?!!! *+|Error occurred when executing [^:]{1,80}:$")
# Wordings that only an exception has.
_UNMISTAKABLE = re.compile(
    r"cannot import name ['\"`\u2018]?\w|No module named ['\"`\u2018]?\w|name '\w{1,80}' is not defined"
    r"|(?:module |type object )?(?<![\w.'])['\"]?[\w.]{1,80}+['\"]?(?: object)? has no attribute ['\"`]?\w"
    r"|(?<![\w.])(?:[\w.]{1,80}+\(\) )?(?:got an unexpected keyword argument|got multiple values for"
    r"|takes (?:from \d+ to )?\d+ positional arguments? but|missing \d+ required)"
    r"|'\w{1,80}' object (?:is not (?:subscriptable|callable|iterable)|does not support|cannot be)"
    r"|CUDA (?:error: \w|out of memory)|size mismatch for \w|Error\(s\) in loading state_dict|undefined symbol: "
    r"|Expected all tensors to be on the same device|The size of tensor a \(|Torch not compiled with CUDA"
    r"|\S{1,120}\.cu:\d{1,6}: .{0,300}?Assertion `|The server socket has failed to (?:listen|bind)|\[Errno \d"
    r"|\"\w{1,80}\" not implemented for '|CUDA Setup failed despite|element \d+ of tensors does not require grad"
)
# Wordings that a person may use too. They count only in quotation marks or a title, where an error is reported.
_MACHINE_WORDING = re.compile(
    r"(?i)\b(?:can ?not|could not|couldn't|unable to|failed to|must|expected|invalid|unrecognized|unsupported|unknown"
    r"|not (?:found|supported|implemented|available|defined|set|allowed|enough)|no longer|no such"
    r"|requires|attempting to"
    r"|(?:does|did|do) not|out of (?:memory|range|bounds)|is larger than|mismatch|too (?:many|large)|already in use"
    r"|no kernel image|contains either|should be|is set to|only be|only once|size changed|load failed|ordinal)\b"
)
_REPORTED = re.compile(
    r"(?i)error|exception|crash|fail|\bdie[sd]\b|\bthrows?\b|\braise[sd]\b|traceback|\babort|\bstops\b|\bbreaks\b"
    r"|报错|错误|出错|失败|报的是|エラー|오류|에러|ошибк"
)
_WARNING = re.compile(r"(?i)warn|警告|deprecat")
_WISH = re.compile(r"(?i)feature request|\[feature|\bproposal\b|would be (?:nice|great|useful)|\benhancement\b|\[RFC\]")
_SPAN = re.compile(r"`([^`]{15,1000})`|\"([^\"]{15,1000})\"|“([^“”]{15,1000})”|\*\*([^*]{15,1000})\*\*")
_LOGGED_ERROR = re.compile(
    r"(?:\*\*)?(?:\[?ERROR\]?|Error|error|Error message|报错)(?:\*\*)? ?[:\uff1a-](?:\*\*)? *+(?=\S.{14})"
)
_CLOSERS = {"`": "`", '"': '"', "“": "”", "*": "**"}
_TAG = re.compile(r"\s*+(?:\[[^\]]{1,30}\]:?\s*+)*+")
_SENTENCE_END = re.compile(r" ?[\u3000-\u30ff\u4e00-\u9fff\uff0c]|(?<=[.'\")]) (?=I |I'|Any |How |What |Why |Thanks)")


@dataclass(frozen=True)
class Quote:
    line: Line
    error: Error
    certain: bool = True
    """False where the words might be the reporter's own."""


def find_quotes(lines: list[Line], title: Line | None, text: str) -> Iterator[Quote]:
    """`lines` are those outside any traceback."""
    reported = bool(_REPORTED.search(text)) and not _WISH.search(text)
    for index, line in enumerate(lines):
        if len(line.text) < 8:
            continue
        typed = _typed(lines, index)
        if typed and typed.message:
            yield Quote(line, typed)
            continue
        if _WARNING.search(line.text) or line.prefix.level.startswith("WARN"):
            continue
        if message := _unmistakable(lines, index):
            yield Quote(line, Error(typed.type if typed else "", message))
        elif reported and (message := _introduced(lines, index) or (line is title and _in_title(line.text)) or ""):
            yield Quote(line, Error(typed.type if typed else "", message), certain=False)
        elif reported and typed and not line.fenced and not line.prefix.level:
            yield Quote(line, typed, certain=False)


def _typed(lines: list[Line], index: int) -> Error | None:
    text = lines[index].text
    if not re.search(r"rror|xception|Invalid|NotFound|Interrupt", text):
        return None
    text = _GLUED.sub(" ", text) if "import " in text else text
    named = None
    for match in _TYPED.finditer(text, 0, limits.MESSAGE_CHARS):
        before = text[max(0, match.start() - 100) : match.start()]
        name = _CANONICAL.get(match["type"].lower().replace(" ", ""), match["type"])
        if _SOURCE_CODE.search(before) or name.startswith(("Mean", "RootMean")) or "Warning: " in before:
            continue
        if match["call"]:
            return Error(name, text[match.end() + 1 :].partition(text[match.end()] + ")")[0])
        if match.end() > match.end("type"):
            return Error(name, _message_from(lines, index, text, match.end(), before))
        if " " not in match["type"] and name.endswith("Error"):
            named = named or Error(name, "")
    return named


def _message_from(lines: list[Line], index: int, text: str, start: int, before: str) -> str:
    """The quoted message that starts at `start`: up to the closing mark if there is one, else as far as it goes on."""
    rest = text[start:]
    opener = re.sub(r"[\w.]+$", "", before).rstrip()[-1:]
    closer = _CLOSERS.get(opener)
    if closer and closer in rest:
        inside = rest.count(closer) > 1 and closer != "**"
        return tidy(rest[: rest.rindex(closer) if inside and rest.count(closer) % 2 else rest.index(closer)])
    if end := _SENTENCE_END.search(rest, 1):
        return tidy(rest[: end.start()])
    is_title = lines[index].number == 0
    return tidy(rest) if is_title else read_message(rest, lines, index, cautious=not lines[index].fenced)[0]


def _unmistakable(lines: list[Line], index: int) -> str:
    text = lines[index].text[: limits.MESSAGE_CHARS]
    if announced := _ANNOUNCED.search(text):
        if text[announced.end() :]:
            return text[announced.end() :]
        following = _next_text(lines, index)
        return read_message(lines[following].text, lines, following, cautious=False)[0] if following else ""
    match = _UNMISTAKABLE.search(text) if _has_telling_word(text) else None
    return _message_from(lines, index, text, match.start(), text[: match.start()][-100:]) if match else ""


def _has_telling_word(text: str) -> bool:
    return bool(
        re.search(
            r"name|attribute|argument|values|required|object|CUDA|ismatch|state_dict|symbol|tensor|Assert"
            r"|socket|Errno|implemented",
            text,
        )
    )


def _introduced(lines: list[Line], index: int) -> str:
    """A machine's words, set off from a sentence that calls them an error."""
    line = lines[index]
    if (logged := _LOGGED_ERROR.match(line.text)) and _MACHINE_WORDING.search(line.text):
        return tidy(line.text[logged.end() :])
    if line.fenced or line.prefix.level or not _REPORTED.search(line.text):
        return ""
    candidates = [span[span.lastindex or 0] for span in _SPAN.finditer(line.text)]
    following = _next_text(lines, index)
    if following and (line.text.endswith((":", "\uff1a")) or lines[following].fenced):
        candidates.append(lines[following].text.strip("`* "))
    return next((text for text in candidates if _sounds_like_a_machine(text) and not _WARNING.search(text)), "")


def _in_title(title: str) -> str:
    tag = _TAG.match(title)
    text = title[tag.end() if tag else 0 :]
    span = _SPAN.search(text)
    candidates = (span[span.lastindex or 0] if span else "", text.partition(": ")[2], text)
    return next(filter(_sounds_like_a_machine, candidates), "")


def _sounds_like_a_machine(text: str) -> bool:
    return text.count(" ") >= 2 and bool(_MACHINE_WORDING.search(text)) and not re.search(r"\bI\b|\b[Mm]y\b|\?$", text)


def _next_text(lines: list[Line], index: int) -> int | None:
    following = range(index + 1, min(index + 5, len(lines)))
    near = (at for at in following if lines[at].number - lines[index].number < 5)
    return next((at for at in near if lines[at].text not in ("", FENCE, "`")), None)
