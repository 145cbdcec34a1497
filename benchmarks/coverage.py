"""How many crashes triage explains, among crashes that were picked without regard to the error.

    python -m benchmarks.coverage sample CLONES SAMPLE [--seen OLDER_SAMPLE...]
    python -m benchmarks.coverage answer SAMPLE
    python -m benchmarks.coverage score SAMPLE

CLONES holds git repositories, bare or not, at any depth up to two. `answer` records the answers once, before anybody
reads the logs. A judge then writes SAMPLE/judged.tsv, with a file's name and one of OUTCOMES on each line.
"""

import argparse
import hashlib
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from triage.errors import TriageError
from triage.pipeline import Pipeline
from triage.report import read_paths
from triage.settings import load_settings

OUTCOMES = ("right", "wrong", "silent", "unknowable")
"""`silent` is no answer, or one that adds nothing, where an expert could tell the cause from the log."""
LOGS = re.compile(r"(?:(?:^|/)output\.log|\.out|\.err|\.ipynb)$")
# Independent of triage's reader, so that a crash that it overlooks still counts.
CRASH = re.compile(rb'Traceback \(most recent call last\)|"output_type": "error"|\*\*\* (?:JOB|STEP) |\.py: error: ')
LARGEST = 3_000_000
MOST_OPENED = 150


def git(repository: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", str(repository), *arguments], capture_output=True, check=False).stdout


def repositories(clones: Path) -> Iterator[tuple[str, Path]]:
    for folder in sorted(clones.iterdir()):
        found = (path for path in (folder, *folder.glob("*")) if (path / "HEAD").is_file() or (path / ".git").exists())
        if repository := next(found, None):
            yield folder.name, repository


def crashes(repository: Path) -> Iterator[tuple[str, bytes]]:
    """The last version of each log that was ever committed, in an order that is random but the same every time."""
    history = git(repository, "log", "--all", "--raw", "--no-abbrev", "--no-renames", "--format=", "--reverse")
    added = re.findall(r"(?m)^:\d+ \d+ \w+ (\w+) [AM]\t(.*)", history.decode(errors="replace"))
    blobs = {path: blob for blob, path in added}
    logs = [path for path in blobs if LOGS.search(path) and ".ipynb_checkpoints" not in path]
    for path in sorted(logs, key=lambda path: hashlib.sha256(path.encode()).digest())[:MOST_OPENED]:
        data = git(repository, "cat-file", "blob", blobs[path])
        if len(data) < LARGEST and CRASH.search(data):
            yield path, data


def sample(clones: Path, folder: Path, seen: list[Path], each: int) -> None:
    used = {line.split("\t")[1] for older in seen for line in (older / "sources.tsv").read_text().splitlines()}
    folder.mkdir(parents=True)
    sources: list[str] = []
    for name, repository in repositories(clones):
        for _, (path, data) in zip(range(0 if name in used else each), crashes(repository), strict=False):
            file = f"{len(sources):03}{'.ipynb' if path.endswith('.ipynb') else '.log'}"
            (folder / file).write_bytes(data)
            sources.append(f"{file}\t{name}\t{path}\n")
    (folder / "sources.tsv").write_text("".join(sources))
    print(f"{len(sources)} crashes")


def answers(folder: Path) -> Iterator[dict[str, object]]:
    pipeline = Pipeline(load_settings(verify=False, trackers=()))
    for line in (folder / "sources.tsv").read_text().splitlines():
        file = line.split("\t")[0]
        try:
            matches = pipeline.diagnose(read_paths([folder / file]), file).matches
        except TriageError:
            matches = ()
        said = [
            {"id": match.id, "title": match.title, "cause": match.cause, "fixes": [fix.title for fix in match.fixes]}
            for match in matches
        ]
        yield {"file": file, "matches": said}


def answer(folder: Path) -> None:
    if (folder / "answers.jsonl").exists():
        sys.exit("This sample has been answered. A second try would not measure coverage.")
    (folder / "answers.jsonl").write_text("".join(json.dumps(item) + "\n" for item in answers(folder)))


def score(folder: Path) -> None:
    answered = {item["file"]: item["matches"] for item in map(json.loads, (folder / "answers.jsonl").open())}
    judged = dict(line.split("\t")[:2] for line in (folder / "judged.tsv").read_text().splitlines())
    if judged.keys() != answered.keys() or not {*judged.values()} <= {*OUTCOMES}:
        sys.exit(f"judged.tsv needs one line for each file, with one of {', '.join(OUTCOMES)}")
    counts = Counter(judged.values())
    given = sum(bool(matches) for matches in answered.values())
    print("  ".join(f"{outcome} {counts[outcome]}" for outcome in OUTCOMES))
    print(f"explained {counts['right']}/{len(judged) - counts['unknowable']} knowable, of {len(judged)} crashes")
    print(f"of {given} answers given, {counts['right']} are right and {counts['wrong']} wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    sampling = commands.add_parser("sample")
    sampling.add_argument("clones", type=Path)
    sampling.add_argument("--seen", type=Path, nargs="*", default=[], help="leave out these samples' repositories")
    sampling.add_argument("--each", type=int, default=2, help="the most crashes from one repository")
    for command in (sampling, commands.add_parser("answer"), commands.add_parser("score")):
        command.add_argument("sample", type=Path)
    arguments = parser.parse_args()
    if arguments.command == "sample":
        sample(arguments.clones, arguments.sample, arguments.seen, arguments.each)
    else:
        {"answer": answer, "score": score}[arguments.command](arguments.sample)


if __name__ == "__main__":
    main()
