"""One library reads an attribute that another has removed. The tracebacks are written by hand."""

import pytest

from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import load_settings

PEFT = "/env/lib/python3.11/site-packages/peft/tuners/zork.py"
ERROR = "AttributeError: 'MatmulLtState' object has no attribute 'memory_efficient_backward'"


@pytest.mark.parametrize(
    ("path", "versions", "expected"),
    [(PEFT, "", True), (PEFT, "bitsandbytes==0.43.1", False), ("/home/a/train.py", "", False)],
)
def test_the_libraries_disagree_unless_the_stated_release_has_it(path, versions, expected):
    frame = f'  File "{path}", line 9000, in step\n    flag = target.state.memory_efficient_backward'
    report = read_text(f"{versions}\nTraceback (most recent call last):\n{frame}\n{ERROR}")
    answer = Pipeline(load_settings(verify=False, trackers=())).diagnose(report, "log")
    found = [match for match in answer.matches if match.id == "library:attribute:peft"]
    assert bool(found) == expected
    assert all("bitsandbytes up to 0.44.1" in match.cause for match in found)
