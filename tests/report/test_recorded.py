"""Logs that real programs printed. `python -m tests.report.record` makes them again."""

from pathlib import Path

import pytest

from tests.report.record import COMMANDS
from triage.report import read_paths

LOGS = Path(__file__).parent / "logs"
SPECIFIER = "Invalid specifier: 'any release that is newer than the one which the cluster has installed by default'"
SHAPES = "mat1 and mat2 shapes cannot be multiplied (1x3 and 4x2)"
LAYOUTS = [
    "ipython.log",
    "ipython-7.log",
    "notebook.ipynb",
    "rich.log",
    "typer.log",
    "pytest-long.log",
    "pytest-short.log",
]

# The failure's type and message, the types in its chain, and the function of its deepest frame.
EXPECTED = {
    **{
        f"cpython-3.{minor}.log": (
            "RuntimeError",
            "the config is not JSON\n  check its commas",
            ["JSONDecodeError"],
            "load_config",
        )
        for minor in range(7, 15)
    },
    **dict.fromkeys(["plain.log", *LAYOUTS], ("InvalidSpecifier", SPECIFIER, [], "__init__")),
    "group.log": ("ValueError", "shard 0 is empty\nwhile reading the corpus", ["KeyError", "ExceptionGroup"], "shard"),
    "syntax-error.log": ("SyntaxError", "invalid syntax. Perhaps you forgot a comma?", [], ""),
    "faulthandler.log": ("SIGSEGV", "Fatal Python error: Segmentation fault", [], "string_at"),
    "argparse.log": ("UsageError", "arguments.py: error: unrecognized arguments: --local-rank=0", [], None),
    "excepthook.log": ("ZeroDivisionError", "division by zero", [], "<module>"),
    "pool.log": ("KeyError", "'text'", ["KeyError", "_RemoteTraceback"], "tokenize"),
    "dataloader.log": (
        "RuntimeError",
        "stack expects each tensor to be equal size, but got [3] at entry 0 and [5] at entry 1",
        ["RuntimeError"],
        "collate_tensor_fn",
    ),
    "spawn.log": ("RuntimeError", SHAPES, ["ProcessRaisedException"], "forward"),
    "torchrun-one.log": ("RuntimeError", SHAPES, ["ChildFailedError"], "forward"),
    "torchrun-both.log": ("RuntimeError", SHAPES, ["ChildFailedError"], "forward"),
}


def failure_in(name):
    return read_paths([LOGS / name]).failure


@pytest.mark.parametrize("name", sorted(set(COMMANDS) - {"torchrun-killed.log"}))
def test_a_recorded_crash(name):
    report = read_paths([LOGS / name])
    failure = report.failure
    deepest = failure.frames[-1].function if failure.frames else None
    assert (failure.type, failure.message, [error.type for error in failure.chain], deepest) == EXPECTED[name]
    assert not report.others


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_frames_and_fingerprint_of_cpython(name):
    plain, failure = failure_in("plain.log"), failure_in(name)
    assert failure.fingerprint == plain.fingerprint
    assert (failure.own_frame.line, failure.own_frame.code) == (7, "return SpecifierSet(requirement)")
    assert [(frame.module, frame.function) for frame in failure.frames[-4:]] == [
        (frame.module, frame.function) for frame in plain.frames[-4:]
    ]


def test_ranks_are_those_that_raised_the_error():
    assert failure_in("torchrun-one.log").ranks == (1,)
    assert failure_in("torchrun-both.log").ranks == (0, 1)


def test_a_killed_rank_is_blamed_and_not_the_rank_that_lost_it():
    failure = failure_in("torchrun-killed.log")
    assert (failure.type, failure.ranks) == ("SIGKILL", (1,))
    assert "exitcode: -9" in failure.message
    assert "Root Cause" in failure.chain[-1].message


def test_a_workers_error_still_points_at_the_reporters_own_line():
    assert failure_in("dataloader.log").own_frame.code.startswith("for batch in DataLoader")
