"""Fixes that change the reporter's own line: a diff to read, and the rewrite that `triage fix` applies."""

import ast
import re
from typing import Any

from triage.answer import Fix
from triage.explainers.general.code import literal, parse
from triage.explainers.general.crash import Crash
from triage.quoting import quoted
from triage.report import Frame
from triage.rewrite import Insert, Keyword, Replace


def replaced(crash: Crash, title: str, old: str, new: str, cost: str = "") -> Fix:
    """`old` and `new` are expressions. Only the title is left if the reporter's line lacks `old`."""
    whole = rf"(?<![\w.]){re.escape(old)}" + (r"(?!\w|=[^=])" if re.search(r"\w$", old) else "")
    changed = re.sub(whole, lambda _: new, crash.code) if old else crash.code
    if not crash.frame or changed == crash.code:
        return Fix(title, cost=cost)
    where = _where(crash, crash.frame)
    if not where:  # A cell's number in a traceback is not its place in the notebook, so the line is the anchor.
        old, new = crash.code, changed
    usable = "$" not in old + new and parse(old) and parse(new)
    rewrites = (Replace(old=old, new=new, **where),) if usable else ()
    return Fix(title, diff=f"- {crash.code}\n+ {changed}", cost=cost, rewrites=rewrites)


def renamed(crash: Crash, old: str, new: str) -> Fix:
    """Another value for a string, wherever the reporter's code spells it out."""
    title = f"Use {quoted(new)}"
    for code in (crash.line, crash.source):
        for node in (node for node in code.all(ast.Constant) if literal(node) == old):
            before = code.text(node)
            after = before.replace(old, new) if old in before and not {*"'\"\\\n$"} & {*new} else ""
            if after and before in crash.code:
                return replaced(crash, title, before, after)
            if after and code.whole and crash.frame:
                line = code.parts[0][0].split("\n")[node.lineno - 1].strip()
                where = {**_where(crash, crash.frame), "line": node.lineno}
                diff = f"- {line}\n+ {line.replace(before, after)}"
                return Fix(title, diff=diff, rewrites=(Replace(old=before, new=after, **where),))
    return Fix(title)


def imported(crash: Crash, statement: str) -> Fix:
    where = _where(crash, crash.frame) if crash.frame else {}
    rewrites = (Insert(before="*", code="", imports=(statement,), **where),) if where else ()
    return Fix("Add the import", diff=f"+ {statement}", rewrites=rewrites)


def inserted(crash: Crash, title: str, code: str, *imports: str) -> Fix:
    """A statement before the reporter's line."""
    where = _where(crash, crash.frame) if crash.frame else {}
    rewrites = (Insert(before="*", code=code, imports=imports, **where),) if where and "$" not in code else ()
    kept = [f"  {crash.code}"] if crash.code else []
    return Fix(title, diff="\n".join([*(f"+ {line}" for line in (*imports, code)), *kept]), rewrites=rewrites)


def with_keyword(crash: Crash, title: str, function: str, name: str, value: str, cost: str = "") -> Fix:
    """`name=value` in the call to `function` on the reporter's line."""
    call = crash.line.call(function)
    if not call or not crash.frame:
        return Fix(title, cost=cost)
    before = crash.line.text(call)
    present = next((crash.line.text(keyword) for keyword in call.keywords if keyword.arg == name), "")
    opening = before[:-1].rstrip().rstrip(",")
    added = f"{opening}{', ' if call.args or call.keywords else ''}{name}={value})"
    after = before.replace(present, f"{name}={value}") if present else added
    diff = f"- {crash.code}\n+ {crash.code.replace(before, after)}"
    where = _where(crash, crash.frame)
    return Fix(
        title,
        diff=diff if before in crash.code else f"  {crash.code}\n+     {name}={value},",
        cost=cost,
        rewrites=(Keyword(call=f"*{function}", name=name, value=value, **where),) if where else (),
    )


def keyword_renamed(crash: Crash, old: str, new: str) -> Fix:
    title = f"Pass it as {quoted(new + '=')}"
    if not crash.frame or not crash.line.one(ast.keyword, lambda node: node.arg == old):
        return Fix(title)
    changed = re.sub(rf"(?<![\w.]){re.escape(old)}(?= ?=[^=])", new, crash.code)
    where = _where(crash, crash.frame)
    return Fix(
        title,
        diff=f"- {crash.code}\n+ {changed}" if changed != crash.code else "",
        rewrites=(Keyword(call="*", name=old, rename=new, **where),) if where else (),
    )


def _where(crash: Crash, frame: Frame) -> dict[str, Any]:
    """Nothing for a notebook's cell."""
    if not frame.line or not frame.path.endswith(".py") or "ipykernel_" in frame.path:
        return {}
    file = crash.workspace.file_of(frame) if crash.workspace else None
    if file and crash.workspace:
        return {"path": file.relative_to(crash.workspace.root.resolve()).as_posix(), "line": frame.line}
    return {"path": re.split(r"[\\/]", frame.path)[-1], "line": frame.line}
