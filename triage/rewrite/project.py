"""A set of source files that refer to each other. Only the few that were used last are kept parsed."""

import os
import re
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from typing import TypeVar

from triage.rewrite.documents import Document, Kind, kind_of
from triage.rewrite.modules import Module

_KEPT = 8
_IMPORT = re.compile(r"\n[ \t\"]*+(?:from|import) [^\n]*")  # A literal start is searched far faster than `^`.
_T = TypeVar("_T")


class Project:
    def __init__(self, sources: Mapping[str, str], opened: Collection[str] = ()) -> None:
        """`sources` may hold more than it lists: an import or a config is looked for by its path."""
        self.sources = sources
        self.opened = sorted(opened)
        """The files that a run of it has read, which shows the config that a command line names."""
        self.unreadable: dict[str, str] = {}
        """Files that were asked for and do not parse, with the reason."""
        self._documents: OrderedDict[str, Document | None] = OrderedDict()
        self._modules: OrderedDict[str, Module | None] = OrderedDict()
        self._mentioned: dict[str, bool] = {}
        self._imports: dict[tuple[str, str], str | None] = {}

    def paths(self, *kinds: Kind) -> list[str]:
        return [path for path in self.sources if kind_of(path) in kinds]

    def document(self, path: str) -> Document | None:
        return self._kept(self._documents, path, lambda: Document(path, self.sources[path]))

    def module(self, path: str) -> Module | None:
        document = self.document(path) if kind_of(path) in ("python", "notebook") else None
        return self._kept(self._modules, path, lambda: Module(document)) if document else None

    def config(self, path: str) -> Document | None:
        """A YAML or JSON file that parses."""
        document = self.document(path) if kind_of(path) in ("yaml", "json") else None
        try:
            return document if document and document.tree else None
        except (ValueError, RecursionError) as error:
            self.unreadable[path] = str(error)
            return None

    def find(self, name: str, beside: str) -> str | None:
        """The file that a relative path in `beside` means. The working directory may be any folder above it."""
        paths = (os.path.normpath(os.path.join(folder, name)) for folder in _folders(beside))  # noqa: PTH118
        return next((path for path in paths if path in self.sources), None)

    def imported(self, name: str, beside: str, level: int = 0) -> str | None:
        """The project's own file for a dotted module."""
        key = (os.path.dirname(beside), "." * level + name)  # noqa: PTH120
        if key not in self._imports:
            stem = "../" * max(level - 1, 0) + (name.replace(".", "/") or ".")
            names = [f"{stem}/__init__.py", f"{stem}.py"]
            names += [] if level else [f"src/{name}" for name in names]
            self._imports[key] = next(filter(None, (self.find(name, beside) for name in names)), None)
        return self._imports[key]

    def importers(self, path: str) -> list[str]:
        """The files that may import this one."""
        folder, name = os.path.split(path)
        stem = os.path.basename(folder) if name == "__init__.py" else name.rpartition(".")[0]  # noqa: PTH119
        return self._importing.get(stem, [])

    def mentions(self, word: str) -> bool:
        """Whether any Python file or notebook has a word."""
        if word not in self._mentioned:
            self._mentioned[word] = any(word in self.text(path) for path in self.paths("python", "notebook"))
        return self._mentioned[word]

    def text(self, path: str) -> str:
        """Empty for a file that can't be read."""
        try:
            return self.sources[path]
        except ValueError:
            return ""

    @cached_property
    def _importing(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.paths("python", "notebook"):
            for word in set(re.findall(r"\w+", " ".join(_IMPORT.findall(f"\n{self.text(path)}")))):
                found[word].append(path)
        return found

    def _kept(self, kept: OrderedDict[str, _T | None], path: str, make: Callable[[], _T]) -> _T | None:
        if path not in kept:
            try:
                kept[path] = make() if path in self.sources else None
            except SyntaxError as error:
                kept[path], self.unreadable[path] = None, f"line {error.lineno or 1}: {error.msg}"
            except (ValueError, RecursionError) as error:
                kept[path], self.unreadable[path] = None, str(error)
            if len(kept) > _KEPT:
                kept.popitem(last=False)
        kept.move_to_end(path)
        return kept[path]


def _folders(path: str) -> Iterator[str]:
    while (parent := os.path.dirname(path)) != path:  # noqa: PTH120
        yield (path := parent)
