"""A listed GPU that does not work. Scripts that look at their variables stand in for torch."""

import os

import pytest

from tests.support import SCRIPT, repro, run_entry, write_entry
from triage.verify import selftest
from triage.verify.sandbox import supervise

TORCH = "packages = { torch = {} }"
OLD_DRIVER = """\
import os

if os.environ["CUDA_VISIBLE_DEVICES"]:
    raise RuntimeError("The NVIDIA driver on your system is too old")
"""
# What a script imports from `tiny` was made in the parent if the arm was forked after its imports.
STARTED_BY_AN_IMPORT = """\
import os
from tiny import STARTED_IN

if STARTED_IN != os.getpid():
    raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")
"""


@pytest.fixture(autouse=True)
def listed_gpu(tmp_path, monkeypatch):
    listing = tmp_path / "nvidia-smi"
    listing.write_text("#!/bin/sh\necho GPU-a\n")
    listing.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_a_repro_that_may_use_either_device_moves_to_the_cpu(team, monkeypatch):
    monkeypatch.setattr(selftest, "_SCRIPT", OLD_DRIVER + "def check(): pass")
    write_entry(team, run=repro("either", TORCH), script=OLD_DRIVER + SCRIPT)
    result = run_entry(team)
    assert result.fix(0).status == "verified"
    assert "could not use" in result.substitutions[-1]


def test_a_repro_that_needs_the_gpu_is_not_run(team, monkeypatch):
    monkeypatch.setattr(selftest, "_SCRIPT", OLD_DRIVER + "def check(): pass")
    write_entry(team, run=repro("cuda", TORCH), script=OLD_DRIVER + SCRIPT)
    result = run_entry(team)
    assert (result.status, result.no_gpu) == ("not-run", True)
    assert "driver on your system is too old" in result.detail


def test_arms_are_not_forked_from_an_import_that_starts_cuda(team, monkeypatch):
    monkeypatch.setattr(selftest, "_SCRIPT", "def check(): pass")
    monkeypatch.setattr(supervise, "tiny_source", lambda: "import os\nSTARTED_IN = os.getpid()")
    write_entry(team, run=repro("cuda", TORCH), script=STARTED_BY_AN_IMPORT + SCRIPT)
    assert run_entry(team).fix(0).status == "verified"
