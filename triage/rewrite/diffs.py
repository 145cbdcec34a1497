"""Edits as a diff of the lines that a person sees. For a notebook those are its cells' lines, not its JSON."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence

from triage.rewrite.documents import Document, Edit, in_order, splice
from triage.rewrite.project import Project


def lines_changed(project: Project, edits: Sequence[Edit]) -> str:
    """As a fix shows it: lines that start with `- `, `+ ` or two spaces. Each of several files is named."""
    paths = list(dict.fromkeys(edit.path for edit in edits))
    lines = []
    for document in filter(None, map(project.document, paths)):
        lines += [f"  # {document.path}"] if len(paths) > 1 else []
        runs: list[tuple[int, int, list[Edit]]] = []
        for edit in in_order(item for item in edits if item.path == document.path):
            start, end = document.line_at(edit.start)[0], document.line_at(max(edit.start, edit.end - 1))[1]
            first, last, earlier = runs.pop() if runs and start <= runs[-1][1] else (start, end, [])
            runs.append((first, max(last, end), [*earlier, edit]))
        for start, end, own in runs:
            old = document.text[start:end]
            lines += _hunk(old, splice(old, [(edit.start - start, edit.end - start, edit.text) for edit in own]))
    return "\n".join(lines)


def between(sources: Mapping[str, str], changed: Mapping[str, str]) -> str:
    """The same form, from whole texts."""
    lines = []
    for path, text in changed.items():
        lines += [f"  # {path}"] if len(changed) > 1 else []
        lines += _hunk(Document(path, sources[path]).text, Document(path, text).text)
    return "\n".join(lines)


def _hunk(before: str, after: str) -> Iterator[str]:
    """An added line is shown with its neighbour, so that it can be placed."""
    old, new = before.splitlines(), after.splitlines()
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        above = [f"  {line}" for line in old[max(start - 1, 0) : start] if line.strip()] if tag == "insert" else []
        if tag != "equal":
            yield from above
            yield from (f"- {line}" for line in old[start:end])
            yield from (f"+ {line}" for line in new[new_start:new_end])
        if tag == "insert" and not above:
            yield from (f"  {line}" for line in old[start : start + 1])


def unified(path: str, before: str, after: str) -> str:
    """A patch that `git apply` takes."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    lines = difflib.unified_diff(old, new, f"a/{path}", f"b/{path}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
