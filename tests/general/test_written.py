"""Each module by itself, behind its gate of exception types."""

import pytest

from tests.general.written import ROWS
from triage.explainers import FOR_A_CRASH, findings_for
from triage.explainers.case import Case
from triage.report import read_text
from triage.settings import load_settings

LINES = {line.split()[0].removeprefix("general."): line for line in FOR_A_CRASH if line.startswith("general.")}
SETTINGS = load_settings(verify=False)


def log(error, frames):
    lines = ["Traceback (most recent call last):"] if frames else []
    for frame in frames:
        path, function, code = frame.split(":", 2) if ".py:" in frame else ("/job/train.py", "<module>", frame)
        path = path if path.startswith("/") else f"/env/lib/python3.11/site-packages/{path}"
        lines += [f'  File "{path}", line 3, in {function}', f"    {code}"]
    return "\n".join([*lines, error, ""])


@pytest.mark.parametrize(
    ("module", "row"),
    [pytest.param(module, row, id=f"{module}:{row[0] or 'silent'}") for module, rows in ROWS.items() for row in rows],
)
def test_it_answers_or_stays_silent(module, row):
    rule, phrase, error, *frames = row
    found = findings_for(Case(read_text(log(error, frames)), {}, SETTINGS, None), (LINES[module],))
    causes = [finding for group in found.ranked for finding in group]
    assert (found.notes, [finding.id.partition(":")[2] for finding in causes]) == ((), [rule] if rule else [])
    for finding in causes:
        fixes = [part or "" for fix in finding.fixes for part in (fix.title, fix.diff, fix.steps)]
        assert phrase in "\n".join([finding.title, finding.cause, *fixes])


def test_every_module_has_both_kinds_of_row():
    assert {module for module, rows in ROWS.items() if {bool(row[0]) for row in rows} == {True, False}} == {*LINES}
