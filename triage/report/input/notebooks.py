"""A Jupyter notebook's cells and outputs as text."""

import json
from collections.abc import Iterator
from typing import Any


def notebook_text(source: str) -> str | None:
    """None if this is not a notebook after all."""
    try:
        cells = json.loads(source, strict=False).get("cells")
    except (ValueError, RecursionError):
        return None
    if not isinstance(cells, list):
        return None
    return "\n".join(text for cell in _records(cells) for text in _cell(cell))


def _cell(cell: dict[str, Any]) -> Iterator[str]:
    if cell.get("cell_type") == "code":
        yield f"```python\n{_joined(cell.get('source'))}\n```"
    for output in _records(cell.get("outputs")):
        data = output.get("data")
        if output.get("output_type") == "error":
            text = _error(output)
        else:
            text = _joined(data.get("text/plain") if isinstance(data, dict) else output.get("text"))
        yield f"```\n{text}\n```"


def _error(output: dict[str, Any]) -> str:
    traceback = _joined(output.get("traceback"), "\n")
    name = _joined(output.get("ename"))
    return traceback if name and name in traceback else f"{traceback}\n{name}: {_joined(output.get('evalue'))}"


def _records(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _joined(value: object, separator: str = "") -> str:
    if isinstance(value, list):
        return separator.join(item for item in value if isinstance(item, str))
    return value if isinstance(value, str) else ""
