"""A fix that is only steps does not borrow the recorded pass of its entry's edit."""

from triage.pipeline import shared_pipeline
from triage.render.fixes import checked
from triage.report import read_text
from triage.settings import load_settings

REPORT = "axolotl preprocess config.yml\njinja2.exceptions.UndefinedError: 'dict object' has no attribute 'content'"


def test_only_the_edit_is_said_to_have_passed():
    [finding] = shared_pipeline(load_settings()).diagnose(read_text(REPORT), "log").matches
    steps, edit = finding.fixes
    assert "message_property_mappings" in steps.steps
    assert "has not been tested" in str(list(checked(finding, steps)))
    assert "It last passed" in str(list(checked(finding, edit)))
