"""Finds the few lines worth a closer look. Searching the whole text for words is far faster than a pattern per line."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import accumulate


class Finder:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        lowered = [text.lower() for text in texts]
        self._joined = "\n".join(lowered)
        self._ends = list(accumulate(len(text) + 1 for text in lowered))

    def has(self, words: Iterable[str]) -> bool:
        return any(word in self._joined for word in words)

    def numbers(self, words: Iterable[str]) -> list[int]:
        """The numbers, in order, of the lines that hold any of these lower-case words in any case."""
        found = set()
        for word in words:
            at = self._joined.find(word)
            while at >= 0:
                number = bisect(self._ends, at)
                found.add(number)
                at = self._joined.find(word, self._ends[number])
        return sorted(found)

    def text(self, words: Iterable[str]) -> str:
        return "\n".join(self._texts[number] for number in self.numbers(words))
