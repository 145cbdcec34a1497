"""Repairs frames that Markdown damaged, and tracebacks that several ranks printed over each other."""

import keyword
import re
from dataclasses import replace

from triage.report.model import Error, Frame
from triage.report.parse.paths import locate, repair_path

_DUNDERS = {"init", "call", "getitem", "setitem", "getattr", "getattribute", "setattr", "delattr", "iter", "next"}
_DUNDERS |= {"enter", "exit", "new", "len", "post_init", "del"}
_DOUBLED_TYPE = re.compile(r"^([\w.]{1,80}?Error)(?:\1|: ){2,}+")
_RAISED_TEXT = re.compile(r"raise (?:\w++\.)*+(?P<type>\w++)\( ?[fr]?(?P<mark>[\"'])(?P<text>.+?)(?<!\\)(?P=mark)")
_CELL = re.compile(r"(?:^(?:Cell|Input) In ?\[|^<ipython-input-|\.ipynb Cell )(\d{1,9})")
_REDACTION = re.compile(r"\[redacted|[/\\]user\b")
_SHORTEST_REPEAT = 5


def make_frame(match: re.Match[str], context: tuple[tuple[int, str], ...] = ()) -> Frame:
    path = repair_path(match["path"] or match["tail"])
    function, code = match["function"] or "", match["rest"].strip()
    if keyword.iskeyword(function) or match["rest"].startswith(("(", " = ", ", ")):
        function, code = "", f"{function}{match['rest']}".strip()  # Markdown took `<module>` for a tag.
    if code in ("*", "**"):  # Keras marks the frames that it converted.
        code = ""
    package, module = locate(path)
    if package and function in _DUNDERS and package not in ("wandb", "ray"):
        function = f"__{function}__"
    function = function or ("<module>" if match["named"] else "")
    named_cell = None if package else _CELL.search(path)
    cell = int(named_cell[1]) if named_cell else None
    line = int(match["line"]) or None
    return Frame(path, line, function, package, module, code.strip("^~ "), cell=cell, context=context)


def underlined(source: str, carets: str) -> tuple[int, int] | None:
    """The slice of the stripped source line that the carets mark. None where either line may have shifted."""
    indent = len(source) - len(source.lstrip())
    start, end = len(carets) - len(carets.lstrip()), len(carets)
    marked = source[:end]
    if not 0 < indent <= start < len(source) or end > len(source) + 1 or not marked.isascii():
        return None
    return None if _REDACTION.search(marked) else (start - indent, min(end, len(source)) - indent)


def with_raised_message(error: Error) -> Error:
    """A paste that ends on its `raise` line still shows the message, with any `{field}` left as written."""
    if error.message or not error.frames:
        return error
    frame = error.frames[-1]
    following = (text.strip() for number, text in frame.context if number > (frame.line or 0))
    raised = _RAISED_TEXT.match(frame.code + next(following, ""))
    return replace(error, message=raised["text"]) if raised and raised["type"] == error.type else error


def single_copy(text: str) -> str:
    """Ranks that print one error at once double its parts: `KeyErrorKeyError: : 'a''a'`."""
    if "Error" not in text:
        return text
    text = _DOUBLED_TYPE.sub(r"\1: ", text, count=1)
    head, colon, message = text.partition(": ")
    first, again, second = message.partition(f"{head}: ")
    if again and first and first[:10] == second[:10]:
        message = first
    period = (message + message).find(message, 1)
    return f"{head}{colon}{message[:period] if period >= _SHORTEST_REPEAT else message}"


def deinterleave(mixed: list[Frame], copies: int) -> list[Frame]:
    """One copy of a traceback that several ranks printed at once. Its source lines may be anyone's, and go."""
    frames: list[Frame] = []
    positions = [0] * min(copies, 64)
    for frame in (replace(frame, code="", columns=None) for frame in mixed):
        behind = [rank for rank, at in enumerate(positions) if at < len(frames) and frames[at] == frame]
        if behind:
            positions[behind[0]] += 1
        else:
            frames.append(frame)
            positions[positions.index(max(positions))] = len(frames)
    return frames
