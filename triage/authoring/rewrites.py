"""Whether a fix's rewrites, applied to its repro, give the program that was verified."""

import ast
import difflib
from collections.abc import Iterator

from triage.kb import edits
from triage.kb.schema import Entry
from triage.rewrite import filled


def rewrite_problems(entry: Entry) -> Iterator[str]:
    for number, fix in enumerate(entry.fixes):
        for repro in entry.repros if fix.rewrites and fix.edits else ():
            if not fix.belongs_to(repro):
                continue
            from triage.rewrite.apply import apply

            script = entry.scripts[repro.script]
            values = entry.values | {name: slot.word for name, slot in repro.fill.items()}
            changed = apply({repro.script: script}, [filled(rewrite, values) for rewrite in fix.rewrites])
            verified, rewritten = _program(edits.apply(script, fix.edits)), _program(changed.get(repro.script, script))
            lines = [line for line in difflib.ndiff(verified, rewritten) if line[0] in "+-"]
            if lines:
                yield f"fixes.{number}.rewrites: in {repro.script} they differ from the edits: {'; '.join(lines[:4])}"


def _program(script: str) -> list[str]:
    """Its lines, in a form that ignores layout, the order of keywords, and where a top-level import stands."""
    tree = ast.parse(script)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            node.keywords.sort(key=lambda keyword: keyword.arg or "")
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    tree.body = [node for node in tree.body if node not in imports]
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    names = {
        f"import {getattr(node, 'module', '')}:{alias.name}"
        for node in imports
        for alias in node.names
        if (alias.asname or alias.name).partition(".")[0] in used
    }
    return [*sorted(names), *(line.strip() for line in ast.unparse(tree).splitlines())]
