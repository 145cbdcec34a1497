"""The release index: its size, the cost of a query, and how true it is to the installed torch and transformers.

Tracebacks are drawn from the call sites in the installed packages' own bytecode, so the index plays no part in making
them. Their frames are independent; those of a real traceback share files, and so say less.
"""

import dis
import importlib
import importlib.metadata
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
import types
from collections import Counter
from dataclasses import replace
from pathlib import Path

from triage.packages import INDEXED
from triage.releases import versions_of
from triage.releases.api import api_of
from triage.releases.dating import date
from triage.releases.index import open_index
from triage.releases.resolve import resolve
from triage.report import Failure, Frame, Report

HOT_FILES = {
    "transformers": "trainer.py modeling_utils.py tokenization_utils_base.py generation/utils.py data/data_collator.py "
    "models/llama/modeling_llama.py models/auto/auto_factory.py",
    "torch": "nn/modules/module.py nn/functional.py _tensor.py serialization.py autograd/__init__.py "
    "utils/data/dataloader.py optim/optimizer.py",
}
MODULES = ("transformers", "transformers.utils", "huggingface_hub", "torch.nn", "torch.distributed", "torch")
TRACEBACKS = 200
NAMES_PER_MODULE = 300


def call_sites(package: str) -> list[Frame]:
    frames = []
    for name in HOT_FILES[package].split():
        path = Path(str(importlib.metadata.distribution(package).locate_file(f"{package}/{name}")))
        source = path.read_text(encoding="utf-8")
        lines, pending = source.split("\n"), [compile(source, str(path), "exec")]
        while pending:
            code = pending.pop()
            pending += [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
            steps = (step for step in dis.get_instructions(code) if step.opname.startswith(("CALL", "RAISE")))
            for line in sorted({step.positions.lineno for step in steps if step.positions.lineno}):
                quoted = lines[line - 1].strip()
                frames.append(Frame(str(path), line, code.co_name, package, f"{package}/{name}", quoted))
    return frames


def accuracy(package: str, sites: list[Frame], cache: Path) -> None:
    index, chance = open_index(package, cache), random.Random(0)
    installed = index.bit(importlib.metadata.version(package))
    if not installed:
        print(f"{package}: the installed release is not in the index")
        return
    for count in (1, 2, 5):
        tally = Counter()
        for _ in range(TRACEBACKS):
            frames = chance.sample(sites, count)
            fitting = date(frames, index)
            series = {tuple(version.split(".")[:2]) for version in index.versions(fitting)}
            tally.update(dated=bool(fitting), right=bool(fitting & installed), narrow=0 < len(series) <= 2)
            # As if somebody had added a few lines at the top of the first frame's file.
            shift = chance.randint(1, 9)
            edited = [replace(f, line=f.line + shift) if f.module == frames[0].module else f for f in frames]
            claimed = date(edited, index)
            tally.update(false=bool(claimed and not claimed & installed))
        print(
            f"{package}, {count} frames: dated {tally['dated']}/{TRACEBACKS}, right {tally['right']}, "
            f"within two minor series {tally['narrow']}; false claims on an edited copy {tally['false']}"
        )


def names(cache: Path) -> None:
    for name in MODULES:
        package = name.partition(".")[0].replace("_", "-")
        index, module = open_index(package, cache), importlib.import_module(name)
        installed = index.bit(importlib.metadata.version(package))
        public = sorted(item for item in getattr(module, "__all__", dir(module)) if item.isidentifier())
        public = [item for item in public if not item.startswith("_")]
        sample = random.Random(0).sample(public, min(len(public), NAMES_PER_MODULE))
        unknown = [item for item in sample if not resolve(index, f"{name}.{item}", installed)]
        print(f"{name}: the index has {len(sample) - len(unknown)}/{len(sample)} public names", *unknown[:5])


def time_queries(message: str, frames: list[Frame], cache: Path) -> list[float]:
    report = Report(Failure("Error", message, tuple(frames)))
    times = []
    for _ in range(6):
        start = time.process_time()
        api_of(report, versions_of(report, cache), cache)
        times.append((time.process_time() - start) * 1000)
    return times


def speed(frames: list[Frame]) -> None:
    cases = {
        "dating 16 frames": ("", frames),
        "a missing name": ("cannot import name 'top_k_top_p_filtering' from 'transformers'", []),
        "a keyword": ("TrainingArguments.__init__() got an unexpected keyword argument 'evaluation_strategy'", []),
        "a class that no package has": ("'Homemade' object has no attribute 'fit'", []),
        "an attribute of a model": ("'LlamaForCausalLM' object has no attribute 'enable_adapters'", []),
    }
    for title, (message, chosen) in cases.items():
        job = json.dumps([message, [vars(frame) for frame in chosen]])
        command = [sys.executable, "-m", "benchmarks.releases", job]
        runs = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(5)]
        first, again = (statistics.median(run[position] for run in runs) for position in (0, -1))
        print(f"{title}: {first:.0f} ms of CPU in a new process, {again:.1f} ms again")


def main(cache: Path) -> None:
    if len(sys.argv) > 1:
        message, frames = json.loads(sys.argv[1])
        print(json.dumps(time_queries(message, [Frame(**frame) for frame in frames], cache)))
        return
    indexes = [open_index(package, cache) for package in INDEXED]
    size = sum(path.stat().st_size for index in indexes for path in index.files)
    print(f"{sum(len(index.releases) for index in indexes)} releases of {len(indexes)} packages in {size / 1e6:.1f} MB")
    print(f"by package: {', '.join(f'{item.package} {item.path.stat().st_size / 1e6:.1f}' for item in indexes)}")
    sites = {package: call_sites(package) for package in HOT_FILES}
    speed([frame for frames in sites.values() for frame in random.Random(0).sample(frames, 8)])
    for package, frames in sites.items():
        accuracy(package, frames, cache)
    names(cache)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
