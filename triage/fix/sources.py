"""The project's files as they were when they were first read, whatever has happened to them since."""

from collections import ChainMap
from collections.abc import Iterator, Mapping

from triage.check.files import Files, encoding_of
from triage.rewrite.diffs import unified


class Sources(Mapping[str, str]):
    def __init__(self, files: Files) -> None:
        self._files = files
        self._read: dict[str, tuple[str, str]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> str:
        if name not in self._read:
            text = self._files[name]
            self._read[name] = (text, encoding_of(name, self._files.encoded(name, text)))
        return self._read[name][0]

    def edited(self, texts: Mapping[str, str]) -> Mapping[str, str]:
        return ChainMap(dict(texts), self)  # type: ignore[arg-type]

    def contents(self, texts: Mapping[str, str]) -> dict[str, bytes]:
        """Each in its file's own encoding."""
        return {name: text.encode(self._read[name][1]) for name, text in texts.items() if self[name] is not None}

    def diff(self, texts: Mapping[str, str]) -> str:
        return "".join(unified(name, self[name], text) for name, text in sorted(texts.items()))
