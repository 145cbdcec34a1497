"""A pin is checked beside the reporter's other packages. Real uv, against an index on loopback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import LOG, SCRIPT, change, repro, write_entry
from tests.verify.conftest import BROKEN, FIXED
from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import load_settings
from triage.verify.envs.environments import overlay
from triage.verify.envs.pins import resolve_pins
from triage.verify.envs.uv import Unresolvable
from triage.verify.imports import names_used, vetted

PIN = '[[fixes]]\ntitle = "Pin"\ncost = "None."\nrequirements = ["{}"]\n'


@pytest.fixture
def settings(team, index):
    """Made-up releases under names that the package table lists."""
    index.add("transformers", "4.0", "2023-06-01", FIXED, "fsspec<2")
    index.add("transformers", "5.0", "2024-06-01", BROKEN, "fsspec>=2")
    index.add("transformers", "6.0", "2025-01-01", FIXED, "fsspec>=2")
    index.add("transformers", "6.0.1", "2025-01-09", FIXED, "fsspec>=2")
    index.add("transformers", "7.0", "2025-06-01", FIXED, "fsspec>=2")
    index.add("fsspec", "1.0", "2023-05-01")
    index.add("fsspec", "2.0", "2024-05-01")
    index.add("datasets", "1.0", "2023-05-01", "", "fsspec<2")
    index.add("datasets", "2.0", "2024-05-01", "", "fsspec>=2")
    index.add("peft", "1.0", "2024-05-01", "import transformers\nassert transformers.load.__name__ == 'loads'\n")
    index.add("accelerate", "1.0", "2024-05-01", "import absent_extra\n")
    index.add("vllm", "1.0", "2023-05-01")
    index.add("vllm", "2.0", "2024-07-01", "", "transformers==5.0")
    index.add("gradio", "1.0", "2024-07-01", "", "transformers==5.0")
    index.add("torch", "2.13.0+cpu", "2025-01-01")
    index.add("setuptools", "80.0", "2025-01-01")
    return load_settings(cache_dir=team.parent / "cache", kb=team, trackers=())


@pytest.fixture
def explain(team, settings):
    def explain(stated, changes, span="", **chosen):
        script = SCRIPT.replace("import json", "import transformers as json").replace("json.loads", "json.load")
        packages = f'packages.transformers = {{ range = "{span}", default = "5.0" }}'
        write_entry(team, run=repro(extra=packages), changes=changes.replace("json.loads", "json.load"), script=script)
        report = read_text("\n".join([*stated.split(), LOG]))
        return Pipeline(settings.model_copy(update=chosen)).explain(report, "log")

    return explain


def only_fix(answer):
    [fix] = answer.matches[0].fixes
    return fix


def test_a_range_becomes_the_release_that_was_run(explain):
    fix = only_fix(explain("transformers==5.0", PIN.format("transformers>=6")))
    assert (fix.status, fix.requirements, fix.scope) == ("verified", ("transformers==6.0.1",), "")


def test_every_package_that_must_move_is_named(explain):
    fix = only_fix(explain("transformers==5.0 datasets==2.0 fsspec==2.0", PIN.format("transformers<5")))
    assert (fix.status, fix.requirements) == ("verified", ("transformers==4.0", "datasets==1.0", "fsspec==1.0"))
    assert "datasets 2.0 → 1.0" in fix.changes


def test_a_pin_that_breaks_an_import_fails(explain):
    fix = only_fix(explain("transformers==5.0 peft==1.0", PIN.format("transformers<5")))
    assert fix.status == "failed"
    assert "`peft` does not import" in fix.detail


def test_an_import_that_failed_before_the_pin_is_not_held_against_it(explain):
    assert only_fix(explain("transformers==5.0 accelerate==1.0", PIN.format("transformers<5"))).status == "verified"


def test_a_pin_that_cannot_be_installed_beside_the_reporters_packages_fails(explain):
    fix = only_fix(explain("transformers==5.0 gradio==1.0", PIN.format("transformers<5")))
    assert fix.status == "failed"
    assert "gradio" in fix.detail


def test_a_pin_that_moves_a_gpu_package_is_resolved_but_not_verified(explain):
    fix = only_fix(explain("transformers==5.0 vllm==2.0", PIN.format("transformers<5")))
    assert (fix.status, fix.requirements) == ("not-run", ("transformers==4.0", "vllm==1.0"))


def test_a_package_outside_the_table_is_neither_planned_nor_looked_up(explain, index, settings):
    answer = explain("transformers==5.0 acme-internal==1.0 datasets==2.0", PIN.format("transformers>=6"))
    assert answer.plans[0].installed == {"datasets": "2.0"}
    resolve_pins(["transformers>=6"], {"acme-internal": "1.0"}, settings)
    assert not any("acme" in path for path in index.asked)


@pytest.mark.parametrize("verify", [True, False])
def test_a_satisfied_pin_is_never_offered(explain, verify):
    changes = PIN.format("transformers>=4") + PIN.format("transformers>=6")
    answer = explain("transformers==5.0", changes, verify=verify)
    assert (only_fix(answer).arm, answer.plans[0].fixes) == (1, (1,))


def test_when_every_pin_is_satisfied_the_answer_points_at_the_environment(explain):
    answer = explain("transformers==5.0", PIN.format("transformers>=4"), verify=False)
    assert "You have transformers 5.0" in answer.matches[0].cause
    assert (only_fix(answer).steps, only_fix(answer).status) == ("python -m pip show transformers", "not-run")


def test_an_edit_stays_when_its_pin_is_satisfied(explain):
    edit = change("fixes", "config = dict(steps=3)", 'requirements = ["fsspec>=1"]')
    fix = only_fix(explain("transformers==5.0 fsspec==2.0", edit))
    assert (fix.status, fix.requirements) == ("verified", ())


def test_a_conflict_that_was_there_before_is_not_the_pins(settings):
    pins = resolve_pins(["peft"], {"datasets": "2.0", "fsspec": "1.0"}, settings)
    assert pins.requirements == ("peft==1.0",)


def test_a_package_that_has_no_resolution_of_its_own_is_left_out(settings, index):
    index.add("llamafactory", "1.0", "2024-01-01", "", "source-only")
    pins = resolve_pins(["transformers<5"], {"transformers": "5.0", "llamafactory": "1.0"}, settings)
    assert pins.requirements == ("transformers==4.0",)


def test_torch_is_named_when_it_must_move_and_is_never_fetched(settings, index, monkeypatch):
    monkeypatch.delenv("UV_NO_CONFIG")
    index.add("torch", "2.0", "2023-05-01", "", "nvidia-cublas")
    index.add("torch", "2.4", "2024-05-01", "", "nvidia-cublas")
    index.add("trl", "1.0", "2024-06-01", "", "torch>=2.4")
    assert resolve_pins(["trl"], {"torch": "2.0+cu118"}, settings).requirements == ("trl==1.0", "torch==2.4")
    assert not [path for path in index.asked if "/files/torch" in path or "nvidia" in path]


def test_no_release_is_unresolvable(settings):
    with pytest.raises(Unresolvable):
        resolve_pins(["transformers>99"], {}, settings)


def test_an_overlay_shadows_an_interpreters_packages_and_leaves_them_alone(settings):
    pins = resolve_pins(["transformers<5"], {"transformers": "5.0", "fsspec": "2.0"}, settings)
    asking = [sys.executable, "-c", "import importlib.metadata as m; print(m.version('transformers'))"]
    with overlay(pins.wheels, Path(sys.executable), settings) as folder:
        assert subprocess.check_output(asking, env={**os.environ, "PYTHONPATH": str(folder)}, text=True) == "4.0\n"
    assert pins.wheels == {"transformers": "4.0", "fsspec": "1.0"}
    assert subprocess.check_output(asking, text=True) != "4.0\n"


def test_only_indexed_names_of_a_traceback_are_imported(tmp_path):
    failure = read_text("""Traceback (most recent call last):
  File "train.py", line 1, in <module>
    from trl import GRPOTrainer, made_up as other
  File "/v/site-packages/trl/trainer/grpo_trainer.py", line 9, in <module>
    run()
  File "/v/site-packages/trl/made_up.py", line 9, in run
  File "/v/site-packages/antigravity/__init__.py", line 9, in run
ValueError: no
""").failure
    assert names_used(failure, tmp_path) == ("trl.GRPOTrainer", "trl.trainer.grpo_trainer")
    assert vetted(["antigravity", "trl.made_up", "trl.GRPOTrainer"], tmp_path) == {"trl.GRPOTrainer": False}
