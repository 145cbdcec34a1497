"""What a dataset's columns hold, never their text, and which rows are the likeliest to fail."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from typing import Any

_SECONDS = 1.5
_MOST_DISTINCT = 1000
_MOST_COLUMNS = 40
IGNORED = -100


class Column:
    def __init__(self) -> None:
        self.kinds: set[str] = set()
        self.depth = self.missing = self.characters = self.count = 0
        self.distinct: set[object] = set()
        self.is_whole = True
        self.extremes: dict[str, tuple[float, int]] = {}
        """The most of each measure, and the row that has it."""

    def add(self, value: Any, row: int) -> None:
        self.count += 1
        if hasattr(value, "tolist") and len(getattr(value, "shape", ())) <= 2:
            value = value.tolist()
        items, depth = [value], 0
        while items and isinstance(items[0], (list, tuple)) and depth < 2:
            items, depth = [item for inner in items if isinstance(inner, (list, tuple)) for item in inner], depth + 1
        self.depth = max(self.depth, depth)
        if depth:
            self._most("longest", len(value), row)
            self._most("shortest", -len(value), row)
        kinds = set(map(type, items))
        if type(None) in kinds or (float in kinds and any(item != item for item in items)):
            self.missing += 1
            self._most("missing", 1, row)
            items = [item for item in items if item is not None and item == item]
        self.kinds.update(kind.__name__ for kind in kinds - {type(None)})
        if items and kinds <= {int, float, bool, type(None)}:
            self._add_numbers(set(items) - {IGNORED}, row)
        elif kinds == {str}:
            self.characters += sum(map(len, items))
            self._most("wordiest", sum(map(len, items)), row)
        if len(self.distinct) < _MOST_DISTINCT and kinds <= {int, float, bool, str}:
            self.distinct.update(item for item in items if item != IGNORED)

    def _add_numbers(self, numbers: set[Any], row: int) -> None:
        if numbers:
            self._most("high", max(numbers), row)
            self._most("low", -min(numbers), row)
            self.is_whole &= "float" not in self.kinds or all(number % 1 == 0 for number in numbers)

    def _most(self, measure: str, amount: float, row: int) -> None:
        if measure not in self.extremes or amount > self.extremes[measure][0]:
            self.extremes[measure] = (amount, row)

    def summary(self) -> dict[str, Any]:
        signs = {"longest": 1, "shortest": -1, "high": 1, "low": -1}
        return {
            "kind": "|".join(sorted(self.kinds)),
            "depth": self.depth,
            "rows": self.count,
            "missing": self.missing,
            "distinct": len(self.distinct),
            "whole": self.is_whole,
            "characters": self.characters // self.count,
            **{name: sign * self.extremes[name][0] for name, sign in signs.items() if name in self.extremes},
        }


class Survey:
    """Of as many rows as can be read in a moment. A row that raises is left for the job to meet."""

    def __init__(self, dataset: Any, most: int = 1000) -> None:
        self.columns: dict[str, Column] = {}
        self.failing: list[int] = []
        deadline = time.process_time() + _SECONDS
        for position in spread(length_of(dataset) or 0, most):
            try:
                row = dataset[position]
            except Exception:
                self.failing.append(position)
                break
            for name, value in list(_fields(row))[:_MOST_COLUMNS]:
                self.columns.setdefault(str(name), Column()).add(value, position)
            if time.process_time() > deadline:
                break

    def summary(self) -> dict[str, Any]:
        return {name: column.summary() for name, column in self.columns.items()}

    def longest(self) -> int:
        return int(max((column.extremes.get("longest", (0,))[0] for column in self.columns.values()), default=0))

    def odd_rows(self) -> list[int]:
        """The longest and the shortest come first, so that they share a batch."""
        measures = ("longest", "shortest", "missing", "high", "low", "wordiest")
        found = (column.extremes.get(measure) for measure in measures for column in self.columns.values())
        return list(dict.fromkeys([*self.failing, *(item[1] for item in found if item)]))


def length_of(dataset: Any) -> int | None:
    """None unless its rows can be read by number."""
    is_stream = any(kind.__name__ == "IterableDataset" for kind in type(dataset).__mro__)
    if is_stream or isinstance(dataset, (Mapping, str)) or not hasattr(dataset, "__getitem__"):
        return None
    return len(dataset) if hasattr(dataset, "__len__") else None


def spread(length: int, most: int) -> list[int]:
    """Evenly spaced, since rows are often sorted by label."""
    return [position * length // most for position in range(most)] if length > most else list(range(length))


def _fields(row: Any) -> Iterable[tuple[object, Any]]:
    if isinstance(row, Mapping):
        return row.items()
    return enumerate(row) if isinstance(row, tuple) else [("", row)]
