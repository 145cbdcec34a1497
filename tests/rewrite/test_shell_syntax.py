import json

import pytest

from triage.rewrite.apply import merge
from triage.rewrite.documents import Edit
from triage.rewrite.project import Project

SCRIPT = "if true; then\n  export A=1\nfi\n"
NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": f"%%bash\n{SCRIPT}"}]})


def is_made(path, text, old, new):
    project = Project({path: text})
    start = project.document(path).text.index(old)
    return bool(merge(project, [[Edit(path, start, start + len(old), new)]])[0])


@pytest.mark.parametrize("has_shell", [True, False])
@pytest.mark.parametrize(
    ("path", "text"), [("a.sh", SCRIPT), ("a.slurm", SCRIPT.replace("\n", "\r\n")), ("a.ipynb", NOTEBOOK)]
)
def test_an_edit_that_breaks_a_script_is_dropped(monkeypatch, path, text, has_shell):
    if not has_shell:
        monkeypatch.setenv("PATH", "")
    assert is_made(path, text, "A=1", "A=2")
    assert not is_made(path, text, "export A=1", "")
    assert not is_made(path, text, "A=1", "A='1")


def test_the_script_is_not_run(tmp_path):
    assert is_made("a.sh", f"touch {tmp_path}/a\nA=1 $(touch {tmp_path}/b)\n", "A=1", "A=2")
    assert not list(tmp_path.iterdir())
