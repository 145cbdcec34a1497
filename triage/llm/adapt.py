"""Fitting a verified fix to the reporter's own script."""

import ast
import builtins
import io
import re
import tokenize
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from triage.kb import edits
from triage.kb.schema import ScriptEdit
from triage.llm.model import Prompt
from triage.llm.scripts import EDIT_FORM, edits_in, scripts_in
from triage.report import Report
from triage.syntax import parsed

_MOST_EDITS = 4
_SLACK = 2
_PUNCTUATION = set("()[]{},.:=")
_RULES = f"""A fix was tested on another script. Make the same change to this one, with its own variable names.
Change nothing else and add no comments. Reply only with edits in this form:
{EDIT_FORM}"""
_EXAMPLE = (
    """<report>
rows = load("a.csv")
feed = DataLoader(rows, batch_size=8)
</report>

The fix: Drop the last batch
- loader = DataLoader(dataset)
+ loader = DataLoader(dataset, drop_last=True)""",
    """<<<<<<< SEARCH
feed = DataLoader(rows, batch_size=8)
=======
feed = DataLoader(rows, batch_size=8, drop_last=True)
>>>>>>> REPLACE""",
)


@dataclass(frozen=True)
class Task:
    title: str
    diff: str
    repro: str
    fixed: str
    """The repro with the fix."""
    script: str
    """The reporter's."""


def task_for(report: Report, title: str, repro: str, fix: Sequence[ScriptEdit]) -> Task | None:
    """None when the fix edits no code, or the report has no script that shares a name with the repro."""
    diff = edits.diff(repro, fix)

    def kinship(script: str) -> tuple[int, int]:
        return len(_words(script) & _words(diff)), len(_words(script) & _words(repro))

    script = max(scripts_in(report.text), key=kinship, default=None)
    if not fix or script is None or not any(kinship(script)):
        return None
    return Task(title, diff, repro, edits.apply(repro, fix), script)


def prompt(task: Task) -> Prompt:
    question = f"The fix: {task.title}\n{task.diff}"
    return Prompt(_RULES, task.script.rstrip("\n"), question, most_tokens=300, example=_EXAMPLE)


def read(reply: str, task: Task) -> str | None:
    """The diff, if it applies to the reporter's lines, parses, and makes the verified change and no other."""
    proposed = edits_in(reply)
    if not 0 < len(proposed) <= _MOST_EDITS:
        return None
    script = f"\n{task.script}"
    for edit in proposed:
        if script.count(f"\n{edit.before}") != 1:
            return None
        script = script.replace(f"\n{edit.before}", f"\n{edit.after}")
    if parsed(script) is None or not _same_change(task, script):
        return None
    return "\n".join(edits.diff(None, [edit]) for edit in proposed)


def _same_change(task: Task, adapted: str) -> bool:
    """Only variables may differ from the verified change, so no reply can bring in a call, a string or a comment."""
    (added, removed), (to_add, to_remove) = _change(task.script, adapted), _change(task.repro, task.fixed)
    theirs, ours = _variables(task.script), _variables(task.repro) | _variables(task.fixed)
    fixed_words = {token for token in to_add if token not in ours and not token.startswith("#")}
    # The reporter may give other values to what the fix takes out.
    replaceable = _tokens("\n".join(line[1:].strip() for line in task.diff.split("\n") if line.startswith("-")))
    conditions = (
        bool(added or removed),
        all(token in to_add or token in theirs for token in added),
        added.total() <= to_add.total() + _SLACK,
        removed.total() <= replaceable.total(),
        fixed_words <= set(_tokens(adapted)),
        {token for token in to_remove if token.isidentifier()} & set(_tokens(task.script)) - ours <= set(removed),
        _effects(adapted) - _effects(task.script) <= _effects(task.fixed),
        not (_used_unset(adapted) - _used_unset(task.script)) & (theirs | ours) - set(dir(builtins)),
    )
    return all(conditions)


def _change(before: str, after: str) -> tuple[Counter[str], Counter[str]]:
    old, new = _tokens(before), _tokens(after)
    return new - old, old - new


def _tokens(source: str) -> Counter[str]:
    """All but punctuation. A fragment gives those before the point where it stops making sense."""
    found: Counter[str] = Counter()
    try:
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.string.strip() and token.string not in _PUNCTUATION:
                found[token.string.replace("'", '"')] += 1
    except (tokenize.TokenError, SyntaxError):
        pass
    return found


def _nodes(source: str) -> list[ast.AST]:
    tree = parsed(source)
    return list(ast.walk(tree)) if tree else []


def _variables(source: str) -> set[str]:
    """Names that hold a value, as opposed to those that are imported or called."""
    nodes = _nodes(source)
    imported = {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}
    return {node.id for node in nodes if isinstance(node, ast.Name)} - imported - _calls(source) | _assigned(nodes)


def _assigned(nodes: list[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def _calls(source: str) -> set[str]:
    callees = [node.func for node in _nodes(source) if isinstance(node, ast.Call)]
    return {getattr(callee, "id", None) or getattr(callee, "attr", "?") for callee in callees}


def _effects(source: str) -> set[str]:
    """What is called, and which attributes are assigned to."""
    stored = (node for node in _nodes(source) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    return _calls(source) | {f"{node.attr} =" for node in stored}


def _used_unset(source: str) -> set[str]:
    """Names that are read before any line sets them: an edit that comes too early, or keeps the repro's names."""
    nodes = _nodes(source)
    # Parameters and a comprehension's variables are set by other means than the order of lines.
    targets = [part for node in nodes if isinstance(node, ast.comprehension) for part in ast.walk(node.target)]
    bound = _assigned(targets) | {node.arg for node in nodes if isinstance(node, ast.arg)}
    names = [node for node in nodes if isinstance(node, ast.Name) and node.id not in bound]
    earliest_last = sorted(names, key=lambda node: (node.lineno, isinstance(node.ctx, ast.Store)), reverse=True)
    return {name for name, use in {node.id: node.ctx for node in earliest_last}.items() if isinstance(use, ast.Load)}


def _words(source: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w{3,}", source)) - {"import", "from", "True", "False", "None", "print"}
