"""Building an index, and what it survives."""

import contextlib
import os
import sqlite3
import subprocess
import sys
import threading

import pytest

from tests.github.standin import REPOSITORY
from tests.tracker.crashes import OTHER, crash
from triage import TriageError
from triage.tracker.store import About, path_of
from triage.tracker.update import updating

LIMITED = {"status": 403, "message": "API rate limit exceeded", "headers": {"Retry-After": "3600"}}


@pytest.fixture
def path(pipeline):
    return path_of(REPOSITORY, pipeline.settings)


def timelines_read(github):
    return [int(call.path.split("/")[-2]) for call in github.calls if call.path.endswith("/timeline")]


def closed_crashes(github, count):
    for shard in range(count):
        github.close(github.add_issue(crash(shard=shard)))


def test_a_fifth_of_the_hourly_limit_is_left_for_answering(github, index):
    closed_crashes(github, 5)
    github.limits["core"] = 1000, 203
    first = index()
    assert (first.issues, github.limits["core"][1]) == (2, 200)
    assert "kept for answering" in str(first.limit)
    github.limits["core"] = 1000, 1000
    assert index().issues == 5


def test_only_what_changed_is_read_again_and_a_running_pipeline_sees_it(github, index, explain):
    closed_crashes(github, 1)
    edited = github.add_issue("It is slow.")
    assert (index().issues, index().changed) == (2, 0)
    assert not explain(OTHER).related
    edited["body"] = OTHER
    github.close(edited, pull_request="Allow zero")
    done = index()
    assert (done.issues, done.changed, timelines_read(github)) == (2, 1, [1, 2])
    assert explain(OTHER).same_crash.issue.fixed_by == 3
    edited.update(body="Never mind.", updated_at=github.now())
    index()
    assert not explain(OTHER).related


def test_no_issue_is_lost_when_one_changes_meanwhile(github, index):
    issues = [github.add_issue(None, f"Question {number}") for number in range(102)]
    touches = [issues[0]]
    done = index(progress=lambda _: touches and github.add_comment(touches.pop(), "Any news?"))
    assert (done.issues, done.changed) == (102, 103)


def test_more_than_a_page_of_issues_may_share_one_second(github, index):
    for _ in range(102):
        github.add_issue(None, "Imported", updated_at="2024-05-01T00:00:00Z")
    assert index().issues == 102


def test_a_rate_limit_keeps_what_was_read_and_the_next_run_carries_on(github, index, explain):
    closed_crashes(github, 3)
    github.fail("GET", "/issues/3/timeline", **LIMITED)
    stopped = index()
    assert (stopped.issues, stopped.limit.seconds) == (2, 3600)
    assert explain(crash()).same_crash
    done = index()
    assert (done.issues, done.limit, timelines_read(github)) == (3, None, [1, 2, 3, 3])


def test_a_rebuild_replaces_the_index_only_when_it_has_caught_up(github, index, path):
    closed_crashes(github, 3)
    index()
    before = path.read_bytes()
    del github.issues[REPOSITORY, 1]
    github.fail("GET", "/issues/3/timeline", **LIMITED)
    assert index(rebuild=True).limit
    assert path.read_bytes() == before
    assert (index().issues, path.read_bytes() == before) == (2, False)


def test_a_kill_leaves_the_index_whole_and_the_next_run_carries_on(github, index, pipeline, path, monkeypatch):
    closed_crashes(github, 1)
    index()
    before = path.read_bytes()
    closed_crashes(github, 3)
    answer, started = github.answer, threading.Event()

    def kill_at_the_last(call):
        if call.path.endswith("/issues/4/timeline") and started.wait():
            process.kill()
        return answer(call)

    command = [sys.executable, "-m", "triage", "index", "tracker", REPOSITORY]
    variables = {**os.environ, **github.variables, "TRIAGE_CACHE_DIR": str(pipeline.settings.cache_dir)}
    with monkeypatch.context() as patch:
        patch.setattr(github, "answer", kill_at_the_last)
        process = subprocess.Popen(command, env=variables)
        started.set()
        assert process.wait() == -9
    assert path.read_bytes() == before
    printed = subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout
    assert "4 issues indexed, 1 new or changed" in printed


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: flipped(data, data.index(b"Training crashes")),
        lambda data: flipped(data, data.index(b"IxMp") - 300),
        lambda data: flipped(data, data.index(b"CREATE TABLE issues") + 2),
    ],
    ids=["empty", "other", "truncated", "issue", "vector", "schema"],
)
def test_damage_is_noticed_and_indexing_mends_it(github, index, explain, path, damage):
    closed_crashes(github, 1)
    index()
    path.write_bytes(damage(path.read_bytes()))
    answer = explain(crash())
    assert not answer.related
    assert "is damaged" in answer.notes[-1]
    assert "is damaged" in index().notes[0]
    assert explain(crash()).same_crash


def test_a_newer_format_is_refused_and_left_alone(github, index, explain, path):
    closed_crashes(github, 1)
    index()
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    before = path.read_bytes()
    assert "upgrade triage" in explain(crash()).notes[-1]
    with pytest.raises(TriageError, match="upgrade triage"):
        index()
    assert path.read_bytes() == before


def test_another_models_vectors_are_not_used(github, index, explain, path):
    closed_crashes(github, 1)
    with updating(path, About(REPOSITORY, github.url, "another/model")) as update:
        update.publish()
    assert "another embedding model" in explain(crash()).notes[-1]
    assert index().issues == 1


def test_one_update_at_a_time(github, index, path):
    with updating(path, About(REPOSITORY, github.url, "any")), pytest.raises(TriageError, match="another process"):
        index()


def test_a_repository_that_does_not_exist_is_named(index, path):
    with pytest.raises(TriageError, match=f"{REPOSITORY} does not exist"):
        index()
    assert not path.exists()
