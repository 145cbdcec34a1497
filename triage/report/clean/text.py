"""Undoes what terminals and log shippers do to text."""

import json
import re
import unicodedata
from collections.abc import Callable

from triage.redaction import printable, redact
from triage.report import limits
from triage.report.clean.markup import undo_markup
from triage.report.clean.wrapping import unwrap
from triage.report.trimming import without_middle

Hide = Callable[[str], str]
"""`redact`, or `redact_secrets` for exact reading."""

# A colour code whose escape character was dropped, replaced or spelled out on its way into the report.
_DAMAGED_COLOUR = re.compile(
    r"(?:\^\[|[\ufffd\u241b\u2190]|\\(?:x1b|u001b|033|e)|#033)?\[\d{1,3}(?:;\d{1,3}){0,9}m(?![\]s])"
)
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,64}+m")
_JSON_LINE = re.compile(r'(?m)^[\[,]?(\{ ?".*\}),?$')
_JSON_TEXT_KEYS = ("log", "message", "msg", "MESSAGE", "textPayload", "text", "data", "event", "line")
_JSON_TRACE_KEYS = ("exc_info", "exception", "stack_trace", "traceback", "stack", "error")
_ESCAPED_TRACEBACK = re.compile(r"(?m)^.*most recent call last\):?(?:\\r)?\\{1,4}n.*$")
# What VS Code copies from a failed cell: JSON, except that its line breaks are real. The paste may be cut short.
_COPIED_OUTPUT = re.compile(
    r'\{\s{0,9}+"name": "(?P<type>\w{1,80}+)",\s{0,9}+"message": "(?P<message>(?:[^"\\]|\\.){0,9999}+)",'
    r'\s{0,9}+"stack": "(?P<stack>(?:[^"\\]|\\.)*+)(?P<end>"\s{0,9}+\})?'
)
_SYSLOG_LINE = re.compile(r"(?m)^(?=.*(?:#012 |call last\):?#01|#012\w{1,80}Error: )).*")
_SYSLOG_TAG = re.compile(r".{0,120}?\d:\d\d:\d\d\S{0,20} \S{1,80} [^\s:]{1,80}: ")
_SYSLOG_CONTROL = re.compile(r"#0(11|12|15|33)")
_RAY_REPEATS = re.compile(r" \[repeated \d{1,9}x across cluster\](?: \(Ray deduplicates[^\n]{0,300})?")
_CLOSING_REPR = re.compile(r"\\n[\"'][\]})]{0,4}$")
_ESCAPED_CHARACTER = re.compile(r"\\([n\"'\\t])")


def clean(text: str, hide: Hide = redact) -> tuple[str, list[str]]:
    """The text as the program printed it, with secrets redacted, and a note if anything was trimmed."""
    text = _end_lines(unicodedata.normalize("NFC", text.replace("\ufeff", "")))
    if '{"' in text or '{ "' in text:
        text = _end_lines(_JSON_LINE.sub(_json_log_line, _drop_colours(text)))
    if '"stack": "' in text:
        text = _COPIED_OUTPUT.sub(_copied_traceback, text)
    if "#012" in text:
        text = _end_lines(_SYSLOG_LINE.sub(_syslog_lines, text))
    text = undo_markup(_drop_colours(text))
    if "x across cluster]" in text:
        text = _RAY_REPEATS.sub("", text)
    if "\\n" in text:
        text = _ESCAPED_TRACEBACK.sub(_unescape, text)
    text = printable(text).replace("\xa0", " ").replace('File \\"', 'File "').replace('\\", line', '", line')
    text = hide(unwrap(text) if 'File "' in text else text)
    lines = text.split("\n")
    if max(map(len, lines)) <= limits.LINE_CHARS:
        return text, []
    trimmed = "\n".join(without_middle(line, limits.LINE_CHARS) for line in lines)
    return trimmed, [f"Lines over {limits.LINE_CHARS:,} characters lost their middle."]


def _end_lines(text: str) -> str:
    """Keep what a carriage return overwrites, since errors hide there, unless it is only a progress bar."""
    if "\r" not in text:
        return text
    lines = []
    for line in text.split("\n"):
        *overwritten, last = line.rstrip("\r").split("\r")
        lines += [part for part in overwritten if not _is_bar(part)]
        lines.append(last)
    return "\n".join(lines)


def _is_bar(part: str) -> bool:
    return not part or (part.rstrip().endswith("]") and "%|" in part)


def _drop_colours(text: str) -> str:
    text = _COLOUR.sub("", text)
    return _DAMAGED_COLOUR.sub("", text) if "[0m" in text or "[39m" in text or "[0;" in text else text


def _json_log_line(match: re.Match[str]) -> str:
    if not any(f'"{key}"' in match[1] for key in (*_JSON_TEXT_KEYS, *_JSON_TRACE_KEYS)):
        return match[0]
    try:
        record = json.loads(match[1], strict=False)
    except (ValueError, RecursionError):
        return match[0]
    # A row of a dataset may have a `text` too, but no time or level.
    is_stamped = any("time" in key.lower() or "level" in key.lower() for key in record)
    texts = [
        record[key]
        for key in (*_JSON_TEXT_KEYS, *_JSON_TRACE_KEYS)
        if isinstance(record.get(key), str) and (is_stamped or key not in ("text", "data", "event", "line"))
    ]
    return "\n".join(text.removesuffix("\n") for text in texts) if texts else match[0]


def _syslog_lines(match: re.Match[str]) -> str:
    """syslog keeps a record on one line by writing its control characters in octal."""
    tag = _SYSLOG_TAG.match(match[0])
    return _SYSLOG_CONTROL.sub(lambda code: chr(int(code[1], 8)), match[0][tag.end() if tag else 0 :])


def _unescape(match: re.Match[str]) -> str:
    """A traceback that was printed inside a string's repr."""
    return _without_escapes(_CLOSING_REPR.sub("", match[0]))


def _copied_traceback(match: re.Match[str]) -> str:
    summary = "" if match["end"] and match["stack"] else f"{match['type']}: {match['message']}\n\n"
    return _without_escapes(f"\n{summary}{match['stack']}")


def _without_escapes(text: str) -> str:
    return _ESCAPED_CHARACTER.sub(lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text)
