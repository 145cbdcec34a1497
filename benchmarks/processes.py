"""Timing whole processes."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "pad-token.log"
TRIAGE = [sys.executable, "-m", "triage"]


def measure_in_turn(*commands: list[str | Path], runs: int = 5) -> list[tuple[float, float]]:
    """Each command's median seconds and peak resident MB. Taking turns spreads the machine's moods over them all."""
    # The first round writes bytecode and fills the disk cache.
    rounds = [[_once(command) for command in commands] for _ in range(runs + 1)][1:]
    samples = (zip(*results, strict=True) for results in zip(*rounds, strict=True))
    return [(statistics.median(seconds), max(megabytes)) for seconds, megabytes in samples]


def _once(command: list[str | Path]) -> tuple[float, float]:
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    process = subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024
