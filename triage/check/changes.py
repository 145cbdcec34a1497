"""Which release took a name away, or will bring it, in words."""

import functools
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from triage.check.libraries import Libraries
from triage.releases.history import History, history_of
from triage.releases.moves import moved_to


@dataclass(frozen=True)
class NameChange:
    package: str = ""
    removed_in: str = ""
    last_in: str = ""
    added_in: str = ""
    history: History | None = None
    among: int = 0
    """The checked release, or the newest if that one is not indexed."""
    is_unchecked: bool = False
    """It is up to a package that is not being checked."""

    @property
    def known(self) -> bool:
        return bool(self.last_in or self.added_in)

    def sentence(self, libraries: Libraries) -> str:
        have = f"You are checking against {libraries.versions.get(self.package, 'another release')}."
        if self.removed_in:
            return f"It was removed in {self.package} {self.removed_in}. {have}"
        if self.last_in:
            return f"It was last in {self.package} {self.last_in}. {have}"
        return f"It was added in {self.package} {self.added_in}. {have}" if self.added_in else ""

    @functools.cached_property
    def successor(self) -> str:
        """Where the index shows that it went."""
        return (self.history and self.among and moved_to(self.history, self.among)) or ""


@functools.lru_cache(4096)
def change_of(libraries: Libraries, name: str) -> NameChange:
    """For a name that the checked release lacks, spelled as `history` does."""
    history = history_of(name, libraries.cache_dir)
    if history is None:
        return NameChange()
    history = history.deciding({package: (version,) for package, version in libraries.versions.items()})
    index = history.index
    try:
        version = Version(libraries.versions.get(index.package, ""))
    except InvalidVersion:
        return NameChange(is_unchecked=bool(history.present))
    having, every = index.versions(history.present), index.versions(index.everything)
    earlier = [item for item in having if Version(item) < version]
    among = index.bit(str(version)) or index.bit(index.newest.version)
    if not earlier:
        return NameChange(index.package, added_in=having[0] if having else "", history=history, among=among)
    following = every[every.index(earlier[-1]) + 1 :]
    return NameChange(index.package, following[0] if following else "", earlier[-1], "", history, among)
