"""Applying a fix's edits to a repro, and showing the same edits as a diff."""

import ast
import difflib
from collections.abc import Iterator, Sequence

from triage.kb.schema import ScriptEdit


def apply(script: str, edits: Sequence[ScriptEdit]) -> str:
    """Raises ValueError for an edit that does not match exactly once or that reaches into `check()`."""
    check = _check_source(script)
    for number, edit in enumerate(edits):
        count = script.count(edit.before)
        if count != 1:
            raise ValueError(f"edits.{number}.before: matches {count} times, not once")
        script = script.replace(edit.before, edit.after)
        if check not in script:
            raise ValueError(f"edits.{number}: changes check()")
    return script


def diff(script: str | None, edits: Sequence[ScriptEdit]) -> str:
    """The whole lines that each edit touches. Without a script, the edits as they are written."""
    hunks = []
    for edit in edits:
        before = _lines_around(script, edit.before) if script else edit.before
        hunks.append("\n".join(_hunk(before, before.replace(edit.before, edit.after))))
        script = script and script.replace(edit.before, edit.after)
    return "\n".join(hunks)


def _check_source(script: str) -> str:
    try:
        statements = ast.parse(script).body
    except SyntaxError as error:
        raise ValueError(f"line {error.lineno}: {error.msg}") from None
    for node in statements:
        if isinstance(node, ast.FunctionDef) and node.name == "check":
            if not any(isinstance(inner, ast.Assert) for inner in ast.walk(node)):
                raise ValueError("check() asserts nothing")
            return ast.get_source_segment(script, node) or ""
    raise ValueError("defines no check()")


def _lines_around(script: str, part: str) -> str:
    start = script.index(part)
    end = script.find("\n", start + len(part) - 1)
    return script[script.rfind("\n", 0, start) + 1 : end + 1 if end >= 0 else None]


def _hunk(before: str, after: str) -> Iterator[str]:
    old, new = before.splitlines(), after.splitlines()
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            yield from (f"  {line}" for line in old[old_start:old_end] if line)
        else:
            yield from (f"- {line}" for line in old[old_start:old_end] if line)
            yield from (f"+ {line}" for line in new[new_start:new_end] if line)
