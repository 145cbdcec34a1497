"""Calling a function once a module has been imported."""

from __future__ import annotations

import sys
from _thread import get_ident
from importlib.machinery import ModuleSpec

from .journal import guarded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_waiting: dict[str, list[Callable[[Any], None]]] = {}
_searching: set[tuple[int, str]] = set()


def after_import(name: str, callback: Callable[[Any], object]) -> None:
    """Call `callback(module)` when the import of `name` has succeeded, or now if it has. Its faults are swallowed."""
    if sys.modules.get(name) is not None:
        guarded(callback)(sys.modules[name])
        return
    _waiting.setdefault(name, []).append(guarded(callback))
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _WatchedSpec(ModuleSpec):
    """importlib clears `_initializing` when a module has run. A wrapped loader would show in every traceback."""

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "_initializing" and not value:
            self.__class__ = ModuleSpec  # type: ignore[assignment]
            if self.name in sys.modules:
                for callback in _waiting.pop(self.name, ()):
                    callback(sys.modules[self.name])


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Libraries ask whether torch exists long before they import it, so being asked uses nothing up."""
        search = (get_ident(), name)
        if name not in _waiting or search in _searching:
            return None
        _searching.add(search)
        try:
            for finder in sys.meta_path:
                spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                if spec is not None:
                    if type(spec) is ModuleSpec:
                        spec.__class__ = _WatchedSpec
                    return spec
            return None
        finally:
            _searching.discard(search)


_FINDER = _Finder()
