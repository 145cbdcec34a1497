"""How well and how fast reports are matched: `python -m benchmarks.matching [FOLDER...]`.

A folder holds reports and a `labels.jsonl` with a `file` and a `cause` (an entry's id, or null) on each line. Lines
that are `open`, or whose cause is "unsure", are timed but not scored. With no folder, the entries' own examples
are used, which shows that the benchmark runs but says nothing about unseen reports.
"""

import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.processes import EXAMPLE, TRIAGE, measure_in_turn
from triage.explainers.entries.ranking import leaders, rank
from triage.explainers.entries.similarity import Thresholds, most_similar
from triage.kb.conditions import Facts, facts_of, gist
from triage.kb.evidence import weigh
from triage.kb.load import ENTRY_FILE, KnowledgeBase
from triage.pipeline import Pipeline
from triage.releases import versions_of
from triage.report import Report, read_text
from triage.settings import load_settings

GROWTH = 10
OTHER_THRESHOLDS = ((0.75, 0.93), (0.85, 0.95), (0.85, 0.85), (0.85, 0.9), (0.85, float("inf")))


@dataclass(frozen=True)
class Case:
    text: str
    cause: str | None
    scored: bool = True


def labelled(folders: list[Path]) -> Iterator[Case]:
    for folder in folders:
        for label in map(json.loads, (folder / "labels.jsonl").read_text().splitlines()):
            text = (folder / label["file"]).read_text(errors="replace")
            yield Case(text, label["cause"], scored=label["cause"] != "unsure" and not label.get("open"))


def examples(kb: KnowledgeBase) -> Iterator[Case]:
    for entry_id in kb.folders:
        yield from (Case(item.text, entry_id) for item in kb.entry(entry_id).examples if item.expect == "match")


def facts(report: Report, pipeline: Pipeline) -> Facts:
    versions = versions_of(report, pipeline.settings.cache_dir)
    return facts_of(report, {name: found.candidates for name, found in versions.items()})


def score(name: str, reports: list[tuple[Report, str | None]], answer: Callable[[Report], list[str]]) -> None:
    """Recall counts a lone right answer; precision, a right one among those shown."""
    shown = [(answer(report) if report.failure else [], cause) for report, cause in reports]
    recalled = [ids == [cause] for ids, cause in shown if cause]
    right = [cause in ids for ids, cause in shown if ids]
    print(f"{name:28} recall {sum(recalled):3}/{len(recalled)}   precision {sum(right):3}/{len(right)}")


def accuracy(reports: list[tuple[Report, str | None]], pipeline: Pipeline) -> None:
    def nearest(report: Report, threshold: float) -> list[str]:
        found = pipeline.matcher.dense.nearest(gist(report.failure), 1)
        return [entry_id for entry_id, similarity in found.items() if similarity >= threshold]

    def by_evidence(report: Report) -> list[str]:
        known = facts(report, pipeline)
        weighed = rank(weigh(pipeline.kb.entry(entry_id), known) for entry_id in pipeline.kb.folders)
        return [candidate.entry.id for candidate in leaders(weighed)]

    def as_shipped(report: Report) -> list[str]:
        return [match.id for match in pipeline.diagnose(report, "").matches if match.id in pipeline.kb.folders]

    def without_signs(report: Report, thresholds: Thresholds) -> list[str]:
        query = gist(report.failure)
        neighbors = pipeline.matcher.dense.neighbors(query)
        found = most_similar(query, neighbors, facts(report, pipeline), pipeline.kb, thresholds)
        return [found.entry.id] if found else []

    for threshold in (0.6, 0.8, 0.9):
        score(f"embeddings alone, from {threshold}", reports, lambda report, at=threshold: nearest(report, at))
    score("evidence alone", reports, by_evidence)
    score("both", reports, as_shipped)
    print("signs hidden, by the similarity needed with fitting frames and without:")
    for thresholds in (Thresholds(), *(Thresholds(*pair) for pair in OTHER_THRESHOLDS)):
        name = f"  {thresholds.with_frames} and {thresholds.alone}{' (shipped)' * (thresholds == Thresholds())}"
        score(name, reports, lambda report, at=thresholds: without_signs(report, at))


def warm_time(cases: list[Case], extra: Path | None) -> float:
    pipeline = Pipeline(load_settings(kb=extra))
    for _ in range(2):
        seconds = []
        for case in cases:
            started = time.perf_counter()
            pipeline.diagnose(read_text(case.text), "")
            seconds.append(time.perf_counter() - started)
    warm, slow = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"{len(pipeline.kb.folders):5} entries: warm {warm * 1000:.1f} ms, 95th percentile {slow * 1000:.0f} ms")
    return warm


def grow(kb: KnowledgeBase, root: Path) -> None:
    """Copies whose words are respelled, so that each is a different bug with patterns as intricate as the original."""
    for copy in range(1, GROWTH):
        for entry_id, folder in kb.folders.items():
            target = Path(shutil.copytree(folder, root / f"{entry_id}-{copy}"))
            text = (target / ENTRY_FILE).read_text()
            for sign in kb.entry(entry_id).signs:
                for pattern in (*sign.message, *sign.clue):
                    respelled = re.sub(
                        r"(?<![\\<\w:\[-])([A-Za-z]{2})([a-z]+)", rf"\g<1>{'bcdfghjklm'[copy]}\2", pattern
                    )
                    text = text.replace(f"'{pattern}'", f"'{respelled}'")
            (target / ENTRY_FILE).write_text(text)


def main() -> None:
    pipeline = Pipeline(load_settings())
    cases = list(labelled([Path(name) for name in sys.argv[1:]]) if sys.argv[1:] else examples(pipeline.kb))
    accuracy([(read_text(case.text), case.cause) for case in cases if case.scored], pipeline)
    with tempfile.TemporaryDirectory() as scratch:
        grow(pipeline.kb, Path(scratch))
        warm, grown_warm = warm_time(cases, None), warm_time(cases, Path(scratch))
        command = [*TRIAGE, "explain", "--no-verify", EXAMPLE]
        (cold, _), (grown_cold, _) = measure_in_turn(command, [*command, "--kb", scratch])
    print(f"cold {cold:.2f} s and {grown_cold:.2f} s")
    print(f"with {GROWTH} times the entries: warm {grown_warm / warm:.2f} times, cold {grown_cold / cold:.2f} times")


if __name__ == "__main__":
    main()
