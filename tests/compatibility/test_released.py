"""What commit 12a3af1 stored still opens whole. That commit wrote every file in released/; never regenerate them."""

import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import triage
from tests.support import LOG
from tests.support import triage as command
from tests.tracker.crashes import crash
from triage.kb.load import KnowledgeBase
from triage.kb.passes import current_passes
from triage.releases.history import history_of
from triage.settings import load_settings
from triage.slack.inbox import Inbox
from triage.slack.store import holding


@pytest.fixture
def released(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("released"), tmp_path / "released"))


def test_an_entry_keeps_its_pass(released):
    kb = KnowledgeBase([released / "kb"])
    record = current_passes(kb.folders["single-quotes"], kb.entry("single-quotes"))["repro.py"]
    assert (record.fixes, record.traps, record.device) == (1, 1, "CPU")


def test_every_setting_keeps_its_value(released, monkeypatch):
    monkeypatch.setenv("TRIAGE_CONFIG", str(released / "config.toml"))
    for name in ("TRIAGE_CACHE_DIR", "TRIAGE_CACHE_LIMIT_GB", "TRIAGE_BUILDS_PER_HOUR"):
        monkeypatch.delenv(name, raising=False)
    written = tomllib.loads((released / "config.toml").read_text())
    assert load_settings().model_dump(mode="json", include=set(written)) == written


def test_a_tracker_index_still_links_the_same_crash(released):
    shared = load_settings().cache_dir / "model"
    if shared.exists():
        (released / "cache" / "model").symlink_to(shared)
    answer = triage.explain(crash(shard=41), cache_dir=released / "cache", trackers="acme/trainer", verify=False)
    [related] = triage.to_json(answer)["related"]
    assert (related["same"], related["fixed_by"].endswith("/acme/trainer/pull/2")) == (True, True)


def test_a_release_index_still_answers(released):
    spans = [history_of(name, released / "cache").spans for name in ("acme.tools.old", "acme.tools.new(size=)")]
    assert spans == [[("1.0", "1.0")], [("2.0", "2.0")]]


def test_slacks_queue_resumes_what_was_running_and_what_waited(released):
    with holding(released / "slack"):
        inbox = Inbox(released / "slack", capacity=50, per_user=3)
        assert len(inbox) == 2
        running, waiting = inbox.take(), inbox.take()
    assert (running.text, running.starts) == (LOG, 2)
    assert (waiting.user, waiting.files, waiting.in_thread) == ("U2", ("F1",), True)


def keys_and_types(value, path=""):
    yield path, type(value)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from keys_and_types(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from keys_and_types(item, f"{path}[]")


def test_the_json_answer_keeps_every_key_and_the_fingerprint(released):
    before = json.loads((released / "answer.json").read_text())
    done = command("explain", "-", "--json", "--why", "--kb", released / "kb", "--python", sys.executable, stdin=LOG)
    after = json.loads(done.stdout)
    assert set(keys_and_types(before)) <= set(keys_and_types(after))
    assert (after["schema"], after["fingerprint"]) == (1, before["fingerprint"])


def test_the_python_api_keeps_its_names(released):
    assert {"TriageError", "explain", "to_json", "to_markdown"} <= set(triage.__all__)
    answer = triage.explain(LOG, kb=released / "kb", python=sys.executable)
    assert (answer.verdict, answer.failure.type, len(answer.fingerprint)) == ("known", "JSONDecodeError", 12)
    [match] = answer.matches
    [fix] = match.fixes
    assert (match.id, fix.title, fix.status) == ("single-quotes", "Use double quotes", "verified")
    assert fix.diff.startswith("- config = json.loads(text)")
