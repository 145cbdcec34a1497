"""Edits that make a script pass by making it do less. They are never tried."""

import ast
import re
from collections import Counter

from triage.rewrite.documents import kind_of
from triage.rewrite.project import Project

_SKIPPING = {"dropna", "filter", "select", "head", "sample", "take", "skip", "fillna", "nan_to_num"}
_LEAVING = {"exit", "quit", "_exit", "suppress"}
_WORK = {"train", "fit", "evaluate", "predict", "backward", "step", "save_model", "save_pretrained", "save", "generate"}
_SETTING = re.compile(r"(?<!\S)--\w|^\s*[\"']?\w+[\"']?\s*:", re.MULTILINE)


def betrayal(path: str, before: str, after: str) -> str | None:
    """What an edit to one file does that a repair may not, if anything."""
    if kind_of(path) not in ("python", "notebook"):
        return "deletes a setting" if len(_SETTING.findall(after)) < len(_SETTING.findall(before)) else None
    old, new = (_counts(path, text) for text in (before, after))
    if old is None or new is None:
        return None if old is None else "does not parse"
    added, removed = new - old, old - new
    if added["ExceptHandler"] or any(added[f"{name}()"] for name in _LEAVING):
        return "catches the error"
    if added["Continue"] or added["Break"] or any(added[f"{name}()"] for name in _SKIPPING):
        return "skips data"
    if removed["Assert"] or removed["Raise"] or any(removed[f"{name}()"] for name in _WORK):
        return "deletes a step"
    return "deletes a setting" if removed["keyword"] else None


def _counts(path: str, text: str) -> Counter[str] | None:
    module = Project({path: text}).module(path)
    if module is None:
        return None
    counts = Counter(type(node).__name__ for node in module.parents)
    counts["keyword"] += sum(len(node.keys) for node in module.nodes(ast.Dict))
    called = (getattr(call.func, "attr", getattr(call.func, "id", "")) for call in module.nodes(ast.Call))
    return counts + Counter(f"{name}()" for name in called)
