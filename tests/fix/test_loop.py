"""The loop, on projects that need only the standard library."""

import json
import subprocess
import sys

import pytest

from tests.fix.projects import COMMAND, MISSING_IMPORTS, added, repaired, snapshot
from tests.llm.scripted import Scripted, edit
from tests.support import TRIAGE
from tests.verify.conftest import index  # noqa: F401
from triage.check import check
from triage.errors import TriageError
from triage.fix import start, static, undo
from triage.fix.intent import betrayal

DIVISION = "steps = 0\nprint(10 // steps)\n"


def triage_fix(folder, *arguments):
    command = [*TRIAGE, "fix", "--offline", "--yes", *arguments]
    return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_a_healthy_project_is_rehearsed_once_and_left_alone(project):
    result = repaired(project, "print('ok')")
    assert (result.outcome, result.rehearsals, result.diff) == ("healthy", 1, "")
    assert not result.apply().applied


def test_each_crash_is_repaired_in_turn_and_nothing_is_written_until_asked(project):
    result = repaired(project, MISSING_IMPORTS)
    assert (result.outcome, result.rehearsals) == ("fixed", 3)
    assert sorted(added(result)) == ["import json", "import math"]
    assert (project / "train.py").read_text() == MISSING_IMPORTS
    assert result.apply().applied
    assert subprocess.run(COMMAND, cwd=project).returncode == 0
    assert undo(project) == ["train.py"]
    assert (project / "train.py").read_text() == MISSING_IMPORTS


def test_what_is_left_comes_last(project):
    result = repaired(project, f"print(math.pi)\n{DIVISION}")
    assert (result.outcome, added(result)) == ("partial", ["import math"])
    assert [finding["state"] for finding in result.as_json()["findings"]] == ["repaired", "left"]
    assert result.left[-1].location.code == "print(10 // steps)"


def test_an_edit_that_does_not_move_the_failure_is_undone(project, team):
    (team / "rate").mkdir()
    fixes = "".join(
        f'[[fixes]]\ntitle = "Use {value}"\nsteps = "edit"\n'
        f'[[fixes.rewrites]]\nop = "replace"\nold = "rate = 5"\nnew = "rate = {value}"\n'
        for value in (7, 1)
    )
    (team / "rate" / "entry.toml").write_text(
        'format = 1\ntitle = "The rate is too high"\ncause = "It must be below two."\nno_repro = "It is a test."\n'
        '[[signs]]\nweight = "certain"\nmessage = "the rate is far too high"\n'
        f'[[examples]]\ntext = "ValueError: the rate is far too high"\n{fixes}'
    )
    script = "rate = 5\nif rate > 2:\n    raise ValueError('the rate is far too high')\n"
    result = repaired(project, script, settings={"kb": [team]})
    assert (result.outcome, result.rehearsals, added(result)) == ("fixed", 3, ["rate = 1"])


def test_the_cap_on_rounds_and_the_deadline_stop_it(project):
    result = repaired(project, MISSING_IMPORTS, rounds=2)
    assert (result.outcome, result.rehearsals) == ("partial", 2)
    assert "--rounds" in result.notes[0]
    result = repaired(project, "import time\ntime.sleep(600)", timeout=2)
    assert (result.outcome, result.left[-1].id) == ("stuck", "fix:cannot-judge")


def test_a_crash_that_a_shell_script_survives_is_still_a_failure(project):
    (project / "run.sh").write_text("python train.py\necho done\n")
    assert repaired(project, "print(math.pi)", ["sh", "run.sh"]).outcome == "fixed"


def test_outdated_code_that_the_command_does_not_reach_is_not_edited(project):
    (project / "old.py").write_text("from transformers import AdamW\n")
    unreached = "import sys\nif len(sys.argv) > 1:\n    from transformers import AdamW\n    AdamW([])\n"
    for script in ("print('ok')", unreached):
        result = repaired(project, script)
        assert (result.outcome, result.diff, result.changes) == ("healthy", "", ())


def test_a_file_keeps_its_encoding_and_line_ends(project):
    (project / "train.py").write_bytes("\ufeff# é\r\nprint(math.pi)\r\n".encode())
    repaired(project).apply()
    assert (project / "train.py").read_bytes() == "\ufeff# é\r\nimport math\r\nprint(math.pi)\r\n".encode()


def test_a_file_that_changed_meanwhile_is_not_written(project):
    script = project / "train.py"

    def edit_meanwhile(step):
        if step == "Rehearsal 2":
            script.write_text("# mine\n")

    result = repaired(project, MISSING_IMPORTS, progress=edit_meanwhile)
    with pytest.raises(TriageError, match=r"train\.py changed"):
        result.apply()
    assert script.read_text() == "# mine\n"


def test_undo_keeps_later_work(project):
    with pytest.raises(TriageError, match="no repair to undo"):
        undo(project)
    repaired(project, "print(math.pi)").apply()
    (project / "train.py").write_text("# later\n")
    with pytest.raises(TriageError, match="has changed since"):
        undo(project)
    assert (project / "train.py").read_text() == "# later\n"


def test_without_a_sandbox_it_asks_first(project, monkeypatch):
    monkeypatch.setattr(start, "bubblewrap_problem", lambda: "bubblewrap is not installed")
    (project.parent / "data.txt").write_text("beside the project")
    script, asked = "print(open('../data.txt').read())\nopen('out.txt', 'w').write('x')\n", []
    with pytest.raises(TriageError, match="nothing was run"):
        repaired(project, script, confirm=asked.append)
    assert "nothing stops it from writing outside" in asked[0]
    result = repaired(project)
    assert (result.outcome, result.account.sandboxed) == ("healthy", False)
    assert not (project / "out.txt").exists()


@pytest.mark.parametrize(
    ("patch", "outcome", "rehearsals"),
    [
        ("steps = 2", "fixed", 2),
        ("steps = ''", "stuck", 2),
        ("import sys\nsys.exit()", "stuck", 1),
        ("import os\nsteps = os.system('true') + 1", "stuck", 1),
    ],
)
def test_a_models_patch_is_kept_only_if_it_passes(project, patch, outcome, rehearsals):
    with Scripted() as model:
        model.replies = [f"WHY: The divisor is zero.\n{edit('steps = 0', patch)}"]
        result = repaired(project, DIVISION, settings={"llm": model.url}, confirm=lambda _: True)
    assert (result.outcome, result.rehearsals) == (outcome, rehearsals)
    assert [change.origin for change in result.changes] == ["model"] * (outcome == "fixed")
    assert "10 // steps" in model.asked()


def test_without_a_sandbox_a_models_patch_is_shown_before_it_runs(project, monkeypatch):
    monkeypatch.setattr(start, "bubblewrap_problem", lambda: "bubblewrap is not installed")
    asked = []
    with Scripted() as model:
        model.replies = [edit("steps = 0", "steps = 2")]
        confirm = lambda question: asked.append(question) or len(asked) == 1  # noqa: E731
        result = repaired(project, DIVISION, settings={"llm": model.url}, confirm=confirm)
    assert "+ steps = 2" in asked[1]
    assert (result.outcome, result.rehearsals) == ("stuck", 1)


@pytest.mark.parametrize(
    ("after", "what"),
    [
        ("try:\n    t.train(data, rate=1)\nexcept Exception:\n    pass", "catches the error"),
        ("t.train(data.dropna(), rate=1)", "skips data"),
        ("t.train(data)", "deletes a setting"),
        ("pass", "deletes a step"),
        ("t.train(data, learning_rate=1)", None),
    ],
)
def test_an_edit_may_not_pass_by_doing_less(after, what):
    assert betrayal("train.py", "t.train(data, rate=1)", after) == what


def test_a_pin_is_rehearsed_in_an_overlay_and_not_installed(project, index, tmp_path):  # noqa: F811
    index.add("sentencepiece", "1.0", "2024-06-01")
    index.add("protobuf", "1.0", "2024-06-01")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    command, before = [str(tmp_path / "venv/bin/python"), "train.py"], snapshot(tmp_path / "venv")
    result = repaired(project, "import sentencepiece", command, {"offline": False, "cache_dir": tmp_path / "cache"})
    assert (result.outcome, result.account.passed) == ("partial", True), (result.left, result.notes)
    assert result.install.endswith("-m pip install sentencepiece==1.0 protobuf==1.0")
    assert snapshot(tmp_path / "venv") == before


def test_the_command_line(project):
    (project / "train.py").write_text("print(math.pi)\n")
    before = snapshot(project)
    shown = triage_fix(project, "--", *COMMAND)
    assert shown.returncode == 0
    assert "+import math" in shown.stdout and "Nothing was written" in shown.stdout
    assert snapshot(project) == before
    document = json.loads(triage_fix(project, "--apply", "--json", "--", *COMMAND).stdout)
    assert {"schema": 1, "outcome": "fixed", "rehearsals": 2, "applied": True}.items() <= document.items()
    assert triage_fix(project, "--undo").stdout == "Restored train.py.\n"
    assert triage_fix(project, "--", "python", "-c", "raise SystemExit(3)").returncode == 1
    wrong = triage_fix(project, "--", "pyhton", "train.py")
    assert (wrong.returncode, wrong.stderr) == (2, "triage: pyhton: no such command\n")


def test_the_files_are_checked_again_after_a_repair(project):
    (project / "train.py").write_text('args = TrainingArguments("out", evaluation_strategy="no")\n')
    checked = check(root=project, targets=["transformers==5.0.0"])
    assert not checked.fix(review=True).applied
    imported = "from transformers import TrainingArguments\n" + checked.files["train.py"]
    fixed = static.rechecked(checked, {"train.py": imported}).fix(review=True)
    assert fixed.changed == {"train.py": imported.replace("evaluation_", "eval_")}


def test_two_undefined_names_on_one_line_are_both_repaired(project):
    result = repaired(project, "learning_rate, batch_size = 0.1, 4\nprint(learning_rat * batch_siz)")
    assert result.outcome == "fixed", result.left
    assert "+print(learning_rate * batch_size)" in result.diff


def test_an_edit_that_fails_on_its_own_word_is_undone(project, team):
    (team / "split").mkdir()
    (team / "split" / "entry.toml").write_text(
        'format = 1\ntitle = "Too few rows"\ncause = "It needs more."\nno_repro = "It is a test."\n'
        '[[signs]]\nweight = "certain"\nmessage = "far too few rows to train"\n'
        '[[examples]]\ntext = "ValueError: far too few rows to train"\n'
        '[[fixes]]\ntitle = "Use all"\nsteps = "edit"\n'
        """[[fixes.rewrites]]\nop = "replace"\nold = 'splits["train"]'\nnew = 'splits["everything"]'\n"""
    )
    script = (
        'splits = {"train": [1], "test": [2]}\nrows = splits["train"]\nraise ValueError("far too few rows to train")'
    )
    result = repaired(project, script, settings={"kb": [team]})
    assert (result.outcome, result.rehearsals, result.diff) == ("stuck", 2, "")
