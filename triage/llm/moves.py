"""Advice to move to a release claims that there is one, whether or not the model lists that claim."""

import re
from collections.abc import Iterator

from packaging.version import Version

from triage.explainers.case import Case
from triage.llm.claims import CheckedClaim
from triage.packages import named
from triage.releases.source import Library

_MOVE = re.compile(r"(?i)\b(?:upgrade|update|downgrade|pin) `?([\w-]{1,40})`? to (?:version )?`?(\d{1,4})\.(\d{1,4})\b")


def invented_releases(advice: str, case: Case) -> Iterator[CheckedClaim]:
    """A release beyond either end of the index may exist, so nothing is said of it."""
    for name, major, minor in _MOVE.findall(advice):
        package = named(name, case.settings.packages)
        if index := package and Library(case.settings).index(package.name):
            known = {Version(version).release[:2] for version in index.versions(index.everything)}
            if (wanted := (int(major), int(minor))) not in known and min(known) < wanted < max(known):
                yield CheckedClaim(
                    f"{index.package} {major}.{minor} exists", "refuted", "No such release was published."
                )
