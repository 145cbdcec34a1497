"""The columns of the data files that the user's code names."""

import ast
import csv
import json

from triage.explainers.general.code import literal
from triage.explainers.general.crash import Crash

_FIRST_BYTES = 200_000


def columns_in_files(crash: Crash, missing: str) -> list[str]:
    """Nothing if a file does have the missing column, since the code then dropped it."""
    words = (
        [*crash.workspace.command, *(str(literal(node)) for node in crash.source.all(ast.Constant))]
        if crash.workspace
        else []
    )
    names = dict.fromkeys(word for word in words if word.endswith((".csv", ".tsv", ".json", ".jsonl")))
    columns = list(dict.fromkeys(column for name in names for column in _columns(crash, name)))
    return [] if missing in columns else columns


def _columns(crash: Crash, name: str) -> list[str]:
    try:
        path = crash.local(name)
        if not path or not path.is_file():
            return []
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            start = file.read(_FIRST_BYTES).lstrip()
        if name.endswith("sv"):
            return next(csv.reader(start.splitlines(), delimiter="," if name.endswith(".csv") else "\t"), [])
        row, end = json.JSONDecoder().raw_decode(start.removeprefix("[").lstrip())
    except (OSError, ValueError, RecursionError, csv.Error):
        return []
    is_config = name.endswith(".json") and start[0] != "[" and not start[end:].strip()
    return list(row) if isinstance(row, dict) and not is_config else []
