"""An installed package's source, read as if it were an index of one release."""

import functools
import re
from collections import defaultdict
from pathlib import Path

from triage.releases.symbols import facts_of
from triage.syntax import parse

# A module that makes names at run time can have any.
_DYNAMIC = re.compile(
    r"globals\(\)|locals\(\)|vars\(\)|sys\.modules|exec\(|__path__|meta_path|setattr\((?!self)|lazy_loader|  global ",
)
_LAZY = re.compile(r"_import_structure|_SUBMOD_ATTRS")
_ANY_NAME = {"__getattr__": ["def name"]}
_MOST_STARS = 3
_DEFINITION = re.compile(r"^[ \t]*(?:class|def) (\w+)|^(\w+)(?::[^=\n]+)? =", re.MULTILINE)


class InstalledFile:
    releases = 1

    def __init__(self, location: Path, path: str) -> None:
        self._location, self.path = location, path

    @functools.cached_property
    def facts(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        try:
            text = self._location.read_text("utf-8") if self.path.endswith(".py") else None
            is_lazy_table = text and _LAZY.search(text)
            if text is None or (not is_lazy_table and _DYNAMIC.search(text) and self.path.endswith("__init__.py")):
                return _ANY_NAME
            for symbol, description in sorted(facts_of(parse(text), text.split("\n"), self.path)):
                found[symbol].append(description)
        except (OSError, SyntaxError, ValueError):
            return _ANY_NAME
        is_open = _DYNAMIC.search(text) or "__getattr__" in found or len(found.get("*", ())) > _MOST_STARS
        return found | _ANY_NAME if is_open and not is_lazy_table else found

    def about(self, symbol: str) -> list[tuple[list[str], int]]:
        return [(description.split(), 1) for description in self.facts.get(symbol, ())]


class InstalledIndex:
    """The part of `PackageIndex` that `resolve` uses."""

    everything = 1

    def __init__(self, folder: Path, root: str) -> None:
        self._folder, self._root = folder, root
        self.file = functools.lru_cache(256)(self._file)

    def _file(self, path: str) -> InstalledFile | None:
        if not path.startswith((f"{self._root}/", f"{self._root}.")):
            return None
        location = self._folder / path
        if location.is_file():
            return InstalledFile(location, path)
        compiled = (
            item for item in location.parent.glob(f"{location.stem}.*") if item.suffix in (".so", ".pyd", ".pyc")
        )
        return InstalledFile(location, path) if location.suffix == ".pyi" and any(compiled) else None

    def paths_under(self, folder: str) -> list[str]:
        found = (self._folder / folder).rglob("*.py") if folder.partition("/")[0] == self._root else ()
        return [str(path.relative_to(self._folder)) for path in found]

    def homes(self, name: str) -> tuple[str, ...]:
        return tuple(self._homes.get(name, ()))

    @functools.cached_property
    def _homes(self) -> dict[str, dict[str, None]]:
        found: dict[str, dict[str, None]] = defaultdict(dict)
        # Only a lazy package needs every file searched. In any other, imports lead to each name.
        is_lazy = _LAZY.search((self._folder / self._root / "__init__.py").read_text("utf-8", "replace"))
        for path in self.paths_under(self._root) if is_lazy else ():
            for match in _DEFINITION.finditer((self._folder / path).read_text("utf-8", "replace")):
                found[match[1] or match[2]][path] = None
        return found
