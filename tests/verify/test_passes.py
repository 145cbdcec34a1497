"""A recorded pass lasts as long as what it ran."""

import json

import pytest

from tests.support import write_entry
from triage.kb.load import load_entry
from triage.kb.passes import current_passes, write_passes


def passes(folder):
    return current_passes(folder, load_entry(folder))


@pytest.fixture
def folder(team):
    """With a pass in format 1, which is keyed by the whole entry."""
    folder = write_entry(team)
    record = {"date": "2026-01-02", "hash": load_entry(folder).hash, "versions": {}, "device": "CPU"}
    repros = {"repro.py": {**record, "fixes": 1, "traps": 0}}
    (folder / "passed.json").write_text(json.dumps({"format": 1, "repros": repros}))
    return folder


def test_a_format_1_pass_counts(folder):
    assert str(passes(folder)["repro.py"].date) == "2026-01-02"


@pytest.mark.parametrize(
    ("name", "before", "after", "kept"),
    [
        ("entry.toml", "format = 1", "# A comment.\nformat = 1", True),
        ("entry.toml", "Use double quotes", "Quote it twice", True),
        ("entry.toml", "chr(34)", "chr(35)", False),
        ("entry.toml", 'device = "cpu"', 'device = "cpu"\nenv = { A = "1" }', False),
        ("entry.toml", 'device = "cpu"', 'device = "cpu"\npackages.six.default = "1.16.0"', False),
        ("repro.py", '"steps": 3', '"steps": 4', False),
    ],
)
def test_only_a_change_to_what_runs_erases_a_pass(folder, name, before, after, kept):
    write_passes(folder, passes(folder))
    (folder / name).write_text((folder / name).read_text().replace(before, after))
    assert bool(passes(folder)) == kept
