"""At a crash, evaluating the parts of each running statement, so that a repair knows what they were.

The probe itself calls none of the job's code. A rehearsal may, since it runs on a copy and the job has failed.
"""

from __future__ import annotations

import ast
import contextlib
import linecache
import os
import sys
import time
from typing import TYPE_CHECKING, Any

from . import layers, session
from .descriptions import described, is_pure

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType

_SECONDS = 3
_LIBRARY_FRAMES = 4
_MOST_NAMES = 3000
_PARTS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.JoinedStr, ast.List)
_HOMES = """transformers datasets peft trl accelerate torch.utils.data torch.nn torch.optim torch.optim.lr_scheduler
    torch.nn.utils sklearn.metrics sklearn.model_selection sklearn.utils.class_weight"""


def inspect(error: BaseException) -> None:
    """One record for each frame of the user's and for the innermost few, innermost first."""
    frames, deadline = list(_frames(error)), time.process_time() + _SECONDS
    is_own = sys.modules[f"{session.probe.__name__}.objects"].is_own
    if not any(is_own(frame.f_code.co_filename) for frame, _ in frames):
        return
    for depth, (frame, line) in enumerate(frames):
        path = frame.f_code.co_filename
        own = is_own(path)
        if own or depth < _LIBRARY_FRAMES:
            names = {**frame.f_globals, **frame.f_locals}
            values = _values("".join(linecache.getlines(path, frame.f_globals)), line, names, error, deadline)
            more = _scope(error, names) if own and not depth else {}
            more["signatures"] = _signatures(frame, names) if own else {}
            place = {"path": path if path.startswith("<") else os.path.abspath(path), "line": line}
            session.probe.write("inspected", error=type(error).__name__, own=own, values=values, **place, **more)
    layers.report(frame for frame, _ in frames)


def _frames(error: BaseException) -> Iterator[tuple[FrameType, int]]:
    chain = [error]
    while len(chain) < 3 and (cause := chain[-1].__cause__ or chain[-1].__context__):
        chain.append(cause)
    for item in reversed(chain):
        trace, found = item.__traceback__, []
        while trace:
            found.append((trace.tb_frame, trace.tb_lineno))
            trace = trace.tb_next
        yield from found[:-60:-1]


def _values(source: str, line: int, names: dict[str, Any], crash: BaseException, deadline: float) -> dict[str, Any]:
    """By the text of each expression."""
    found = {}
    for node in _parts(source, line):
        code = ast.get_source_segment(source, node)
        if code and code not in found and time.process_time() < deadline:
            try:
                found[code] = described(_value(node, names))
            except Exception:
                with contextlib.suppress(Exception):
                    found.update(_lacking(node, source, names, crash))
    return found


def _parts(source: str, line: int) -> list[Any]:
    """Of the innermost statement that has the line, without its body."""
    try:
        level: list[Any] = [ast.parse(source)]
    except (SyntaxError, ValueError):
        return []
    statement: ast.AST = level[0]
    for node in level:
        statement = node if isinstance(node, ast.stmt) else statement
        inner = (item for item in ast.iter_child_nodes(node) if isinstance(item, (ast.stmt, ast.ExceptHandler)))
        level += [item for item in inner if item.lineno <= line <= (item.end_lineno or 0)]
    own = (item for item in ast.iter_child_nodes(statement) if not isinstance(item, (ast.stmt, ast.ExceptHandler)))
    return [node for item in own for node in ast.walk(item) if isinstance(node, _PARTS)][:200]


def _value(node: ast.expr, names: dict[str, Any]) -> Any:
    """Raises if it can't be had without doing the job's work."""
    for call in (item for item in reversed(list(ast.walk(node))) if isinstance(item, ast.Call)):
        if not is_pure(_evaluated(call.func, names)):
            raise ValueError
    return _evaluated(node, names)


def _evaluated(node: ast.expr, names: dict[str, Any]) -> Any:
    if isinstance(getattr(node, "ctx", None), ast.Store):  # As in `total += loss`.
        node = ast.parse(ast.unparse(node), mode="eval").body
    return eval(compile(ast.Expression(node), "<rehearsal>", "eval"), names)


def _lacking(node: Any, source: str, names: dict[str, Any], crash: Any) -> dict[str, Any]:
    """For an attribute or an item that is absent: what the object has instead, and which of its parts have that."""
    wanted = node.attr if isinstance(node, ast.Attribute) else str(getattr(node.slice, "value", ""))
    is_kept = isinstance(crash, AttributeError) and getattr(crash, "name", None) == wanted and crash.obj is not None
    try:
        owner = _value(node.value, names)
    except Exception:
        if not is_kept:
            raise
        owner = crash.obj
    held = {name: getattr(owner, name, None) for name in ("config", "dataset", "metrics") if hasattr(owner, name)}
    parts = [name for name, part in held.items() if (wanted in part if type(part) is dict else hasattr(part, wanted))]
    public = [name for name in dir(owner) if name[:1] != "_"][:_MOST_NAMES]
    codes = (ast.get_source_segment(source, item) or "" for item in (node, node.value))
    return dict(zip(codes, ({"lacking": True, "instead": public, "parts": parts}, described(owner))))


def _signatures(frame: FrameType, names: dict[str, Any]) -> dict[str, list[str]]:
    """The parameters of the classes and functions that the frame's code names."""
    used = (name for name in frame.f_code.co_names if type(names.get(name)).__name__ in ("type", "ABCMeta", "function"))
    return {name: described(names[name]).get("parameters", []) for name in used}


def _scope(error: BaseException, names: dict[str, Any]) -> dict[str, Any]:
    """For a name that is not defined or can't be imported: those that exist, and the libraries that have it."""
    words = str(error).split("'")
    if isinstance(error, ImportError) and words[0].startswith("cannot import name"):
        return {"names": [name for name in dir(sys.modules.get(error.name or "")) if name[:1] != "_"]}
    if not isinstance(error, NameError) or len(words) < 3:
        return {}
    homes = [home for home in _HOMES.split() if home in sys.modules and words[1] in dir(sys.modules[home])]
    owners = {home: str(getattr(getattr(sys.modules[home], words[1]), "__module__", "")) for home in homes}
    homes = [home for home in homes if owners[home].startswith(home.partition(".")[0])]
    return {"names": [name for name in names if name[:1] != "_"][:_MOST_NAMES], "homes": homes}
