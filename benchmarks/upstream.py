"""How often the code that raised can be shown for the given reports, and at what cost. It reads the package index.

python -m benchmarks.upstream FILE...

The explainer is asked about every report, although a diagnosis asks it only about those that are left unexplained.
"""

import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from triage.explainers.case import Case
from triage.explainers.versions.upstream import explain
from triage.explainers.versions.upstream_site import raising_frame
from triage.releases import versions_of
from triage.report import read_paths
from triage.settings import Settings


def main(settings: Settings) -> None:
    tally, times = Counter(), []
    for path in map(Path, sys.argv[1:]):
        report = read_paths([path])
        case = Case(report, versions_of(report, settings.cache_dir), settings, load_matcher=None)
        if report.failure and (raising := raising_frame(case)):
            start = time.process_time()
            findings = list(explain(case))
            times.append(time.process_time() - start)
            tally.update(finding.id for finding in findings)
            print(path.name, findings[0].cause if findings else f"nothing for {raising[1].module}: {raising[1].code}")
    print(f"{len(sys.argv) - 1} reports, {len(times)} raised in a listed package: {dict(tally)}")
    print(f"CPU for each: median {statistics.median(times):.2f} s, most {max(times):.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Settings(cache_dir=folder))
