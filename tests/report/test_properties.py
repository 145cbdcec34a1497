"""One crash is one failure however it was logged, and no input makes the reader raise."""

import json
from dataclasses import replace
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.report.fuzz import WORDS, check
from triage.report import read_text

LOGS = Path(__file__).parent / "logs"
NAMES = ["cpython-3.8", "cpython-3.14", "group", "dataloader", "pool", "rich", "ipython", "pytest-long", "faulthandler"]
CRASHES = {name: (LOGS / f"{name}.log").read_text().splitlines() for name in NAMES}
PROCESS_PREFIXES = [
    "[rank{rank}]: ",
    "[default{rank}]:",
    "[default{rank}]:[rank{rank}]: ",
    "{rank}: ",
    "10.0.0.{rank}: ",
    "[1,{rank}]<stderr>:",
    "\x1b[36m(Worker pid=70{rank}, ip=10.0.0.1)\x1b[0m ",
    "(VllmWorker rank={rank} pid=70{rank}) ERROR 01-02 03:04:{second:02} [worker.py:51] ",
    "trainer-{rank}  | ",
    "[pod/job-{rank}/main] 2025-01-02T03:04:{second:02}.123456789Z ",
    "<shard {rank} @ 03:04:{second:02}> ",
]
OTHER_PREFIXES = [
    "",
    "> ",
    "2025-01-02T03:04:{second:02}.1234567Z ",
    "2025-01-02T03:04:{second:02}.5Z stderr F ",
    "test\tRun the job\t2025-01-02T03:04:{second:02}.1234567Z ",
    "Jan  2 03:04:{second:02} node python[81]: ",
    "E0102 03:04:{second:02}.000000 81 torch/run.py:9] ",
    "2025-01-02 03:04:{second:02},123 - job - ERROR - ",
    "{second}.5s {count} ",
]
quick = settings(phases=[Phase.generate], derandomize=True, deadline=None, database=None, max_examples=150)


def prefixed(lines, prefix, rank=0):
    return [prefix.format(rank=rank, second=count // 3 % 60, count=count) + line for count, line in enumerate(lines)]


def crash_in(text):
    report = read_text(text)
    assert not report.others
    return replace(report.failure, ranks=())


@quick
@given(
    name=st.sampled_from(NAMES),
    prefix=st.sampled_from(PROCESS_PREFIXES + OTHER_PREFIXES),
    ending=st.sampled_from(["\n", "\r\n", "\r\r\n", "\r"]),
    wrap=st.sampled_from([str, "\x1b[1;31m{}\x1b[0m".format, lambda line: json.dumps({"log": line + "\n"})]),
)
def test_prefixes_colours_and_line_endings_change_nothing(name, prefix, ending, wrap):
    logged = ending.join(map(wrap, prefixed(CRASHES[name], prefix)))
    assert crash_in(logged) == crash_in("\n".join(CRASHES[name]))


def interleaved(streams, random):
    turns = [rank for rank, lines in enumerate(streams) for _ in lines]
    random.shuffle(turns)
    remaining = list(map(iter, streams))
    return "\n".join(next(remaining[rank]) for rank in turns)


@quick
@given(st.sampled_from(NAMES), st.sampled_from(PROCESS_PREFIXES), st.integers(2, 4), st.randoms(use_true_random=True))
def test_interleaved_ranks_change_nothing(name, prefix, ranks, random):
    streams = [prefixed(CRASHES[name], prefix, rank) for rank in range(ranks)]
    assert crash_in(interleaved(streams, random)) == crash_in("\n".join(CRASHES[name]))


@quick
@given(st.integers(2, 4), st.randoms(use_true_random=True))
def test_ranks_interleaved_without_prefixes_keep_the_error_and_its_fingerprint(ranks, random):
    text = (LOGS / "plain.log").read_text()
    failure, alone = crash_in(interleaved([text.splitlines()] * ranks, random)), crash_in(text)
    assert (failure.type, failure.message, failure.fingerprint) == (alone.type, alone.message, alone.fingerprint)


@quick
@given(st.binary() | st.lists(st.sampled_from(WORDS), max_size=60).map(lambda words: "".join(words).encode()))
def test_no_bytes_make_the_reader_raise(data):
    check(data)
