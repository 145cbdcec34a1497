"""The reader's speed and memory: `python -m benchmarks.reader [MEGABYTES]` (1000 unless told)."""

import io
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from triage.report import read_stream, read_text

LOGS = Path(__file__).parent.parent / "tests" / "report" / "logs"
MEGABYTE = 1_000_000
# Each is repeated to fill the input, to show a pattern or a loop that is worse than linear.
AWKWARD = [
    *(" ", "a", "A", "1.", "a.", "/a", "`", '"', "[", "(", "<a ", "\\", "\n", "\x1b[", "-", "> ", "│ a\n", "[rank0]:"),
    *(
        'File "',
        'File "a.py", line 1, in f ',
        "Traceback (most recent call last):\n",
        "ValueError: ",
        "ValueError: a\n",
    ),
    *("torch 1.", "token ", "/home/a", "://a:", "--> 1 ", "Killed\n", "Fatal Python error: Aborted\n", '{"log": '),
]


class TrainingLog(io.RawIOBase):
    """Training output of any size with a crash in the middle, made as it is read."""

    def __init__(self, megabytes: int) -> None:
        self._blocks = self._make(megabytes)

    def read(self, size: int = -1) -> bytes:
        return next(self._blocks, b"")

    @staticmethod
    def _make(megabytes: int) -> Iterator[bytes]:
        steps = "".join(
            f" {step % 100}%|███       | {step}/90000 [12:03<48:11,  2.31it/s]\r"
            f"[rank{step % 8}]: 2025-01-02 03:04:05,678 INFO {{'loss': 0.{step}, 'grad_norm': 1.5, 'epoch': 0.25}}\n"
            for step in range(10_000)
        )
        block = steps.encode()[:MEGABYTE]
        for count in range(megabytes):
            yield block
            if count == megabytes // 2:
                yield b"\n" + (LOGS / "torchrun-one.log").read_bytes()


def seconds(function, *arguments) -> float:
    """Processor time, which other work on the machine disturbs less than it does the clock."""
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def read_log(megabytes: int) -> None:
    failure = read_stream(TrainingLog(megabytes), "log").failure
    if not failure or failure.type != "RuntimeError":
        sys.exit(f"the crash was missed: {failure}")


def import_seconds() -> float:
    code = "import time; start = time.process_time(); import triage.report; print(time.process_time() - start)"
    return float(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)


def main() -> None:
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 1000
    print(f"import: {statistics.median(import_seconds() for _ in range(5)) * 1000:.0f} ms (median of 5)")

    texts = [path.read_text() for path in sorted(LOGS.glob("*.log"))]
    times = [statistics.median(seconds(read_text, text) for _ in range(9)) * 1000 for text in texts]
    print(f"{len(texts)} recorded crashes: median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")

    for size in (megabytes // 10, megabytes):
        taken = seconds(read_log, size)
        print(f"{size} MB of training output: {taken:.1f} s, {size / taken:.0f} MB/s")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory: {peak / MEGABYTE:.0f} MB")

    small, large = ([seconds(read_text, unit * (size // len(unit))) for unit in AWKWARD] for size in (9_000, 90_000))
    growth, unit = max((after / before, unit) for before, after, unit in zip(small, large, AWKWARD, strict=True))
    print(f"{len(AWKWARD)} awkward inputs of 90 kB: slowest {max(large):.2f} s")
    print(f"ten times the input takes at most {growth:.0f} times as long ({unit!r})")


if __name__ == "__main__":
    main()
