"""One file's text, positions in it, and edits that leave every other character as it was."""

import bisect
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from triage.rewrite import notebooks
from triage.rewrite.trees import Node, json_tree, yaml_tree

Kind = Literal["python", "notebook", "yaml", "json", "shell", "requirements"]
_SUFFIXES: dict[str, Kind] = {".py": "python", ".ipynb": "notebook", ".yaml": "yaml", ".yml": "yaml", ".json": "json"}
_SHELL = (".sh", ".bash", ".zsh", ".slurm", ".sbatch", ".pbs", ".job")
_LINE_END = re.compile(r"\r\n?|\n")
FIRST_ITEM = "first item"
_BOM = "\ufeff"


def kind_of(path: str) -> Kind | None:
    suffix = path[path.rfind(".") :]
    if suffix == ".txt" and path.rpartition("/")[2].startswith("requirements"):
        return "requirements"
    return "shell" if suffix in _SHELL else _SUFFIXES.get(suffix)


@dataclass(frozen=True)
class Edit:
    path: str
    start: int
    end: int
    text: str
    claim: object = None
    """Two different edits with the same claim are each right alone, but not together."""

    def clashes(self, other: "Edit") -> bool:
        if self.path != other.path or self == other:
            return False
        overlaps = self.start < other.end and other.start < self.end
        return overlaps or (self.claim is not None and self.claim == other.claim)


class Document:
    """Offsets count in `text`: a file without its byte order mark, or a notebook's code cells one after another."""

    def __init__(self, path: str, raw: str) -> None:
        """Raises ValueError for a notebook that is not one."""
        self.path, self.raw, self.kind = path, raw, kind_of(path)
        self._body = raw.removeprefix(_BOM)
        self.cells = notebooks.cells_of(self._body) if self.kind == "notebook" else []
        self.text = "".join(f"{cell.source}\n" for cell in self.cells) if self.kind == "notebook" else self._body

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(end.end() for end in _LINE_END.finditer(self.text))]

    @cached_property
    def tree(self) -> Node:
        """Raises ValueError."""
        return json_tree(self.text) if self.kind == "json" else yaml_tree(self.text)

    def line_at(self, offset: int) -> tuple[int, int]:
        """Where the line that holds an offset starts, and where the next one does."""
        after = bisect.bisect_right(self.line_starts, offset)
        return self.line_starts[after - 1], self.line_starts[after] if after < len(self.line_starts) else len(self.text)

    def indent_at(self, offset: int) -> str:
        line = self.text[slice(*self.line_at(offset))]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.line_at(offset)[0] : offset].strip()

    def place(self, offset: int) -> tuple[int | None, int]:
        """The cell, if it is a notebook, and the line. Both count from 1."""
        line = bisect.bisect_right(self.line_starts, offset)
        if not self.cells:
            return None, line
        cell = self.cells[bisect.bisect_right(self.cells, offset, key=lambda cell: cell.start) - 1]
        return cell.number, line - bisect.bisect_right(self.line_starts, cell.start) + 1

    def offset_of(self, cell: int | None, line: int) -> int | None:
        start = next((item.start for item in self.cells if item.number == cell), None) if self.cells else 0
        position = -1 if start is None else bisect.bisect_right(self.line_starts, start) + line - 2
        return self.line_starts[position] if 0 <= position < len(self.line_starts) else None

    def edit(self, start: int, end: int, text: str, claim: object = None) -> Edit:
        return Edit(self.path, start, end, text, claim)

    def without_lines(self, start: int, end: int, claim: object = None) -> Edit:
        """Remove something that has its lines to itself. A comment after it stays."""
        first, last = self.line_at(start)[0], self.line_at(end)[1]
        rest = self.text[end:last]
        if "#" in rest:
            return self.edit(start, end + rest.index("#"), "", claim)
        return self.edit(first, last, "", claim)

    def spliced(self, edits: Iterable[Edit]) -> str:
        """The whole file after edits that do not overlap."""
        ordered = in_order(edits)
        if self.kind == "notebook":
            parts = notebooks.raw_edits(self._body, self.cells, [(e.start, e.end, e.text) for e in ordered])
        else:
            newline = found[0] if (found := _LINE_END.search(self.text)) else "\n"
            parts = [(edit.start, edit.end, _LINE_END.sub(newline, edit.text)) for edit in ordered]
        return self.raw[: len(self.raw) - len(self._body)] + splice(self._body, parts)

    def written(self, value: object) -> str:
        """A value in a YAML or JSON file's syntax."""
        is_word = isinstance(value, str) and re.fullmatch(r"[A-Za-z_][\w./-]*", value)
        is_plain = is_word and str(value).lower() not in ("no", "yes", "on", "off", "true", "false", "null", "y", "n")
        text = str(value) if is_plain and self.kind == "yaml" else json.dumps(value)
        # YAML 1.1 reads `1e-06` as a string.
        return text.replace("e", ".0e") if isinstance(value, float) and "." not in text else text


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    """One file's edits as they stand in it. Items that are put into the same empty brackets get commas."""
    found: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        is_next = found and edit.claim == found[-1].claim == (FIRST_ITEM, edit.start)
        found.append(replace(edit, text=f", {edit.text}") if is_next else edit)
    return found


def splice(text: str, parts: Iterable[tuple[int, int, str]]) -> str:
    pieces, position = [], 0
    for start, end, new in parts:
        pieces += [text[position:start], new]
        position = max(position, end)
    return "".join([*pieces, text[position:]])
