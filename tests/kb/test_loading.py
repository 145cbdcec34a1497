import re

import pytest

from tests.support import EVIDENCE, GOOD_FIX, HEAD, LOG, SCRIPT, change, write_entry
from triage import TriageError, explain
from triage.kb import edits
from triage.kb.load import load_entry
from triage.kb.schema import ScriptEdit


@pytest.mark.parametrize(
    ("broken", "named"),
    [
        ({"head": HEAD.replace("format = 1", "format = 2")}, "format: 2 is not a format that this release reads"),
        ({"head": HEAD + "colour = 1\n"}, "colour: unknown key"),
        ({"head": HEAD + "title = \n"}, "line 6"),
        ({"evidence": EVIDENCE.replace("property", "(?=x)")}, "signs.0.message.0: not an RE2 pattern"),
        ({"changes": change("fixes", "x", before="absent")}, "fixes.0: edits.0.before: matches 0 times"),
        ({"changes": change("fixes", "x", before="json")}, "matches 2 times"),
        ({"changes": change("fixes", "True", before='config == {"steps": 3}')}, "changes check()"),
        ({"changes": GOOD_FIX + change("traps", "x")}, "traps.0: fails goes with edits"),
        ({"changes": GOOD_FIX + 'requirements = ["a @ https://example.com/a.whl"]'}, "fixes.0.requirements.0"),
        ({"script": SCRIPT.replace("assert", "print,")}, "check() asserts nothing"),
        ({"run": ""}, "no_repro"),
    ],
)
def test_a_broken_entry_is_named_with_its_file_and_field(team, broken, named):
    folder = write_entry(team, **broken)
    with pytest.raises(TriageError, match=f"{re.escape(str(folder / 'entry.toml'))}: .*{re.escape(named)}"):
        load_entry(folder)


def test_the_other_entries_work_beside_a_broken_one(team):
    write_entry(team)
    write_entry(team, "broken", head="format = 1\n")
    answer = explain(LOG, kb=team, verify=False)
    assert [match.id for match in answer.matches] == ["single-quotes"]
    assert any("broken/entry.toml: title" in note for note in answer.notes)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_entry_saved_on_windows_is_the_same_entry(team, encoding):
    folder = write_entry(team)
    clean = load_entry(folder)
    for path in folder.iterdir():
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert load_entry(folder) == clean


def test_the_diff_shows_the_whole_lines_of_the_edit_that_runs():
    edit = [ScriptEdit(before="loads(text)\n", after="loads(text.strip())\nprint(config)\n")]
    assert edits.diff(SCRIPT, edit).splitlines() == [
        "- config = json.loads(text)",
        "+ config = json.loads(text.strip())",
        "+ print(config)",
    ]
    assert "config = json.loads(text.strip())\nprint(config)\n" in edits.apply(SCRIPT, edit)
