"""One source file across all of a package's releases, put together from the base file and its increments."""

import functools
from collections.abc import Callable, Iterator

from triage.releases import store
from triage.releases.increments import HexFacts, Increment


class SourceFile:
    """Every variant of one file. Its parts are unpacked on first use."""

    def __init__(self, path: str, record: Callable[[str], bytes] | None) -> None:
        """`record` reads the base file, and is None for a file that only increments have."""
        self.path = path
        self._record = record
        self._converted: dict[str, int] = {}
        self._changes: list[tuple[Increment, int, int]] = []
        variants = store.parse_variants(record("variants")) if record else []
        self.contents = [(variant.crc, variant.size) for variant in variants]
        self.variants = [variant.releases for variant in variants]
        self.releases = sum(self.variants)

    def extend(self, increment: Increment, first: int) -> None:
        """Add an increment whose first release has this position."""
        row = increment.row(self.path)
        if row is None:
            content, everything = self.content_in(1 << increment.baseline), (1 << len(increment.releases)) - 1
            row = [store.Variant(*content, everything)] if content else [], None
        if row[1] is not None:
            self._changes.append((increment, row[1], len(self.contents)))
        for crc, size, releases in row[0]:
            if (crc, size) not in self.contents:
                self.contents.append((crc, size))
                self.variants.append(0)
            self.variants[self.contents.index((crc, size))] |= releases << first
        self.releases = sum(self.variants)

    def content_in(self, release: int) -> tuple[int, int] | None:
        """The file's CRC and size in one release."""
        return next((item for item, among in zip(self.contents, self.variants, strict=True) if among & release), None)

    @functools.cached_property
    def layouts(self) -> list[str]:
        layouts = list(store.parse(self._record("layouts"))) if self._record else []
        for increment, change, _ in self._changes:
            increment.extend_layouts(layouts, change)
        return layouts

    @functools.cached_property
    def facts(self) -> HexFacts:
        """With each set of variants left in hexadecimal, since a query reads few of them."""
        facts = dict(store.parse(self._record("facts"))) if self._record else {}
        for increment, change, position in self._changes:
            increment.extend_facts(facts, change, position)
        return facts

    def about(self, symbol: str) -> list[tuple[list[str], int]]:
        """The words of each description of a symbol, with the releases in which it holds."""
        return [(text.split(), self._releases(variants)) for text, variants in self.facts.get(symbol, {}).items()]

    def _releases(self, variants: str) -> int:
        if variants not in self._converted:
            self._converted[variants] = sum(self.variants[position] for position in bits(int(variants, 16)))
        return self._converted[variants]


def bits(number: int) -> Iterator[int]:
    """The positions of a number's set bits."""
    while number:
        lowest = number & -number
        yield lowest.bit_length() - 1
        number ^= lowest
