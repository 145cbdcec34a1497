import pytest

from tests.support import EVIDENCE, GOOD_FIX, HEAD, repro, write_entry
from triage.authoring.lint import lint_entry
from triage.authoring.sweep import Swept, sweep
from triage.authoring.sweep_notes import notes_on, raising_frame, state_of
from triage.kb.load import KnowledgeBase
from triage.pipeline import Pipeline
from triage.settings import load_settings
from triage.verify.observer import SILENT

NAMED = HEAD.replace("column {column}", "`{name}`").replace('column = "1"', 'name = "loads"')
EITHER = EVIDENCE.replace("message = 'property", "message = '(?P<name>loads|dumps): Expecting property").replace(
    "Error: Expecting", "Error: loads: Expecting"
)
PIN = '\n[[fixes]]\ntitle = "Go back"\nrequirements = ["peft<0.10"]\n'


def problems(team, **parts):
    write_entry(team, **parts)
    return "\n".join(lint_entry("single-quotes", Pipeline(load_settings(kb=team))))


def test_a_diff_about_another_name_than_the_error_s_is_found_and_a_slot_fixes_it(team):
    assert "for an error about dumps, the diff of 'Use double quotes' is about loads" in problems(
        team, head=NAMED, evidence=EITHER
    )
    slot = repro(extra='fill.name = { word = "loads", one_of = ["dumps"] }')
    assert problems(team, head=NAMED, evidence=EITHER, run=slot) == ""


def test_a_downgrade_may_not_lead_an_edit(team):
    assert "the downgrade 'Go back' comes before an edit" in problems(team, changes=PIN + GOOD_FIX)
    assert problems(team, changes=GOOD_FIX + PIN) == ""


def test_pip_check_is_no_fix(team):
    assert "fixes nothing" in problems(team, changes=GOOD_FIX + '\n[[fixes]]\ntitle = "Look"\nsteps = "pip check"\n')


def test_a_sweep_judges_each_repro_of_a_shared_run_by_its_own_check(team, tmp_path):
    write_entry(team, "sound")
    write_entry(team, "hollow", changes=GOOD_FIX.replace("json.loads(text.replace(chr(39), chr(34)))", "{}"))
    kb = KnowledgeBase([team])
    results = sweep([kb.entry("sound"), kb.entry("hollow")], "newest", load_settings(cache_dir=tmp_path), SILENT)
    assert {item.entry.id: state_of(item) for item in results} == {"sound": "passed", "hollow": "failed"}


@pytest.mark.parametrize(("version", "state"), [("4.42.0", "failed"), ("5.0.0", "absent")])
def test_a_repro_that_stops_failing_is_a_fault_only_within_its_range(version, state):
    entry = KnowledgeBase().entry("rope-scaling-schema")
    swept = Swept(entry, entry.repros[0], "newest", "passed", "It ran.", {"transformers": version})
    assert state_of(swept) == state
    assert any(note.startswith("affects") for note in notes_on(swept)) == (state == "failed")


def test_the_suggested_frame_is_the_deepest_that_is_more_than_a_relay():
    frames = [("peft/config.py", "__init__"), ("torch/nn/modules/module.py", "__getattr__")]
    lines = [f'  File "/v/site-packages/{path}", line 3, in {name}\n    work()' for path, name in frames]
    output = "\n".join(["Traceback (most recent call last):", *lines, "AttributeError: gone"])
    assert raising_frame(output) == r"config\.py in _*init_*:"


@pytest.mark.parametrize(("code", "differs"), [("chr(39), chr(34)", False), ("chr(39), chr(32)", True)])
def test_rewrites_must_give_the_program_that_was_verified(team, code, differs):
    rewrite = f'rewrites = [{{ op = "replace", old = "json.loads($x)", new = "json.loads($x.replace({code}))" }}]\n'
    assert ("differ from the edits" in problems(team, changes=GOOD_FIX + rewrite)) == differs
