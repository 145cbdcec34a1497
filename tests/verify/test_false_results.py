"""Trouble with the machine is never kept as a fact about a repro."""

import json
import subprocess
import sys

import pytest

from tests.support import SCRIPT, change, repro, run_entry, write_entry
from triage.verify.envs import uv
from triage.verify.result import NotRun

LIBRARY = 'packages.configlib.default = "1.1"'
USES_IT = SCRIPT.replace("import json", "import configlib\nimport json")
TORCH = "packages = { torch = {} }"


@pytest.mark.parametrize(
    ("trouble", "meanwhile"), [(uv.NoIndex("no network"), {"torch": "2.13.0"}), (NotRun("No space left"), {})]
)
def test_passing_trouble_does_not_pin_the_cuda_build(team, index, monkeypatch, trouble, meanwhile):
    def resolve(requirements, *arguments, **options):
        if "+cpu" in requirements[0]:
            raise trouble
        return real(requirements, *arguments, **options)

    for name, version in (("torch", "2.13.0"), ("torch", "2.13.0+cpu"), ("setuptools", "80.0")):
        index.add(name, version, "2025-01-01")
    write_entry(team, run=repro(extra=TORCH))
    real = uv.resolve
    with monkeypatch.context() as patched:
        patched.setattr(uv, "resolve", resolve)
        assert run_entry(team, python=None).versions == meanwhile
    assert run_entry(team, python=None).versions == {"torch": "2.13.0+cpu"}


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_an_interrupted_arm_is_not_run_and_is_not_kept(team, name):
    write_entry(team, changes=change("fixes", f"import signal; signal.raise_signal(signal.{name})"))
    outcome = run_entry(team).fix(0)
    assert (outcome.status, outcome.detail) == ("not-run", f"The fixed repro was stopped by {name}.")
    assert len(list((team.parent / "cache").glob("results/*"))) == 1


@pytest.mark.parametrize("ending", ["import os; os.kill(os.getpid(), 9)", "open('/dev/full', 'wb', 0).write(b'x')"])
def test_a_fix_that_was_killed_or_met_a_full_disk_is_not_kept(team, ending):
    write_entry(team, changes=change("fixes", ending + " "))
    assert run_entry(team).fix(0).status == "failed"
    assert len(list((team.parent / "cache").glob("results/*"))) == 1


@pytest.mark.parametrize(
    "opening", ["", "import subprocess, sys\nsubprocess.run([sys.executable, '-c', 'import configlib'], check=True)\n"]
)
def test_truncated_bytecode_is_repaired(team, index, opening):
    write_entry(team, run=repro(extra=LIBRARY), script=opening + USES_IT)
    run_entry(team, python=None)
    [compiled] = (team.parent / "cache").glob("environments/*/lib/*/site-packages/__pycache__/configlib.*")
    whole = compiled.read_bytes()
    compiled.write_bytes(whole[:30])
    assert run_entry(team, python=None, fresh=True).fix(0).status == "verified"
    assert len(compiled.read_bytes()) == len(whole)


@pytest.mark.parametrize("damage", [{"versions": None}, {"size": None}, {"versions": {"configlib": None}}])
def test_a_resolution_with_a_null_field_is_made_again(team, index, damage):
    write_entry(team, run=repro(extra=LIBRARY), script=USES_IT)
    run_entry(team, python=None)
    [path] = (team.parent / "cache").glob("resolutions/*")
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    assert run_entry(team, python=None).fix(0).status == "verified"


@pytest.mark.parametrize("place", ["checkout", "site-packages"])
def test_changed_code_in_the_users_environment_is_run_again(team, tmp_path, place):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    [site] = tmp_path.glob("venv/lib/*/site-packages")
    (site / "checkout.pth").write_text(f"{tmp_path}/checkout\n")
    source = (site if place == "site-packages" else tmp_path / "checkout") / "mine" / "__init__.py"
    source.parent.mkdir(parents=True)
    source.write_text("STEPS = 3\n")
    write_entry(team, changes=change("fixes", "import mine; config = dict(steps=mine.STEPS)"))
    first, second = (run_entry(team, python=tmp_path / "venv") for _ in range(2))
    assert (first.fix(0).status, second.cached) == ("verified", True)
    source.write_text("STEPS = 40\n")
    assert run_entry(team, python=tmp_path / "venv").fix(0).status == "failed"
