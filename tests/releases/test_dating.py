import subprocess
import sys
from dataclasses import replace

import pytest

from triage.releases import Versions, versions_of
from triage.report import read_text

CORE = '''\
class Runner:
    def __call__(self, batch):
        """Run one batch."""
        return self._step(
            batch,
            scale,
        )

    def _step(self, batch, scale):
        rows = [load(row) for row in batch]
        return rows


def load(row):
    return 1 / row


scale = 2
'''
SCRIPT = "from acme.core import Runner\nRunner()([0])\n"
SOURCES = {
    "1.0": CORE,
    "1.1": CORE + "extra = 3\n",
    "2.0": "import os\n" + CORE,
    "2.1": CORE.replace("1 / row", "2 / row"),
    "3.0": CORE.replace("_step", "_advance"),
}


def files(source):
    return {"acme/__init__.py": "", "acme/core.py": source}


@pytest.fixture
def acme(registry):
    for version, source in SOURCES.items():
        registry.publish("acme", version, files(source))
    registry.index("acme")
    return registry


def dated(acme, report):
    return versions_of(report, acme.cache).get("acme", Versions())


def with_frames(report, change):
    frames = tuple(change(frame) if frame.package == "acme" else frame for frame in report.failure.frames)
    return replace(report, failure=replace(report.failure, frames=frames))


@pytest.mark.parametrize(
    ("version", "inferred"), [("1.0", ("1.0", "1.1")), ("2.0", ("2.0",)), ("2.1", ("2.1",)), ("3.0", ("3.0",))]
)
def test_a_real_traceback_gives_its_release(acme, version, inferred):
    assert dated(acme, acme.crash(files(SOURCES[version]), SCRIPT)) == Versions(None, inferred)


@pytest.mark.parametrize("edited", ["\n\n\n" + CORE, CORE.replace("def load(row):", "def load(row):\n    print(row)")])
def test_an_edited_copy_gets_no_claim(acme, edited):
    assert dated(acme, acme.crash(files(edited), SCRIPT)).inferred == ()


def test_underscores_eaten_by_markdown(acme):
    report = acme.crash(files(SOURCES["2.0"]), SCRIPT)
    eaten = with_frames(report, lambda f: replace(f, function=f.function.strip("_"), code=f.code.replace("_", "")))
    assert dated(acme, eaten).inferred == ("2.0",)


def test_only_python_37_blames_a_calls_last_argument(acme):
    def on(python):
        def renumber(frame):
            line = 6 if frame.function == "__call__" else frame.line
            return replace(frame, line=line, code="", path=f"/lib/python{python}/site-packages/{frame.module}")

        return dated(acme, with_frames(acme.crash(files(CORE), SCRIPT), renumber)).inferred

    assert on("3.7") == ("1.0", "1.1", "2.1")
    assert on("3.10") == ()


def test_frames_contradict_a_stated_release_but_not_an_unindexed_one(acme):
    report = acme.crash(files(CORE), SCRIPT)
    agreeing, wrong, newer, development = (
        dated(acme, replace(report, stated={"acme": version})) for version in ("1.1+cu121", "3.0", "4.0", "1.2.dev0")
    )
    assert (agreeing.disagree, agreeing.candidates) == (False, ("1.1+cu121",))
    assert (wrong.disagree, wrong.candidates) == (True, ("1.0", "1.1"))
    assert (newer, development) == (Versions("4.0"), Versions("1.2.dev0"))


def test_a_checkout_is_only_near(acme):
    report = with_frames(acme.crash(files(CORE), SCRIPT), lambda f: replace(f, path=f"/acme/src/{f.module}"))
    assert dated(acme, report).near


def test_the_shipped_index_dates_a_crash_in_the_installed_torch(tmp_path):
    script = "import torch; print(torch.__version__); torch.nn.Sequential(torch.nn.Linear(2, 2))(torch.ones(3))"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    inferred = versions_of(read_text(done.stderr), tmp_path)["torch"].inferred
    assert done.stdout.strip().partition("+")[0] in inferred
    assert "2.5.1" not in inferred
