"""Which release a repro runs on, and what the fix's heading says about it."""

import pytest

from tests.support import LOG, SCRIPT, change, repro, write_entry
from tests.verify.conftest import BROKEN, FIXED
from triage.kb.schema import Repro
from triage.pipeline import Pipeline
from triage.releases import Versions
from triage.report import read_text
from triage.settings import load_settings
from triage.verify.envs.choose import deciding
from triage.verify.plan import Plan
from triage.verify.reporter import scoped
from triage.verify.result import Result

BEFORE = "config = transformers.load(text)"
FIX = change("fixes", "config = dict(steps=transformers.STEPS)", before=BEFORE)


@pytest.fixture
def explain(team, index):
    index.add("transformers", "1.0", "2023-06-01", FIXED)
    index.add("transformers", "2.0", "2023-07-01", BROKEN + "STEPS = 6\n")
    index.add("transformers", "3.0", "2023-08-01", "raise OSError('a bad release')\n")
    index.add("transformers", "4.0", "2023-09-01", BROKEN + "STEPS = 3\n")
    index.add("transformers", "5.0", "2023-10-01", BROKEN + "STEPS = 3\n")
    script = SCRIPT.replace("import json", "import transformers").replace("config = json.loads(text)", BEFORE)
    packages = 'packages.transformers = { range = ">=4", default = "4.0" }'
    write_entry(team, run=repro(extra=packages), changes=FIX, script=script)
    pipeline = Pipeline(load_settings(cache_dir=team.parent / "cache", kb=team))
    return lambda version: pipeline.explain(read_text(f"transformers=={version}\n{LOG}" if version else LOG), "log")


@pytest.mark.parametrize(
    ("version", "status", "scope"),
    [
        ("5.0", "verified", ""),
        ("2.0", "failed", ""),
        ("3.0", "verified", "on 4.0; you have 3.0"),
        ("5.0.dev0", "verified", "on 5.0; you have 5.0.dev0"),
        ("1.0.dev0", "verified", "on 4.0; you have 1.0.dev0"),
        (None, "verified", "on transformers 5.0; your version is unknown"),
    ],
)
def test_the_reporters_release_is_run_first_even_outside_the_range(explain, version, status, scope):
    [fix] = explain(version).matches[0].fixes
    assert (fix.status, fix.scope) == (status, scope)


def test_a_pass_outside_the_range_drops_the_finding(explain):
    answer = explain("1.0")
    assert "single-quotes" not in [match.id for match in answer.matches]
    assert "does not fail on the reported versions" in answer.notes[-1]


def test_the_entrys_own_release_is_used_when_the_bug_is_absent_from_the_current_one(explain, index):
    index.add("transformers", "6.0", "2024-01-01", FIXED)
    [match] = explain(None).matches
    assert match.fixes[0].scope == "on transformers 4.0; your version is unknown"
    assert match.result.substitutions == ("other releases, since the bug is absent on current releases",)


@pytest.mark.parametrize(
    ("fitting", "scope"), [(("5.0", "5.0.1"), ""), (("4.0", "5.0"), "on 5.0; you have one of 4.0 to 5.0")]
)
def test_line_numbers_that_fit_several_series_are_said(explain, fitting, scope):
    assert scoped(explain("5.0").matches[0], {"transformers": Versions(inferred=fitting)}).fixes[0].scope == scope


@pytest.mark.parametrize(
    ("packages", "expected"),
    [
        ({"torch": {}, "accelerate": {}, "trl": {"range": ">=1"}, "datasets": {}}, ("trl",)),
        ({"torch": {}, "accelerate": {}, "transformers": {}}, ("transformers",)),
        ({"torch": {}}, ("torch",)),
        ({"torch": {}, "torchvision": {"default": "0.23.0"}}, ("torchvision", "torch")),
    ],
)
def test_the_deciding_packages(packages, expected):
    assert deciding(Repro(device="cpu", proves="-", packages=packages)) == expected


def test_a_plan_and_a_result_of_the_last_release_still_parse():
    plan = Plan.model_validate_json(
        '{"format":1,"entry":"a","hash":"0","script":"repro.py","reported":{"trl":"0.9"},"fixes":[0],"traps":[],'
        '"device":"auto","probe":null}'
    )
    result = Result.model_validate_json(
        '{"format":1,"entry":"a","status":"passed","versions":{"trl":"0.9"},"on_reported_versions":true,'
        '"fixes":{"0":{"status":"verified","detail":"","changes":[]}}}'
    )
    assert plan.refuted_by(result)
