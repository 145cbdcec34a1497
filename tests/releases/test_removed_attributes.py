"""One library reads an attribute that another has removed. The tracebacks are written by hand."""

import pytest

from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import load_settings

FRAMEWORK = "/env/lib/python3.11/site-packages/llamafactory/train/zork.py"
ERROR = "AttributeError: 'DPOTrainer' object has no attribute 'padding_value'"


@pytest.mark.parametrize(
    ("path", "versions", "expected"),
    [(FRAMEWORK, "", True), (FRAMEWORK, "trl==0.9.6", False), ("/home/a/train.py", "", False)],
)
def test_the_libraries_disagree_unless_the_stated_release_has_it(path, versions, expected):
    frame = f'  File "{path}", line 9000, in step\n    fill = trainer.padding_value'
    report = read_text(f"{versions}\nTraceback (most recent call last):\n{frame}\n{ERROR}")
    answer = Pipeline(load_settings(verify=False, trackers=())).diagnose(report, "log")
    found = [match for match in answer.matches if match.id == "library:attribute:llamafactory"]
    assert bool(found) == expected
    assert all("to 0.25.1" in match.cause for match in found)
