"""A package's index while wheels are being added to it. Wheels are parsed, never imported."""

import ast
import email.parser
import importlib.util
import re
import warnings
import zipfile
from pathlib import Path

from triage.releases import store
from triage.releases.lines import layout_of
from triage.releases.registry import Release
from triage.releases.store import File, IndexedRelease, Variant
from triage.releases.symbols import Fact, facts_of

_SOURCE_FILE = re.compile(r"(?:\w+/)*\w+\.pyi?")
_DEFINING_KINDS = ("def", "class", "value")


class IndexDraft:
    def __init__(self, base: Path | None = None) -> None:
        self.releases, self._files = store.read(base) if base else ([], {})
        self.parsed = 0

    def add(self, release: Release, yanked: bool, wheel: zipfile.ZipFile) -> None:
        """Everything that can fail comes before the first change, so a bad wheel leaves the draft as it was."""
        indexed = IndexedRelease(release.version, release.date, yanked, *_requirements(wheel))
        members = [member for member in wheel.infolist() if _SOURCE_FILE.fullmatch(member.filename)]
        new = [member for member in members if self._position(member) is None]
        outlines = [_outline(member.filename, wheel.read(member)) for member in new]
        for member, (layout, facts) in zip(new, outlines, strict=True):
            self._add_variant(member, layout, facts)
        for member in members:
            variants, position = self._files[member.filename].variants, self._position(member) or 0
            releases = variants[position].releases | 1 << len(self.releases)
            variants[position] = variants[position]._replace(releases=releases)
        self.releases.append(indexed)

    def save(self, path: Path) -> None:
        homes: dict[str, list[str]] = {}
        for name, file in sorted(self._files.items()):
            for symbol, known in file.facts.items():
                is_top_level = "." not in symbol.partition("[")[0] and not symbol.startswith("__")
                if is_top_level and any(text.startswith(_DEFINING_KINDS) for text in known):
                    homes.setdefault(symbol, []).append(name)
        store.write(path, self.releases, self._files, homes)

    def _position(self, member: zipfile.ZipInfo) -> int | None:
        """The zip's directory identifies a content without decompressing it."""
        file = self._files.get(member.filename)
        for position, variant in reversed(list(enumerate(file.variants if file else ()))):
            if (variant.crc, variant.size) == (member.CRC, member.file_size):
                return position
        return None

    def _add_variant(self, member: zipfile.ZipInfo, layout: str, facts: set[Fact]) -> None:
        file = self._files.setdefault(member.filename, File())
        for symbol, text in sorted(facts):
            known = file.facts.setdefault(symbol, {})
            known[text] = known.get(text, 0) | 1 << len(file.variants)
        file.variants.append(Variant(member.CRC, member.file_size, 0))
        file.layouts.append(layout)
        self.parsed += 1


def _outline(path: str, content: bytes) -> tuple[str, set[Fact]]:
    """A file that this Python cannot parse has an empty layout, which means unknown."""
    try:
        text = importlib.util.decode_source(content)
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        source = text.split("\n")
        layout = "" if path.endswith(".pyi") else layout_of(tree, source)
        return layout, facts_of(tree, source, is_package=Path(path).stem == "__init__")
    except (SyntaxError, ValueError, RecursionError):
        return "", set()


def _requirements(wheel: zipfile.ZipFile) -> tuple[str, tuple[str, ...]]:
    names = [name for name in wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)]
    if not names:
        raise zipfile.BadZipFile("it has no METADATA")
    metadata = email.parser.HeaderParser().parsestr(wheel.read(names[0]).decode(errors="replace"))
    requires = (line for line in metadata.get_all("Requires-Dist", []) if not re.search(r"\bextra\s*==", line))
    return metadata.get("Requires-Python", ""), tuple(requires)
