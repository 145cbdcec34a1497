"""How much `triage check` finds and fixes, whether it is ever wrong, and how long it takes beside `ty`.

python -m benchmarks.check sample CORPUS CLONE...     up to ten training scripts and notebooks of each repository
python -m benchmarks.check judge CORPUS PYTHON        against the libraries that are installed for PYTHON
python -m benchmarks.check examples CLONE PACKAGE TAG...    a library's own examples against each release
python -m benchmarks.check speed CORPUS PYTHON TY
"""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from pathlib import Path

from triage.check import check
from triage.releases.index import open_index
from triage.settings import load_settings

STACK = ("transformers", "trl", "peft", "accelerate", "datasets", "huggingface-hub", "torch")


def git(clone, *arguments):
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=True).stdout


def sample(corpus, *clones):
    """In the order of their paths' hashes: files that import the stack and train, whatever else is in them."""
    for clone in clones:
        paths = git(clone, "ls-tree", "-rz", "--name-only", "HEAD").decode().split("\0")
        taken = 0
        for path in sorted(paths, key=lambda path: hashlib.sha256(path.encode()).hexdigest()):
            is_vendored = re.search(r"(^|/)(tests?|src/peft|transformers)/", path)
            if taken == 10 or is_vendored or not path.endswith((".py", ".ipynb")):
                continue
            text = git(clone, "show", f"HEAD:{path}")
            if re.search(rb"(from|import) (transformers|trl|peft)\b", text) and re.search(
                rb"Trainer\(|\.backward\(", text
            ):
                target = Path(corpus, Path(clone).name, str(taken), Path(path).name)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(text)
                taken += 1


def judge(corpus, python):
    with tempfile.TemporaryDirectory() as scratch:
        stages = [Path(scratch, name) for name in ("before", "fix", "review")]
        for stage in stages:
            shutil.copytree(corpus, stage)
        checked = check(root=stages[0], python=Path(python))
        for stage in stages[1:]:
            check(root=stage, python=Path(python)).fix(review=stage.name == "review").write()
        again = check(root=stages[2], python=Path(python)).fix(review=True).changed
        command = [python, Path(__file__).with_name("check_judge.py"), *(stage.name for stage in stages)]
        lines = subprocess.run(command, cwd=scratch, capture_output=True, check=True).stdout.splitlines()
    faults = {stage.name: Counter() for stage in stages}
    for fault in map(json.loads, lines):
        stage, _, path = fault["path"].partition("/")
        faults[stage][path, fault["name"]] += 1
    before = faults["before"]
    found = Counter((problem.location.path, problem.name) for problem in checked.problems)
    errors = Counter(
        (problem.location.path, problem.name) for problem in checked.problems if problem.severity == "error"
    )
    total = before.total()
    print(f"{len(checked.files)} files, {len({path for path, _ in before})} with a fault, {total} faults")
    print(f"found {(before & found).total()}, as errors {(before & errors).total()}; {errors.total()} errors in all")
    for stage in ("fix", "review"):
        print(
            f"{stage}: removed {(before - faults[stage]).total()}, new or uncovered {(faults[stage] - before).total()}"
        )
    print(f"a second run changes {len(again)} files")
    for label, rest in (
        ("missed", before - found),
        ("error to read", errors - before),
        ("new or uncovered", faults["review"] - before),
    ):
        for (path, name), count in rest.items():
            print(f"  {label}: {path} {name} x{count}")
    print("left by --fix:", dict(Counter(name for _, name in faults["fix"].elements()).most_common()))


def examples(clone, package, *tags):
    """With each other library at its newest release of that day."""
    cache_dir = load_settings().cache_dir
    releases = {name: [item for item in open_index(name, cache_dir).releases if item.date] for name in STACK}
    for tag in tags:
        day = next(item.date for item in releases[package] if f"v{item.version}" == tag)
        allowed = {name: [item.version for item in items if item.date <= day] for name, items in releases.items()}
        newest = {name: max(found, key=lambda v: [*map(int, re.findall(r"\d+", v))]) for name, found in allowed.items()}
        with tempfile.TemporaryDirectory() as scratch:
            with tarfile.open(fileobj=io.BytesIO(git(clone, "archive", tag, "examples"))) as archive:
                archive.extractall(scratch, filter="data")
            for label, versions in (("alone", {}), ("with that day's others", newest)):
                targets = [f"{name}=={version}" for name, version in (versions | {package: tag[1:]}).items()]
                checked = check(root=Path(scratch), targets=targets)
                errors = [problem for problem in checked.problems if problem.severity == "error"]
                print(f"{package} {tag} {label}: {len(checked.files)} files, {len(errors)} errors")
                for problem in errors:
                    print(
                        " ", problem.location.path, problem.location.line, problem.finding.title, problem.finding.cause
                    )


def cost(command, folder):
    """The least of three runs: seconds on the clock, CPU seconds, and the peak in megabytes."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        usage = os.wait4(process.pid, 0)[2]
        runs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return "{:.2f} s, {:.2f} s of CPU, {:.0f} MB".format(*map(min, zip(*runs, strict=True)))


def speed(corpus, python, ty):
    ours = [sys.executable, "-m", "triage", "check", "--python", python, "--output-format", "concise"]
    print("ty:", cost([ty, "check", "--python", python, "--output-format", "concise"], corpus))
    print("triage:", cost(ours, corpus))
    with tempfile.TemporaryDirectory() as scratch:
        for copy in range(10):
            shutil.copytree(corpus, Path(scratch, str(copy)))
        print("triage, ten times the files:", cost(ours, scratch))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (sample, judge, examples, speed)}
    if sys.argv[1:2] and sys.argv[1] in jobs:
        jobs[sys.argv[1]](*sys.argv[2:])
    else:
        sys.exit(__doc__)
