"""From a real crash to a pin that was installed from the local index and run."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from triage.authoring.ranges import range_problems
from triage.kb.schema import Entry
from triage.pipeline import Pipeline
from triage.render.json import render
from triage.render.view import view_of
from triage.settings import Settings
from triage.verify.api_repro import probe_entry
from triage.verify.local import run_plan
from triage.verify.plan import Probe

OLD = {
    "acme/__init__.py": "from .core import Engine, helper\n",
    "acme/core.py": "def helper(): ...\nclass Engine:\n    def __init__(self, speed=1):\n        self.fuel = 1\n",
}
NEW = {
    "acme/__init__.py": "from .core import Engine\n",
    "acme/core.py": "class Engine:\n    def __init__(self): ...\n",
    "acme/extras.py": "def helper(): ...\n",
}


@pytest.fixture
def acme(registry):
    for version, files in {"1.0": OLD, "1.1": OLD, "2.0": NEW, "2.1": NEW, "3.0": NEW}.items():
        registry.publish("acme", version, files)
    registry.index("acme")
    return registry


def diagnose(acme, files, script, version, **settings):
    """Offline, so that no embedding model is fetched into the empty cache."""
    report = replace(acme.crash(files, script), stated={"acme": version})
    return Pipeline(Settings(cache_dir=acme.cache, offline=True, **settings)).diagnose(report, "log")


def said(answer):
    view = view_of(answer)
    return " ".join(span.text for block in view.lead + view.folded if hasattr(block, "label") for span in block.text)


def triage(acme, *arguments):
    variables = {**os.environ, "TRIAGE_CACHE_DIR": str(acme.cache)}
    return subprocess.run([sys.executable, "-m", "triage", *arguments], env=variables, capture_output=True, text=True)


def test_each_kind_of_missing_name_ends_in_a_verified_pin(acme):
    pipeline = Pipeline(Settings(cache_dir=acme.cache, yes=True))
    cases = [
        (NEW, "from acme import helper", "2.0", "acme==1.1", ["verified", "verified"]),
        (NEW, "import acme\nacme.Engine(speed=2)", "2.0", "acme==1.1", ["not-run", "verified"]),
        (NEW, "import acme\nacme.Engine().fuel", "2.0", "acme==1.1", ["verified"]),
        (OLD, "import acme.extras", "1.1", "acme==2.0", ["verified", "verified"]),
    ]
    for files, script, version, pin, statuses in cases:
        [match] = render(pipeline.verify(diagnose(acme, files, script, version)))["matches"]
        assert [fix["status"] for fix in match["fixes"]] == statuses, match["run"]
        [pinned] = [fix for fix in match["fixes"] if fix["requirements"]]
        assert pinned["requirements"] == [pin]
        assert f"pip install acme=={version}" in pinned["cost"]
        assert (match["fixes"][0] is pinned) == (pin == "acme==2.0" or len(statuses) == 1)


def test_the_json_names_the_api(acme):
    answer = render(diagnose(acme, NEW, "from acme import helper", "2.1"))
    assert (answer["verdict"], answer["matches"][0]["id"]) == ("known", "api:acme.helper")
    assert answer["api"].items() >= {"package": "acme", "name": "acme.helper", "first": None, "last": "1.1"}.items()


def test_a_name_that_never_existed_is_not_a_version_problem(acme):
    answer = diagnose(acme, NEW, "from acme import hepler", "2.1")
    assert (answer.verdict, render(answer)["api"]) == ("unknown", None)
    assert "in no release of acme from 1.0 to 3.0" in said(answer)
    assert "newer than the release index" in said(diagnose(acme, NEW, "from acme import hepler", "4.0"))


def test_a_written_entry_wins(acme, tmp_path):
    folder = tmp_path / "kb" / "helper-removed"
    folder.mkdir(parents=True)
    (folder / "entry.toml").write_text(
        'format = 1\ntitle = "Gone"\ncause = "It moved."\nno_repro = "Not needed."\n'
        '[[signs]]\nweight = "certain"\nmessage = "cannot import name .helper."\n'
        '[[fixes]]\ntitle = "Move"\ncost = "None."\nsteps = "edit"\n'
    )
    answer = render(diagnose(acme, NEW, "from acme import helper", "2.1", kb=(folder.parent,)))
    assert ([match["id"] for match in answer["matches"]], answer["api"]["last"]) == (["helper-removed"], "1.1")


@pytest.mark.parametrize(
    "change",
    [{"entry": "api:os.system"}, {"probe": Probe(pin="2.0")}, {"probe": Probe(pin="1.1", moved_to="acme.other")}],
)
def test_a_runner_takes_only_names_and_pins_from_its_own_index(acme, change):
    [plan] = diagnose(acme, NEW, "from acme import helper", "2.1").plans
    result = run_plan(plan.model_copy(update=change), None, Settings(cache_dir=acme.cache, offline=True))
    assert result.status == "not-run"
    assert "release index" in result.detail


@pytest.mark.parametrize(
    ("affects", "problem"),
    [
        (">=2.0", None),
        (">=1.1", "includes 1.1"),
        (">=2.1", "leaves out 2.0"),
        ("==1.5", "no release of acme satisfies"),
    ],
)
def test_lint_holds_ranges_to_the_index(acme, affects, problem):
    fields = {
        "affects": {"acme": affects},
        "signs": [{"weight": "certain", "message": "helper"}],
        "examples": [{"text": "ImportError: cannot import name 'helper' from 'acme'"}],
        "fixes": [{"title": "Pin", "cost": "None", "requirements": ["acme<2"]}],
    }
    entry = Entry(format=1, id="gone", hash="0", title="Gone", cause="Gone", no_repro="No", **fields)
    problems = list(range_problems(entry, acme.cache))
    assert problem in problems[0] if problem else problems == []


def test_the_commands(acme):
    acme.publish("acme", "4.0", OLD, date="2025-02-03")
    assert "6 releases, 1 new" in triage(acme, "index", "releases", "acme").stdout
    assert [" ".join(line.split()) for line in triage(acme, "when", "acme.helper").stdout.splitlines()[1:]] == [
        "present 1.0 (2024-01-01) to 1.1 (2024-01-01)",
        "absent 2.0 (2024-01-01) to 3.0 (2024-01-01), see acme.extras.helper",
        "present 4.0 (2025-02-03)",
    ]
    refused = triage(acme, "index", "releases", "nothing")
    assert (refused.returncode, "nothing" in refused.stderr) == (2, True)


def test_a_probe_counts_against_the_hourly_share_of_builds(acme, tmp_path):
    [plan] = diagnose(acme, NEW, "from acme import helper", "2.0").plans
    shutil.copytree(acme.cache / "releases", tmp_path / "runner" / "releases")
    pipeline = Pipeline(Settings(cache_dir=tmp_path / "runner", builds_per_hour=0))
    result = run_plan(plan, pipeline.kb, pipeline.settings)
    assert (result.status, "hourly limit" in result.detail) == ("not-run", True)


@pytest.mark.parametrize(
    ("name", "pin", "packages"),
    [
        ("safetensors.torch.load_model(device=)", "0.4.3", {"safetensors", "torch", "numpy"}),
        ("model_type=qwen3", "4.51.0", {"transformers", "torch", "accelerate"}),
    ],
)
def test_a_probe_installs_what_the_module_needs_beyond_its_requirements(tmp_path, name, pin, packages):
    [repro] = probe_entry(f"api:{name}", Probe(pin=pin), tmp_path).repros
    assert set(repro.packages) == packages
