"""The shipped entries: all are sound and have passed as they are now, and the founding ones are run again."""

import json
import tomllib

import jsonschema
import pytest

from tests.support import ROOT
from triage.authoring.catalogue import catalogue_page
from triage.authoring.check import problems_of
from triage.authoring.lint import lint_entry, lint_index
from triage.kb.load import KnowledgeBase
from triage.kb.passes import current_passes
from triage.kb.schema import EntryFile
from triage.pipeline import shared_pipeline
from triage.settings import load_settings
from triage.verify.local import run_plan
from triage.verify.plan import whole_plans

KB = KnowledgeBase()
FOUNDING = [
    "pad-token-missing",
    "collator-labels-not-padded",
    "list-inputs-reach-trainer",
    "multimodal-path-on-text-model",
    "special-token-id-none",
]


@pytest.mark.parametrize("entry_id", KB.folders)
def test_an_entry_is_sound_and_unchanged_since_its_pass(entry_id):
    assert lint_entry(entry_id, shared_pipeline(load_settings())) == []
    entry = KB.entry(entry_id)
    assert entry.sources
    runnable = {repro.script for repro in entry.repros if repro.device != "cuda"}
    assert runnable <= set(current_passes(KB.folders[entry_id], entry)), f"run: triage kb check {entry_id}"


def test_the_index_is_current():
    assert lint_index(shared_pipeline(load_settings())) == []


def test_the_catalogue_is_current():
    page = (ROOT / "docs" / "catalogue.md").read_text()
    assert page == catalogue_page(KB), "run: scripts/refresh"


def test_the_published_schema_accepts_every_entry_and_no_stray_key():
    schema = json.loads((ROOT / "docs" / "schemas" / "entry.json").read_text())
    assert set(schema["properties"]) == set(EntryFile.model_fields), "run: scripts/refresh"
    validator = jsonschema.Draft202012Validator(schema)
    for folder in KB.folders.values():
        fields = tomllib.loads((folder / "entry.toml").read_text())
        validator.validate(fields)
        assert not validator.is_valid({**fields, "colour": "red"})


@pytest.mark.parametrize("entry_id", FOUNDING)
def test_a_founding_entry_passes_in_the_real_libraries(entry_id):
    entry = KB.entry(entry_id)
    result = run_plan(whole_plans(entry, "auto")[0], KB, load_settings(fresh=True))
    assert list(problems_of(entry, entry.repros[0], result)) == []
    assert "verified" in {outcome.status for outcome in result.fixes.values()}
