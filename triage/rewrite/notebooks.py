"""A notebook's code cells as Python and as shell, and edits to them as edits to its JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from triage.rewrite.trees import Node, json_tree
from triage.syntax import parsed

_MAGIC = re.compile(
    r"^(?P<indent>[ \t]*)(?:(?:[\w.]+[ \t]*=[ \t]*)?[!%]|\?|(?:pip|conda|cd|ls) (?![=(])|[\w.]+\?\??[ \t]*$)"
    r"(?P<command>(?:\\\r?\n|[^\n])*)",
    re.MULTILINE,
)
_PYTHON_CELL = re.compile(r"%%(?:time|timeit|capture|prun|px|(?:writefile|file) [^\n]*\.py)\b")
_SHELL_CELL = re.compile(r"%%(?:bash|sh|shell|script (?:ba)?sh|(?:writefile|file) [^\n]*\.sh)\b")
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)


@dataclass(frozen=True)
class Cell:
    number: int
    """Its place among all the notebook's cells, from 1."""
    start: int
    source: str


def cells_of(raw: str) -> list[Cell]:
    try:
        found, start = [], 0
        for number, cell in enumerate(json.loads(raw)["cells"], 1):
            if cell["cell_type"] == "code" and (source := "".join(cell["source"])):
                found.append(Cell(number, start, source))
                start += len(source) + 1
    except (ValueError, KeyError, TypeError):
        raise ValueError("not a notebook of format 4") from None
    return found


def as_python(source: str) -> str:
    """A cell with its magics masked, so that each character keeps its place."""
    if source.lstrip().startswith("%%") and not _PYTHON_CELL.match(source.lstrip()):
        return blank(source)
    if not _MAGIC.search(source) or parsed(source):
        return source
    return _MAGIC.sub(lambda magic: f"{magic['indent']}0{blank(magic[0][len(magic['indent']) + 1 :])}", source)


def as_shell(source: str) -> str:
    """A cell with all but its shell commands masked."""
    if _SHELL_CELL.match(source.lstrip()):
        return source
    pieces, position = [], 0
    for magic in _MAGIC.finditer(source):
        pieces += [blank(source[position : magic.start("command")]), magic["command"]]
        position = magic.end()
    return "".join([*pieces, blank(source[position:])])


def blank(text: str) -> str:
    return re.sub(r"[^\r\n]+", lambda line: " " * len(line[0]), text)


def raw_edits(raw: str, cells: Sequence[Cell], edits: Sequence[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
    listed = json_tree(raw).get("cells")
    assert listed
    found = []
    for cell in cells:
        size = len(cell.source)
        own = [(start - cell.start, end - cell.start, text) for start, end, text in edits]
        own = [(start, end, text) for start, end, text in own if 0 <= start <= size]
        source = listed.items[cell.number - 1].get("source")
        if not own or source is None:
            continue
        places = list(_places(raw, source))
        between = raw[source.start + 1 : source.items[0].start] if source.items else ""
        newline = "\\r\\n" if "\r\n" in cell.source else "\\n"
        newline += f'",{between}"' if source.items else ""
        reached = 0
        for start, end, text in own:
            if end > size and not text and start > reached:  # The last line goes, and so the break before it.
                start -= 2 if cell.source[:start].endswith("\r\n") else 1
            lines = (json.dumps(line, ensure_ascii=False)[1:-1] for line in re.split(r"\r?\n", text))
            found.append((places[start], places[min(end, size)], newline.join(lines)))
            reached = end
    return found


def _places(raw: str, source: Node) -> Iterator[int]:
    """Where each character of a cell stands in the JSON, and then where the last one ends."""
    strings = source.items or [source]
    for string in strings:
        yield from (character.start() for character in _CHARACTER.finditer(raw, string.start + 1, string.end - 1))
    yield strings[-1].end - 1
