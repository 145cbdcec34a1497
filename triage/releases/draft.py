"""Releases on their way into a package's index. Their files are parsed, never imported."""

import fnmatch
import gc
import importlib.util
import math
import re
from collections.abc import Iterator
from pathlib import Path

from triage.packages import INDEXED, Package
from triage.releases import increments, store
from triage.releases.archives import Archive, Member
from triage.releases.download import check_time
from triage.releases.increments import FileChange
from triage.releases.index import PackageIndex, SourceFile
from triage.releases.lines import layout_of
from triage.releases.registry import Release
from triage.releases.store import File, IndexedRelease, Variant
from triage.releases.symbols import Fact, facts_of
from triage.releases.yaml_keys import keys_of
from triage.syntax import parse

_DEFINING_KINDS = ("def", "class", "value")
_NEVER_IMPORTED = re.compile(r"/(?:tests|examples|benchmarks|docs)/")
_OF_AN_EXTRA = re.compile(r"\bextra\s*==")
# unsloth alone has hundreds of these in each release: one wheel's address for each pairing of CUDA and torch.
_SAYS_NOTHING = re.compile(r"""@|\bextra\s*==\s*["'](?:cu\d|rocm\d|intel|dev|test|doc|quality|lint|benchmark)""")


class IndexDraft:
    """Saved as a base file or, if there is a `parent`, as an increment to that."""

    def __init__(self, parent: PackageIndex | None = None, package: Package | None = None) -> None:
        self.parent = parent
        # A team's package need not say what its modules are called.
        self._roots = package.imports if package and package.name in INDEXED else ()
        self._unindexed = package.unindexed if package else ()
        self._configs = package.configs if package else ""
        self.releases: list[IndexedRelease] = []
        self.parsed = 0
        self._files: dict[str, File] = {}
        self._positions: dict[Member, int] = {}

    def add(self, release: Release, yanked: bool, archive: Archive, deadline: float = math.inf) -> None:
        """Everything that can fail comes before the first change, so a bad wheel leaves the draft as it was."""
        python, lines = archive.requirements()
        extras = tuple(line for line in lines if _OF_AN_EXTRA.search(line) and not _SAYS_NOTHING.search(line))
        requires = tuple(line for line in lines if not _OF_AN_EXTRA.search(line))
        members = [member for member in archive.members if self._matters(member.path)]
        unseen = [member for member in members if member not in self._positions]
        outlines = {}
        for member, content in archive.read([member for member in unseen if not self._in_parent(member)]):
            check_time(deadline)
            outlines[member] = _outline(member.path, content)
        self.parsed += len(outlines)
        for member in unseen:
            self._add_variant(member, *outlines.get(member, ("", set())))
        for member in members:
            variants, position = self._files[member.path].variants, self._positions[member]
            releases = variants[position].releases | 1 << len(self.releases)
            variants[position] = variants[position]._replace(releases=releases)
        self.releases.append(IndexedRelease(release.version, release.date, yanked, python, requires, extras))

    def save(self, folder: Path, package: str, yanked: set[str]) -> Path:
        """`yanked` names those of the parent's releases that are yanked now."""
        if self.parent is None:
            path = folder / f"{package}{store.SUFFIX}"
            store.write(path, self.releases, self._files, homes_of(self._files))
            return path
        path = folder / increments.name_of(package, self.parent.identity)
        baseline = self.parent.bit(self.parent.newest.version)
        changes = dict(self._changes(self.parent, baseline)) if self.releases else {}
        homes: dict[str, list[str]] = {}
        for name, change in changes.items():
            for symbol in {fact[0] for toggled in change.toggled for fact in toggled if _makes_a_home(*fact)}:
                homes.setdefault(symbol, []).append(name)
        yanked = yanked | {release.version for release in self.releases if release.yanked}
        increments.write(path, self.releases, baseline.bit_length() - 1, yanked, changes, homes)
        return path

    def _matters(self, path: str) -> bool:
        """A folder that the parent has is kept, or it would seem to have been removed."""
        if path.endswith(".yaml"):
            return fnmatch.fnmatchcase(path, self._configs)
        root = path.partition("/")[0].partition(".")[0]
        skipped = path.startswith(self._unindexed) or _NEVER_IMPORTED.search(f"/{path}")
        if (root in self._roots or not self._roots) and not skipped:
            return True
        return bool(self.parent and self.parent.file(path))

    def _in_parent(self, member: Member) -> bool:
        file = self.parent.file(member.path) if self.parent else None
        return bool(file and (member.crc, member.size) in file.contents)

    def _add_variant(self, member: Member, layout: str, facts: set[Fact]) -> None:
        file = self._files.setdefault(member.path, File())
        self._positions[member] = len(file.variants)
        for symbol, text in sorted(facts):
            known = file.facts.setdefault(symbol, {})
            known[text] = known.get(text, 0) | 1 << len(file.variants)
        file.variants.append(Variant(member.crc, member.size, 0))
        file.layouts.append(layout)

    def _changes(self, parent: PackageIndex, baseline: int) -> Iterator[tuple[str, FileChange]]:
        everything = (1 << len(self.releases)) - 1
        for path in sorted({*parent.paths(), *self._files}, key=store.kinship):
            old, new = parent.file(path), self._files.get(path, File())
            content = old.content_in(baseline) if old else None
            if new.variants != ([Variant(*content, everything)] if content else []):
                yield path, _change(old, new)


def homes_of(files: dict[str, File]) -> dict[str, list[str]]:
    homes: dict[str, list[str]] = {}
    for name, file in sorted(files.items()):
        for symbol, known in file.facts.items():
            if any(_makes_a_home(symbol, text) for text in known):
                homes.setdefault(symbol, []).append(name)
    return homes


def _makes_a_home(symbol: str, text: str) -> bool:
    return "." not in symbol.partition("[")[0] and not symbol.startswith("__") and text.startswith(_DEFINING_KINDS)


def _change(old: SourceFile | None, new: File) -> FileChange:
    fresh = [position for position, item in enumerate(new.variants) if not old or item[:2] not in old.contents]
    if not fresh:
        return FileChange(new.variants)
    before = increments.facts_at(old.facts, len(old.contents) - 1) if old else set()
    toggled = []
    for position in fresh:
        facts = {(name, text) for name, known in new.facts.items() for text in known if known[text] >> position & 1}
        toggled.append(sorted(facts ^ before))
        before = facts
    return FileChange(new.variants, old.layouts[-1] if old else "", [new.layouts[item] for item in fresh], toggled)


def _outline(path: str, content: bytes) -> tuple[str, set[Fact]]:
    """A file that this Python cannot parse has an empty layout, which means unknown."""
    if path.endswith(".yaml"):
        return "", {(key, "key") for key in keys_of(content)}
    # Syntax trees hold no cycles, and the collector's passes over them would double the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        text = importlib.util.decode_source(content)
        tree = parse(text)
        source = text.split("\n")
        return "" if path.endswith(".pyi") else layout_of(tree, source), facts_of(tree, source, path)
    except (SyntaxError, ValueError, RecursionError):
        return "", set()
    finally:
        if collecting:
            gc.enable()
