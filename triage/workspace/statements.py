"""What the probe saw, as the lines that an entry's `observed` patterns are tested on. docs/run.md lists them."""

import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from triage.report import Failure
from triage.workspace.model import Workspace
from triage.workspace.observed import ObservedCrash, SeenFrame, Value

_TOKEN_IDS = re.compile(r"ids|tokens", re.IGNORECASE)
_DTYPE_WORDS = {
    **{"double": "float64", "float": "float32", "half": "float16", "bfloat16": "bfloat16"},
    **{"long": "int64", "int": "int32", "byte": "uint8", "bool": "bool"},
}
_MOST_LINES = 20


def statements(workspace: Workspace | None, failure: Failure | None) -> tuple[bytes, ...]:
    if not (workspace and workspace.observed):
        return ()
    lines = [_line(alert.name, **alert.details) for alert in workspace.observed.warnings]
    if failure and (crash := workspace.observed.crash_of(failure)):
        lines += [*_gaps(crash), *_special_tokens(crash), *_mismatches(operands(workspace, crash, failure), failure)]
        lines += (_described(name, value) for frame in crash.frames for name, value in frame.walk())
    return tuple(line.encode(errors="replace") for line in dict.fromkeys(lines))


def operands(workspace: Workspace, crash: ObservedCrash, failure: Failure) -> dict[str, Value]:
    """The values that the user's failing line mentions, with a dict's items in place of the dict."""
    frame = crash.own_frame
    if frame is None:
        return {}
    code = _expression(workspace, frame) or (failure.own_frame.code if failure.own_frame else "")
    code = code.replace("'", '"')
    places = {name: re.search(rf"(?<![\w.]){re.escape(name)}(?!\w)", code) for name, _ in frame.walk()}
    named = sorted((found.start(), name) for name, found in places.items() if found)
    values = dict(frame.walk())
    chosen: dict[str, Value] = {}
    for start, name in named:
        if not any(other != name and other.startswith(name) and at == start for at, other in named):
            items = values[name].items
            is_batch = any(item.shape is not None for item in items.values())
            chosen |= (
                {key: item for key, item in values[name].walk(name) if key != name}
                if is_batch
                else {name: values[name]}
            )
    return chosen


def _expression(workspace: Workspace, frame: SeenFrame) -> str:
    if not frame.span:
        return ""
    first, last, start, end = frame.span
    lines = [line.encode() for line in workspace.lines(Path(frame.path), first, min(last, first + _MOST_LINES))]
    if len(lines) == last - first + 1:
        lines[-1] = lines[-1][:end]
    return b"\n".join(lines)[start:].decode(errors="ignore")


def _gaps(crash: ObservedCrash) -> list[str]:
    """From the innermost frame that has any, and none outside the user's own: a gap elsewhere may be harmless.

    A library's variable, such as `batch`, gives way to the column that a frame further out was handing to it.
    """
    innermost: list[str] = []
    for frame in crash.frames:
        reached = {value.key for value in frame.values.values() if value.key}
        lists = [(_column(name), value) for name, value in frame.walk() if value.holds]
        if named := [line for column, value in lists if column in reached and (line := _gap(column, value))]:
            return named
        if not (innermost or any(column in reached for column, _ in lists)):
            innermost = [line for column, value in lists if (line := _gap(column, value))]
        if frame.own:
            break
    return innermost


def _gap(column: str, value: Value) -> str:
    is_ids = bool(_TOKEN_IDS.search(column))
    missing = value.none + (value.nan if "str" in value.holds else 0)
    if is_ids and (value.none_inside or (value.none and "int" in value.holds)):
        return _line("none-token-id", column=column, position=value.none_at[-1])
    if missing:
        return _line("missing-value", column=column, rows=missing, of=value.length)
    return _line("none-inside", column=column, rows=value.none_inside) if value.none_inside else ""


def _column(name: str) -> str:
    return name[:-2].rpartition('["')[2] if name.endswith('"]') else name


def _special_tokens(crash: ObservedCrash) -> Iterator[str]:
    for tokenizer in crash.tokenizers:
        for name in dict.fromkeys([*tokenizer.ids, "pad_token_id", "eos_token_id", "bos_token_id"]):
            if tokenizer.ids.get(name) is None:
                kind = "token-not-in-vocabulary" if name in tokenizer.ids else "token-not-set"
                yield _line(kind, token=name.removesuffix("_id"))
        yield _line("tokenizer", length=tokenizer.length, **tokenizer.ids)


def _mismatches(values: dict[str, Value], failure: Failure) -> Iterator[str]:
    """Pairs of operands that differ, a tensor first. A dtype counts only if the message names it."""
    words = re.findall(r"[a-z]+\d*", " ".join(error.message for error in failure.errors).lower().replace("tensor", " "))
    named = {_DTYPE_WORDS.get(word, word) for word in words}
    placed = sorted((pair for pair in values.items() if pair[1].device), key=lambda pair: pair[1].device != "cpu")
    for name, value in placed:
        for other_name, other in placed if value.shape is not None else ():
            if value.device not in other.device.split("|"):
                yield _line("device-differs", tensor=name, device=value.device, other=other_name, to=other.device)
            if value.dtype != other.dtype and {value.dtype, other.dtype} <= named:
                yield _line("dtype-differs", tensor=name, dtype=value.dtype, other=other_name, to=other.dtype)


def _described(name: str, value: Value) -> str:
    given = {field.name: getattr(value, field.name) for field in fields(value)}
    counts = ("nan", "none", "none_inside")
    plain = {key: item for key, item in given.items() if not isinstance(item, dict) and (item or key not in counts)}
    return _line(f"value {name}", **plain, **value.ids, keys=tuple(value.items))


def _line(subject: str, /, **details: object) -> str:
    texts = {key: ",".join(map(str, item)) if isinstance(item, tuple) else item for key, item in details.items()}
    return " ".join([f"{subject}:", *(f"{key}={text}" for key, text in texts.items() if text not in (None, ""))])
