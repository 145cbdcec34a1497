import json
import sys

import pytest

from tests.support import EVIDENCE, GOOD_FIX, HEAD, LOG, SCRIPT, change, triage, write_entry
from triage.authoring.lint import lint_entry
from triage.pipeline import Pipeline
from triage.settings import load_settings


def check(team):
    return triage("kb", "check", "--kb", team, "--python", sys.executable)


def test_from_a_log_to_a_passing_entry(team, tmp_path):
    (tmp_path / "crash.log").write_text(LOG)
    assert triage("kb", "new", tmp_path / "crash.log", "--id", "quotes", "--kb", team).returncode == 0
    assert "TODO" in triage("kb", "lint", "--kb", team).stdout
    entry = team / "quotes" / "entry.toml"
    text = entry.read_text().replace("TODO", "Done").replace("torch = {}", "").replace("either", "cpu")
    entry.write_text(text.replace("result = None", "json.loads(text)").replace("result = 1", "dict(steps=3)"))
    (team / "quotes" / "repro.py").write_text(SCRIPT)
    assert triage("kb", "lint", "--kb", team).stdout == "1 entries, 0 problems\n"
    assert check(team).stdout.endswith("1 passed, 0 failed, 0 skipped\n")
    assert json.loads((team / "quotes" / "passed.json").read_text())["repros"]["repro.py"]["device"] == "CPU"
    assert "It last passed" in triage("kb", "show", "quotes", "--kb", team).stdout
    assert triage("kb", "new", tmp_path / "crash.log", "--id", "quotes", "--kb", team).returncode == 2


def test_a_pass_lapses_when_the_entry_changes(team):
    def status():
        return next(line for line in triage("kb", "list", "--kb", team).stdout.splitlines() if "single-quotes" in line)

    write_entry(team)
    check(team)
    assert "verified" in status()
    write_entry(team, changes=change("fixes", "config = {}"))
    assert "not yet run" in status()
    done = check(team)
    assert (done.returncode, (team / "single-quotes" / "passed.json").exists()) == (1, False)
    assert "fixes.0 (Change it) failed" in done.stdout


def test_a_script_that_raises_the_message_itself_is_no_repro(team):
    fake = "raise json.JSONDecodeError('property name enclosed in double quotes', text, 0)"
    script = SCRIPT.replace("config = json.loads(text)", fake)
    write_entry(team, script=script, changes=change("fixes", "config = dict(steps=3)", before=fake))
    assert "raises the error itself" in check(team).stdout


def test_search_finds_an_entry_by_other_words():
    assert "pad-token-missing" in triage("kb", "search", "my", "tokenizer", "has", "no", "pad", "token").stdout


@pytest.mark.parametrize(
    ("broken", "problem"),
    [
        ({"evidence": EVIDENCE.replace("Extra data", "property name enclosed in double quotes")}, "expected no-match"),
        ({"evidence": EVIDENCE.replace('"likely"', '"weak"')}, "examples.0: expected match, got unknown"),
        ({"head": HEAD.replace("double quotes", "{quotes}")}, "cause: {quotes} needs a default"),
        ({"head": HEAD.replace("double quotes", "word " * 200)}, "words before what was checked"),
        ({"changes": GOOD_FIX + 'first = { test = "row > 1" }'}, "no pattern captures row"),
        ({"changes": change("fixes", "config = (")}, "does not parse after the edit"),
    ],
)
def test_lint_finds(team, broken, problem):
    write_entry(team, **broken)
    assert problem in "\n".join(lint_entry("single-quotes", Pipeline(load_settings(kb=team))))
