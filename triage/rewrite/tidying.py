"""What the edits of one fix must settle together: the commas between removed items, and a moved value's comment."""

import ast
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from triage.rewrite.documents import Document, Edit
from triage.rewrite.modules import Module
from triage.rewrite.project import Project
from triage.rewrite.slots import without_item

_GAP = ", \t\r\n"
_ENDS_ITEM = re.compile(r",[ \t]*+(?:#[^'\"]*+)?$")


def tidied(project: Project, edits: Iterable[Edit]) -> list[Edit]:
    found = list(edits)
    for module in filter(None, map(project.module, dict.fromkeys(edit.path for edit in found if not edit.text))):
        for run in _runs(module.document, found):
            start, end = run[0].start, max(edit.end for edit in run)
            text = module.document.text[start:end]
            joined = without_item(module.document, end - len(text.lstrip(_GAP)), start + len(text.rstrip(_GAP)))
            found = [*(edit for edit in found if edit not in run), joined]
        for removal in [edit for edit in found if edit.path == module.path and not edit.text]:
            found = _with_comment(module, removal, found)
    return found


def _runs(document: Document, edits: list[Edit]) -> list[list[Edit]]:
    """Removals of neighbouring items, of which two took the same separator and so left another behind."""
    runs: list[list[Edit]] = []
    own = (edit for edit in edits if edit.path == document.path and not edit.text and edit.claim is None)
    for edit in sorted(own, key=lambda edit: edit.start):
        if runs and edit.start <= runs[-1][-1].end:
            runs[-1].append(edit)
        else:
            runs.append([edit])
    return [run for run in runs if any(a.end > b.start and document.text[b.start] in _GAP for a, b in pairwise(run))]


def _with_comment(module: Module, removal: Edit, edits: list[Edit]) -> list[Edit]:
    """If a removal leaves only a comment on its line, that follows the value to where another edit writes it."""
    document = module.document
    start, end = document.line_at(removal.start)[0], document.line_at(removal.end)[1]
    comment, item = document.text[removal.end : end].rstrip(), document.text[removal.start : removal.end].rstrip(_GAP)
    if not (item and comment.startswith("#") and document.starts_line(removal.start)):
        return edits
    value = item.rpartition("=" if "=" in item else ":")[2].strip()
    holds = re.compile(rf"(?:^|= ?){re.escape(value)}(?!\w)")
    landing = next((edit for edit in edits if edit.path == removal.path and holds.search(edit.text)), None)
    commented = _commented(module, landing, comment) if landing else []
    if not commented:
        return edits
    changes = {removal: document.edit(start, end, ""), landing: commented[0]}
    return [*(changes.get(edit, edit) for edit in edits), *commented[1:]]


def _commented(module: Module, edit: Edit, comment: str) -> list[Edit]:
    """Empty if there is no place where a comment is sure to hide no code, not even what another edit adds."""
    document = module.document
    if edit.text.endswith("\n"):
        return [replace(edit, text=f"{edit.text[:-1]}  {comment}\n")]
    if edit.text.startswith(",\n"):  # A new last keyword. Before the present last one it has a comma and a line.
        last = next((node for node in module.nodes(ast.keyword) if module.span(node)[1] == edit.start), None)
        if last and document.starts_line(module.span(last)[0]):
            line = document.line_at(module.span(last)[0])[0]
            return [document.edit(line, line, f"{edit.text[2:]},  {comment}\n")]
    rest = document.text[edit.end : document.line_at(edit.end)[1]].rstrip()
    end = edit.end + len(rest)
    strings = map(module.span, (*module.nodes(ast.Constant), *module.nodes(ast.JoinedStr)))
    if rest.endswith("\\") or any(first < end < last for first, last in strings):
        return []
    statements = (node for node in module.parents if isinstance(node, ast.stmt))
    is_free = _ENDS_ITEM.search(rest) or any(edit.end <= module.span(node)[1] <= end for node in statements)
    return [edit, document.edit(end, end, f"  {comment}")] if is_free else []
