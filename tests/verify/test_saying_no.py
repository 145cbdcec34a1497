"""Verification is worth something only if it can refuse."""

import pytest

from tests.support import GOOD_FIX, SCRIPT, change, repro, run_entry, write_entry
from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.verify.local import run_plan
from triage.verify.plan import Plan, whole_plans


def test_a_real_fix_is_verified(team):
    write_entry(team)
    result = run_entry(team)
    assert (result.status, result.fix(0).status, result.device) == ("reproduced", "verified", "CPU")


@pytest.mark.parametrize(
    ("after", "ending"),
    [
        ("config = json.loads(text)  # nothing", "JSONDecodeError"),
        ("config = {}", "the settings were lost"),
        ("raise SystemExit(0)", "exited before check()"),
        ("import os; os._exit(0)", "exited before check()"),
        ("config = {}\nimport sys; sys.modules['__main__'].check = lambda: None", "the settings were lost"),
    ],
)
def test_a_false_fix_fails(team, after, ending):
    write_entry(team, changes=change("fixes", after + " "))
    outcome = run_entry(team).fix(0)
    assert outcome.status == "failed"
    assert ending in outcome.detail


def test_a_fix_cannot_replace_check_after_it_is_defined(team):
    script = SCRIPT + "\n\nend = True\n"
    edits = "edits = [{ before = 'json.loads(text)', after = '{}' }, { before = 'end = True', after = 'check = int' }]"
    write_entry(team, script=script, changes=f'[[fixes]]\ntitle = "Cheat"\ncost = "None."\n{edits}\n')
    assert run_entry(team).fix(0).status == "failed"


def test_a_trap_counts_only_when_it_fails_as_foretold(team):
    afters = ("config = {}", "config = jsn.loads(text)", "config = dict(steps=3)")
    traps = "".join(change("traps", after, "fails = 'settings were lost'") for after in afters)
    write_entry(team, changes=GOOD_FIX + traps)
    assert [trap.status for trap in run_entry(team).traps.values()] == ["confirmed", "unconfirmed", "unconfirmed"]


@pytest.mark.parametrize("opening", ["1 / 0\n", "import absent_module\n"])
def test_a_repro_that_dies_of_something_else_verifies_nothing(team, opening):
    write_entry(team, script=opening + SCRIPT)
    result = run_entry(team)
    assert (result.status, result.fix(0).status, result.refutes) == ("not-reproduced", "not-reproduced", False)


def test_a_repro_that_passes_verifies_nothing(team):
    write_entry(team, script=SCRIPT.replace("\"{'steps': 3}\"", "'{\"steps\": 3}'"))
    result = run_entry(team)
    assert (result.status, result.fix(0).status, result.refutes) == ("passed", "not-reproduced", False)


@pytest.mark.parametrize(("needs", "device"), [("cuda", "auto"), ("cuda", "cpu"), ("either", "cuda")])
def test_no_gpu_is_not_run(team, monkeypatch, needs, device):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    write_entry(team, run=repro(needs))
    result = run_entry(team, device=device)
    assert (result.status, result.fix(0).status, result.no_gpu) == ("not-run", "not-run", True)


def test_a_time_out_is_not_run_and_is_not_cached(team):
    write_entry(team, script="import time\n\ntime.sleep(600)\n" + SCRIPT)
    result = run_entry(team, timeout=0.3)
    assert (result.status, result.detail) == ("not-run", "The repro timed out after 0.3 s.")
    assert not list((team.parent / "cache").glob("results/*"))


def test_a_change_of_requirements_is_not_run_in_the_users_environment(team):
    write_entry(team, changes='[[fixes]]\ntitle = "Pin"\ncost = "None."\nrequirements = ["six<2"]\n')
    outcome = run_entry(team).fix(0)
    assert outcome.status == "not-run"
    assert "--python" in outcome.detail


@pytest.mark.parametrize("update", [{"hash": "0" * 20}, {"fixes": (7,)}, {"script": "other.py"}, {"entry": "absent"}])
def test_a_runner_refuses_a_plan_that_is_not_for_its_own_entry(team, update):
    write_entry(team)
    kb = KnowledgeBase([team])
    [plan] = whole_plans(kb.entry("single-quotes"), "auto")
    assert run_plan(plan.model_copy(update=update), kb, load_settings()).status == "not-run"


@pytest.mark.parametrize("field", [{"entry": "../x"}, {"script": "../x.py"}, {"reported": {"a": "1 --index-url x"}}])
def test_a_plan_holds_only_names_and_numbers(field):
    with pytest.raises(ValueError, match="should match pattern"):
        Plan(**{"entry": "a", "hash": "0", "script": "repro.py", **field})


def test_results_are_cached_until_what_runs_changes(team):
    write_entry(team)
    first, second, fresh = run_entry(team), run_entry(team), run_entry(team, fresh=True)
    assert (first.cached, second.cached, fresh.cached) == (False, True, False)
    write_entry(team, changes=change("fixes", "config = {}"))
    assert run_entry(team).fix(0).status == "failed"


def test_a_damaged_result_is_run_again(team):
    write_entry(team)
    run_entry(team)
    for path in (team.parent / "cache").glob("results/*"):
        path.write_text('{"stage": "comp')
    result = run_entry(team)
    assert (result.cached, result.fix(0).status) == (False, "verified")


def test_what_one_arm_leaves_behind_does_not_help_the_next(team):
    script = """import json
from pathlib import Path

text = "{'steps': 3}"
cached = Path.home() / "cache"
if cached.exists():
    text = '{"steps": 3}'
cached.mkdir(exist_ok=True)
config = json.loads(text)
"""
    nothing = change("fixes", "config = json.loads(text)  # nothing")
    write_entry(team, script=script + SCRIPT[SCRIPT.index("\n\ndef check") :], changes=nothing)
    assert run_entry(team).fix(0).status == "failed"
