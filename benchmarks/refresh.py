"""What a monthly refresh of the release index adds to git, and what it costs. It reads the package index.

For each package, the newest release that is over 30 days older than the index becomes a base, and the later ones an
increment to it. An increment hardly depends on the releases before the base's newest.
"""

import datetime
import math
import sys
import tempfile
import time
from pathlib import Path

import requests

from triage.packages import BY_NAME, INDEXED
from triage.releases import registry
from triage.releases.archives import open_archive, preferred
from triage.releases.draft import IndexDraft
from triage.releases.index import SHIPPED, fullest


def add(package: str, releases: list, folder: Path) -> Path:
    listed = registry.distributions(package, registry.configured_sources())
    draft = IndexDraft(fullest(package, [folder]), BY_NAME[package])
    with requests.Session() as session:
        for release in releases:
            files = listed[release.version]
            draft.add(
                registry.release_of(release.version, files), False, open_archive(preferred(files), session, math.inf)
            )
    return draft.save(folder, package, set())


def main(folder: Path) -> None:
    indexes = [fullest(package, [SHIPPED]) for package in INDEXED]
    cut = max(index.newest.date for index in indexes) - datetime.timedelta(days=30)
    added = replaced = 0
    for index in (index for index in indexes if index.package in (sys.argv[1:] or INDEXED)):
        releases = index.listed(index.everything)
        if later := [release for release in releases if release.date > cut]:
            add(index.package, [release for release in releases if release.date <= cut][-1:], folder)
            start = time.process_time()
            size = add(index.package, later, folder).stat().st_size
            spent = time.process_time() - start
            print(f"{index.package}: {len(later)} releases, {size / 1e3:.0f} kB, {spent:.1f} s of CPU")
            added, replaced = added + size, replaced + index.path.stat().st_size
    print(f"Since {cut}: {added / 1e6:.2f} MB of increments, where whole files would be {replaced / 1e6:.1f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
