import json
import subprocess

import pytest
import yaml

from tests.check.project import NEW, checked, write
from tests.support import ROOT, TRIAGE
from triage.check import check
from triage.errors import TriageError
from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import load_settings
from triage.workspace import Workspace

CODE = 'from transformers import TrainingArguments\n\nTrainingArguments(evaluation_strategy="no")\n'
FIXED = CODE.replace("evaluation_", "eval_")


def triage(folder, *words):
    return subprocess.run([*TRIAGE, "check", "--target", NEW[0], *words], cwd=folder, capture_output=True, text=True)


def test_each_format_and_exit_code(tmp_path):
    write(tmp_path, {"train.py": CODE, "bad.py": "def"})
    done = triage(tmp_path, "--json")
    line = json.loads(done.stdout)
    assert done.returncode == 1 and "Skipped bad.py: line 1" in done.stderr
    expected = {"schema": 1, "path": "train.py", "line": 3, "cell": None, "severity": "error"}
    assert line.items() >= {**expected, "name": "evaluation_strategy", "id": "evaluation-strategy-renamed"}.items()
    assert line["fixes"][0]["applicability"] == "safe" and "+ TrainingArguments(eval_" in line["fixes"][0]["diff"]
    assert f"  | {' ' * 18}{'^' * 19}\n" in triage(tmp_path).stdout
    assert triage(tmp_path, "--output-format", "concise").stdout.startswith("train.py:3:19: error[evaluation-")
    assert ",file=train.py,line=3,col=19," in triage(tmp_path, "--output-format", "github").stdout
    assert triage(tmp_path, "missing.py").returncode == 2


def test_the_diff_is_a_patch_and_only_fix_writes(tmp_path):
    write(tmp_path, {"a.py": CODE, "b.py": CODE.rstrip()})
    (tmp_path / "a.py").chmod(0o755)
    patch = triage(tmp_path, "--diff")
    assert patch.returncode == 1 and (tmp_path / "a.py").read_text() == CODE
    subprocess.run(["git", "apply", "--check"], input=patch.stdout, text=True, cwd=tmp_path, check=True)
    assert triage(tmp_path, "--fix").returncode == 0
    assert (tmp_path / "a.py").read_text() == FIXED and (tmp_path / "a.py").stat().st_mode & 0o777 == 0o755


def test_nothing_is_written_if_a_file_changed_meanwhile(tmp_path):
    done = checked(tmp_path, {"a.py": CODE, "b.py": CODE}).fix()
    (tmp_path / "b.py").write_text("mine")
    with pytest.raises(TriageError, match=r"b\.py changed"):
        done.write()
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == [CODE, "mine"]


def test_gitignore_and_pyproject_choose_what_is_checked(tmp_path):
    names = ["a.py", "out/a.py", "out/keep.py", "old/a.py", "env/a.py", "sub/b.py"]
    settings = '[tool.triage]\nexclude = ["old"]\ntarget = ["transformers==5.0"]\n'
    ignored = {".gitignore": "out/*\n!keep.py\n", "sub/.gitignore": "b.py", "env/pyvenv.cfg": ""}
    write(tmp_path, dict.fromkeys(names, CODE) | ignored | {"pyproject.toml": settings})
    assert [item.location.path for item in check(root=tmp_path).problems] == ["a.py", "out/keep.py"]
    write(tmp_path, {"pyproject.toml": f'{settings}ignore = ["evaluation_strategy"]'})
    assert check(root=tmp_path).problems == ()
    write(tmp_path, {"pyproject.toml": f"{settings}ignored = []"})
    with pytest.raises(TriageError, match="no key 'ignored'"):
        check(root=tmp_path)


def test_unreadable_files_are_named_and_the_rest_is_checked(tmp_path):
    files = {"a.py": b"\xff\x00", "b.ipynb": "{}", "c.yaml": "output_dir: [", "d.py": "x = " + "(" * 500, "e.py": CODE}
    result = checked(tmp_path, files)
    assert list(result.skipped) == ["a.py", "b.ipynb", "c.yaml", "d.py"] and len(result.problems) == 1


def test_several_processes_find_the_same(tmp_path):
    alone = checked(tmp_path, {f"{number}.py": CODE for number in range(80)} | {"z.py": "def"})
    shared = check(root=tmp_path, targets=NEW, processes=2)
    assert (shared.problems, shared.skipped) == (alone.problems, alone.skipped) and len(shared.problems) == 80


def test_the_hook_runs_the_command():
    assert {hook["entry"] for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())} == {"triage check"}


SCRIPT = """\
from transformers import TrainingArguments
from trl import SFTTrainer

mine = TrainingArguments("out", learning_rate=3e-4)
trainer = SFTTrainer(net, args=mine, max_seq_length=77)
"""
CRASH = """\
Traceback (most recent call last):
  File "/srv/job/train.py", line 5, in <module>
    trainer = SFTTrainer(net, args=mine, max_seq_length=77)
TypeError: SFTTrainer.__init__() got an unexpected keyword argument 'max_seq_length'
"""


@pytest.mark.parametrize("pasted", [True, False])
def test_explain_shows_the_reporters_own_lines(tmp_path, pasted):
    write(tmp_path, SCRIPT)
    text = f"```python\n{SCRIPT}```\n```\n{CRASH}```" if pasted else CRASH
    answer = Pipeline(load_settings()).diagnose(
        read_text(text), "log", workspace=None if pasted else Workspace(tmp_path)
    )
    diff = answer.matches[0].fixes[0].diff
    assert '+ mine = SFTConfig("out", learning_rate=3e-4, max_length=77' in diff
    assert "+ trainer = SFTTrainer(net, args=mine)" in diff
