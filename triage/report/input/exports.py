"""The log lines in an export from a cloud console or a log service: JSON, CSV, or the AWS command line's text."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

_TEXT_KEYS = ("message", "textpayload", "log", "msg", "logmessage", "logentry", "log_s", "raw", "content", "line")
_TIME_KEYS = ("timestamp", "time", "timegenerated", "date", "datetime", "ts", "logtimestamp")
_NESTED_KEYS = ("jsonpayload", "source", "result")
_ARRAY = re.compile(
    r'\s*+(?:\{[^\[]{0,2000}?"(?:events|entries|results|logEvents|logs|hits)":\s*+)?\[(?=\s*+[\[{]\s*+["{])'
)
_SEPARATOR = re.compile(r"[\s,]*+")
_AWS_TEXT = re.compile(r"(?m)^EVENTS\t(?:\d++\t)?\d{13}\t(?:[^\t\n]*+\t(?=[^\t\n]*+\t\d{13}\r?$))?|\t\d{13}\r?$")
_AWS_START = re.compile(r"(?:[bf]/\S++\t.*\n)?EVENTS\t\d")
_LINE_END = re.compile(r"\r\n?|\n")
_CRASH_SIGNS = ("most recent call", "Error: ", "Killed", "CANCELLED")
_HEAD_CHARS = 6000
_HEAD_LINES = 12
_NUMBER = re.compile(r"\d{1,20}(?:\.\d{1,9})?")

Record = tuple[str, str]
"""A time and a text."""


def may_be_an_export(start: str) -> bool:
    return _start_of(start) is not None


def exported_text(source: str) -> str | None:
    """The text with the export's lines in its place, from the oldest. None if there is no export after all."""
    start = _start_of(source)
    if start is None:
        return None
    body, fence, after = source[start:].partition("\n```") if "```" in source[:start] else (source[start:], "", "")
    lines = _AWS_TEXT.sub("", body) if _AWS_START.match(body) else _lines(body)
    # A log that only prints a few records would lose its own traceback.
    is_whole = lines and not any(sign in body and sign not in lines for sign in _CRASH_SIGNS)
    return f"{source[:start]}{lines}{fence}{after}" if is_whole else None


def _start_of(source: str) -> int | None:
    """An export may follow a title, a comment or a code fence."""
    head = source[:_HEAD_CHARS]
    starts = [0, *(match.end() for match in _LINE_END.finditer(head))][:_HEAD_LINES]
    for start in starts:
        if _ARRAY.match(head, start) or _AWS_START.match(head, start) or _delimiter(head[start:]):
            return start if start == 0 or 'File "' not in head[:start] else None
    return None


def _lines(source: str) -> str:
    array, delimiter = _ARRAY.match(source), _delimiter(source)
    rows = _json_rows(source, array.end()) if array else _csv_rows(source, delimiter) if delimiter else iter(())
    records = list(filter(None, map(_record, rows)))
    if sum((later < earlier) - (later > earlier) for earlier, later in pairwise(map(_order, records))) > 0:
        records.reverse()
    return "\n".join(text.removesuffix("\n") for _, text in records)


def _delimiter(start: str) -> str | None:
    header = _LINE_END.split(start[:2000], maxsplit=1)[0]
    for delimiter in ",;\t":
        names = set(map(_key, header.split(delimiter)))
        if names.intersection(_TEXT_KEYS) and names.intersection(_TIME_KEYS):
            return delimiter
    return None


def _json_rows(source: str, at: int) -> Iterator[Any]:
    """One at a time, so that an export which was cut short is read up to the cut."""
    decoder = json.JSONDecoder(strict=False)
    while gap := _SEPARATOR.match(source, at):
        try:
            row, at = decoder.raw_decode(source, gap.end())
        except (ValueError, RecursionError):
            return
        if isinstance(row, list):  # CloudWatch Logs Insights
            row = {str(cell.get("field")): cell.get("value") for cell in row if isinstance(cell, dict)}
        yield row


def _csv_rows(source: str, delimiter: str) -> Iterator[Any]:
    rows = csv.DictReader(io.StringIO(source.replace("\0", ""), newline=None), delimiter=delimiter)
    while True:
        try:
            yield next(rows)
        except StopIteration:
            return
        except csv.Error:  # An oversized field costs its own row only.
            continue


def _record(row: object) -> Record | None:
    if not isinstance(row, Mapping):
        return None
    fields = {_key(str(key)): value for key, value in row.items()}
    for nested in [fields[key] for key in _NESTED_KEYS if isinstance(fields.get(key), dict)]:
        fields = {_key(key): value for key, value in nested.items()} | fields
    time = next((fields[key] for key in _TIME_KEYS if key in fields), None)
    text = next((fields[key] for key in _TEXT_KEYS if isinstance(fields.get(key), str)), None)
    return (str(time), text) if text is not None and any(map(str.isdigit, str(time))) else None


def _key(name: str) -> str:
    return name.strip('\ufeff"@_ \r').lower().removesuffix(" [utc]")


def _order(record: Record) -> tuple[float, str]:
    time = record[0]
    return (float(time), "") if _NUMBER.fullmatch(time) else (0, time.removesuffix("Z"))
