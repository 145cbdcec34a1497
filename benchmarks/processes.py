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


def measure(command: list[str | Path], runs: int = 5) -> tuple[float, float]:
    """Median seconds and peak resident MB, after one run that writes bytecode and fills the disk cache."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    seconds, megabytes = [], []
    for _ in range(runs + 1):
        started = time.perf_counter()
        process = subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - started)
        megabytes.append(usage.ru_maxrss / 1024)
        if status:
            sys.exit(f"failed: {' '.join(map(str, command))}")
    return statistics.median(seconds[1:]), max(megabytes[1:])
