"""A table that is read with another separator than its header has."""

import ast
from collections.abc import Iterator
from pathlib import Path

from triage.fix.repairs.data.paths import listing
from triage.fix.repairs.origins import source, strings
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site

_MARKS = (",", "\t", ";", "|")
_LONGEST_LINE = 100_000
_SYMPTOMS = (
    "KeyError|not in the dataset|doesn't exist|'DataFrame' object has no attribute|ParserError|Error tokenizing data|"
    "Length mismatch|Usecols do not match"
)


def separator(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(_SYMPTOMS):
        return
    loads = [site for site in scene.calls("datasets.load_dataset") if _is_csv(scene, site)]
    edits, marks = [], []
    for call in (*loads, *scene.calls("pandas.read_csv")):
        slot = call.slot("sep") or call.slot("delimiter")
        given = slot.value if slot else ","
        found = {_mark_of(file, str(given)) for file in _files(scene, call)}
        if given in _MARKS and len(found) == 1 and (mark := found.pop()) != given:
            edits += call.with_keyword(slot.name if slot else "sep", f'"{repr(mark)[1:-1]}"')
            marks.append(mark)
    for mark in marks[:1]:
        title, cause = "The file has another separator than it is read with", "So its columns are not told apart."
        yield Remedy("fix:separator", title, cause, f"Split it at `{mark!r}`", edits)


def _is_csv(scene: Scene, call: Site) -> bool:
    loader = call.argument("path", 0)
    return bool(loader and source(scene, loader).constant in ("csv", None) and call.slot("data_files"))


def _files(scene: Scene, call: Site) -> list[Path]:
    """Those that the call names. If its path is computed, those that the project or the command names."""
    root = scene.rehearsal.root
    tables = [root / path for path in listing(root) if path.endswith((".csv", ".tsv", ".txt"))]
    parts = (part for site in call.within(ast.expr) for part in source(scene, site).within(ast.Constant))
    named = {Path(part.constant).name for part in parts if isinstance(part.constant, str)}
    anywhere = {Path(text).name for text in (*strings(scene), *scene.rehearsal.workspace.command)}
    return [file for file in tables if file.name in named] or [file for file in tables if file.name in anywhere]


def _mark_of(file: Path, given: str) -> str:
    """The one that the first line has most of, where the given one does not split every line alike."""
    with file.open(errors="replace") as opened:
        lines = [line for _ in range(5) if (line := opened.readline(_LONGEST_LINE)).strip()]
    steady = [mark for mark in _MARKS if len({line.count(mark) for line in lines}) == 1 and mark in lines[0]]
    if not lines or given in steady or (given in lines[0] and not steady):
        return given
    return max(steady or [given, *_MARKS], key=lines[0].count)


FOR_FAILURE = (separator,)
