"""An entry's fixes respect the reporter's other packages. The tracebacks are written by hand."""

import pytest

from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import load_settings

LIB = "/env/lib/python3.11/site-packages/"


@pytest.fixture(scope="module")
def finding():
    pipeline = Pipeline(load_settings(verify=False, trackers=()))

    def first(versions, path, code, error):
        log = (
            f'{versions}\nTraceback (most recent call last):\n  File "{path}", line 9000, in step\n    {code}\n{error}'
        )
        return pipeline.diagnose(read_text(log), "log").matches[0]

    return first


def test_a_pin_that_a_framework_forbids_comes_last_and_says_so(finding):
    error = "AttributeError: 'generator' object has no attribute 'generate'"
    crash = (f"{LIB}trl/trainer/dpo_trainer.py", "policy_output = model.generate(", error)
    alone = finding("trl==0.9.6\ntransformers==4.46.0", *crash)
    assert alone.fixes[0].requirements[0].startswith("trl")
    first, *_, last = finding("trl==0.9.6\ntransformers==4.46.0\nllamafactory==0.9.0", *crash).fixes
    assert first.requirements[0].startswith("transformers")
    assert "llamafactory 0.9.0 (needs trl>=0.8.6,<=0.9.6)" in last.cost


def test_a_frameworks_import_is_not_the_reporters_to_edit(finding):
    code = "from transformers import AutoModelForVision2Seq"
    error = "ImportError: cannot import name 'AutoModelForVision2Seq' from 'transformers'"
    assert finding("", "/job/train.py", code, error).fixes[0].diff
    theirs = finding("verl==0.4.1", f"{LIB}verl/utils/model.py", code, error)
    assert theirs.fixes[0].steps == "pip install --upgrade verl"
    assert "The import is in verl 0.4.1" in theirs.cause
