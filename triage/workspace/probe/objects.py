"""Looking at the job's objects and frames without running their code or keeping them alive."""

from __future__ import annotations

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

_OPTIMIZED = 1
_NOT_OWN: tuple[str, ...] = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(__file__) + os.sep, "<frozen ")
_NOT_OWN += (os.environ.get("TRIAGE_PROBE_EXTRA") or "<frozen ",)
_BUILT_IN_DESCRIPTORS = ("getset_descriptor", "member_descriptor")


def lineage(value: object) -> set[str]:
    """The value's classes as `package.Name`. `isinstance` would read `__class__`, which may be a property."""
    return {f"{package_of(kind)}.{kind.__name__}" for kind in type(value).__mro__}


def package_of(kind: type) -> str:
    module = vars(kind).get("__module__", "builtins")
    return module.partition(".")[0] if type(module) is str else ""


def attributes(value: object) -> dict[str, Any]:
    """What the instance holds, a torch module's parameters, buffers and children included."""
    for kind in type(value).__mro__:
        descriptor = vars(kind).get("__dict__")
        if descriptor is not None:
            found = descriptor.__get__(value) if type(descriptor).__name__ in _BUILT_IN_DESCRIPTORS else None
            if type(found) is not dict:
                break
            held = [found.get(name) for name in ("_parameters", "_buffers", "_modules")]
            return {key: item for part in (found, *held) if issubclass(type(part), dict) for key, item in _items(part)}
    return {}


def _items(mapping: Any) -> list[tuple[Any, Any]]:
    return list(dict.items(mapping))


def submodules(module: object) -> Iterator[tuple[str, Any]]:
    """As `named_modules`, which a subclass may override."""
    seen, pending = set(), [("", module)]
    while pending:
        name, current = pending.pop()
        if current is not None and id(current) not in seen:
            seen.add(id(current))
            yield name, current
            children = object.__getattribute__(current, "__dict__").get("_modules")
            if issubclass(type(children), dict):
                pending += [(f"{name}.{key}".lstrip("."), child) for key, child in reversed(_items(children))]


def parameters(module: object) -> Iterator[tuple[str, Any, Any]]:
    """Each parameter once, with its name and the module that holds it."""
    seen = set()
    for name, owner in submodules(module):
        held = object.__getattribute__(owner, "__dict__").get("_parameters")
        for key, parameter in _items(held) if issubclass(type(held), dict) else ():
            if parameter is not None and id(parameter) not in seen:
                seen.add(id(parameter))
                yield f"{name}.{key}".lstrip("."), parameter, owner


def instances(module: str, name: str) -> list[Any]:
    """The live instances of a class, if its module has been imported. It walks the whole heap, so ask seldom."""
    base = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    kinds: list[type] = [base] if base else []
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    return [item for item in gc.get_referrers(*kinds) if issubclass(type(item), kinds[0])] if kinds else []


def variables(frame: FrameType) -> dict[str, Any]:
    """Before Python 3.13 a frame keeps the copy that `f_locals` makes, which would keep its tensors in memory."""
    snapshot = frame.f_locals
    if type(snapshot) is not dict and not frame.f_code.co_flags & _OPTIMIZED:
        return {}
    found = dict(snapshot)
    code = frame.f_code
    if type(snapshot) is dict and code.co_flags & _OPTIMIZED and sys.getrefcount(snapshot) <= 3 and not frame.f_trace:
        for name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            snapshot.pop(name, None)
    return found


def is_own(path: str) -> bool:
    return not (path.startswith(_NOT_OWN) or "site-packages" in path or "dist-packages" in path)


def stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def own_frame() -> FrameType | None:
    """The innermost running frame of the user's own code."""
    return next((frame for frame in stack() if is_own(frame.f_code.co_filename)), None)
