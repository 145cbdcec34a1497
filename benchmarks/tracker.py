"""Tracker search: how often the first link is right, how often a link is wrong, and what a large index costs.

python -m benchmarks.tracker [--issues 100000] [--labelled FOLDER...] [--misses]
"""

import argparse
import gzip
import json
import multiprocessing
import re
import statistics
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from benchmarks.duplicates.record import CRASHES
from triage.embedding import embedder
from triage.pipeline import Pipeline
from triage.report import read_paths, read_text
from triage.settings import load_settings
from triage.tracker.related import IndexedIssue
from triage.tracker.search import TrackerSearch, shown
from triage.tracker.similarity import THRESHOLD, crash_of, text_of
from triage.tracker.store import About, path_of
from triage.tracker.update import updating

REPOSITORY = "example/tracker"
MOST_WRONG = 0.01
"""What the threshold may let through on the tuning set."""


@dataclass(frozen=True)
class Trial:
    bug: str
    ranked: list
    """Each proposed issue with its bug."""

    def links(self, threshold, duplicate):
        """Taking the bug's own reports out of the tracker makes the query a non-duplicate."""
        items = [item for item, bug in self.ranked if duplicate or bug != self.bug]
        bugs = {item.issue.number: bug for item, bug in self.ranked}
        return [(bugs[item.issue.number], item.same) for item in shown(items, threshold)]


def pasted(output, turn):
    """As people paste them: whole, behind a rank's prefix, or only the end."""
    lines = output.strip().split("\n")
    if turn % 4 == 1:
        return "\n".join(f"[rank0]: {line}" for line in lines)
    if turn % 4 == 3:
        starts = [number for number, line in enumerate(lines) if line.startswith('  File "')]
        return "\n".join(lines[starts[-2:][0] :] if starts else lines)
    return output


def recorded():
    """Each bug's failures, by program and then release."""
    bugs = defaultdict(lambda: ([], []))
    for turn, line in enumerate(gzip.decompress(CRASHES.read_bytes()).splitlines()):
        crash = json.loads(line)
        if failure := read_text(pasted(crash["output"], turn + turn // 2)).failure:
            bugs[crash["bug"]][crash["program"]].append((crash["release"], failure))
    return bugs


def rounds(bugs):
    """Three trackers, each with one report of every bug, queried from the other program on another release."""
    for turn in range(3):
        filed, asked = [], []
        for bug, programs in bugs.items():
            ours, theirs = programs[turn % 2], programs[1 - turn % 2]
            if turn < len(ours):
                release, failure = ours[turn]
                filed.append((bug, failure))
                later = [failure for other, failure in theirs[turn:] + theirs[:turn] if other != release]
                asked += [(bug, failure) for failure in later[:1]]
        yield filed, asked


def write_index(settings, issues):
    about = About(REPOSITORY, "https://github.com", settings.embedding_model)
    with updating(path_of(REPOSITORY, settings), about, rebuild=True) as update:
        for number, (crash, vector) in enumerate(issues, 1):
            update.add(IndexedIssue(number, "2025-01-01T00:00:00+00:00", f"Crash {number}", "open", crash), vector)
        update.publish()


def trials(filed, asked, settings, embed):
    write_index(settings, [(crash_of(failure), embed([text_of(failure)])[0]) for _, failure in filed])
    history = TrackerSearch(settings, embed)
    for bug, failure in asked:
        items = [(item, *filed[item.issue.number - 1]) for item in history.ranked(failure)[0]]
        yield Trial(bug, [(item, other) for item, other, theirs in items if theirs is not failure])


def wrongly_linked(found, threshold):
    return [trial for trial in found if trial.links(threshold, duplicate=False)]


def describe(name, duplicates, others, misses):
    firsts = [(trial, trial.links(THRESHOLD, duplicate=True)[:1]) for trial in duplicates]
    right = [links[0] for trial, links in firsts if links and links[0][0] == trial.bug]
    mistaken = sum(bool(links) for _, links in firsts) - len(right)
    wrong = wrongly_linked(others, THRESHOLD)
    wrong_same = sum(trial.links(THRESHOLD, duplicate=False)[0][1] for trial in wrong)
    print(f"{name}:")
    print(
        f"  duplicates      right first hit {share(len(right), duplicates)}, {sum(same for _, same in right)} as same"
    )
    print(f"                  wrong first hit {share(mistaken, duplicates)}")
    print(f"  non-duplicates  wrong links {share(len(wrong), others)}, {wrong_same} as same")
    if misses:
        for trial, links in firsts:
            if not links or links[0][0] != trial.bug:
                print("    missed", trial.bug, [(bug, item.score) for item, bug in trial.ranked[:2]])
        for trial in wrong:
            print("    linked", trial.bug, [(bug, item.score) for item, bug in trial.ranked[:3]])


def share(count, among):
    return f"{count}/{len(among)} = {count / max(len(among), 1):.3f}"


def accuracy(bugs, settings, embed, misses):
    found = [trial for filed, asked in rounds(bugs) for trial in trials(filed, asked, settings, embed)]
    tuning = [trial for trial in found if trial.bug.startswith("tuning/")]
    held_out = [trial for trial in found if trial.bug.startswith("held_out/")]
    steps = [step / 100 for step in range(50, 102)]
    derived = next(step for step in steps if len(wrongly_linked(tuning, step)) <= MOST_WRONG * len(tuning))
    print(f"{len(bugs)} bugs. Threshold {THRESHOLD}; the tuning set gives {derived}.")
    describe("Tuning set", tuning, tuning, misses)
    describe("Held-out set", held_out, held_out, misses)


def labelled(folders, settings, embed, misses):
    """Folders of reports with a labels.jsonl of `file` and `cause`. Each report is searched for among the rest."""
    reports = []
    for folder in folders:
        for label in map(json.loads, (folder / "labels.jsonl").read_text().splitlines()):
            failure = read_paths([folder / label["file"]]).failure
            if failure and label["cause"] != "unsure":
                reports.append((label["cause"] or f"{folder.name}/{label['file']}", failure))
    found = list(trials(reports, reports, settings, embed))
    causes = [cause for cause, _ in reports]
    describe("Labelled reports", [trial for trial in found if causes.count(trial.bug) > 1], found, misses)


def large_tracker(failures, count, embed):
    """The recorded crashes, multiplied with noise. A full scan takes as long whatever the vectors mean."""
    random = np.random.default_rng(0)
    seeds = [(crash_of(failure), embed([text_of(failure)])[0]) for failure in failures]
    for number in range(count):
        crash, vector = seeds[number % len(seeds)]
        noisy = vector + random.normal(0, 0.02, vector.shape)
        yield crash if number % 5 == 0 else replace(crash, fingerprint=f"{number:012x}"), noisy / np.linalg.norm(noisy)


def query_cost(settings, failures):
    """In a process of its own, with everything loaded that a diagnosis loads."""
    history = Pipeline(settings).history
    seconds = []
    for failure in failures:
        started = time.perf_counter()
        assert not history.related(failure)[1]
        seconds.append(time.perf_counter() - started)
    status = Path("/proc/self/status")
    peak = int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) << 10 if status.exists() else 0
    return seconds[0], sorted(seconds[1:]), max(peak, psutil.Process().memory_info().rss)


def scale(bugs, count, settings, embed):
    failures = [failure for programs in bugs.values() for runs in programs for _, failure in runs[:1]]
    write_index(settings, large_tracker(failures, count, embed))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        first, warm, peak = pool.apply(query_cost, (settings, failures[::2]))
    size = path_of(REPOSITORY, settings).stat().st_size
    print(f"{count:,} issues, {size / 1e6:.0f} MB on disk: first query {first * 1e3:.0f} ms, peak {peak / 1e6:.0f} MB")
    print(
        f"  warm query: median {statistics.median(warm) * 1e3:.1f} ms, p95 {warm[len(warm) * 95 // 100] * 1e3:.1f} ms"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--issues", type=int, default=100_000)
    parser.add_argument("--labelled", type=Path, nargs="+", default=[])
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = load_settings(cache_dir=scratch, trackers=[REPOSITORY])
        embed, bugs = embedder(settings), recorded()
        accuracy(bugs, settings, embed, arguments.misses)
        if arguments.labelled:
            labelled(arguments.labelled, settings, embed, arguments.misses)
        if arguments.issues:
            scale(bugs, arguments.issues, settings, embed)


if __name__ == "__main__":
    main()
