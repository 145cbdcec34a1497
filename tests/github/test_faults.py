"""GitHub misbehaves, and the issue still ends with at most one comment."""

import gzip
import shutil
import time

import pytest

from tests.github.crashes import ENTRIES, KNOWN
from tests.github.standin import BOT, READ_ONLY_TOKEN, REPOSITORY, TOKEN, StandIn
from triage.errors import TriageError
from triage.issues import attachments
from triage.issues.addresses import IssueRef, attachment_urls, serves_attachments
from triage.issues.client import Client
from triage.issues.model import fetch_issue
from triage.issues.threads import fetch_thread
from triage.pipeline import Pipeline

FIRST = IssueRef(REPOSITORY, 1)
SECONDARY = "You have exceeded a secondary rate limit."


@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize(("headers", "wait"), [({"retry-after": "7"}, 7), ({}, 60)])
@pytest.mark.parametrize(("verb", "path"), [("GET", "/issues/1"), ("POST", "/comments")])
def test_a_rate_limit_is_waited_out(github, bot, status, headers, wait, verb, path):
    issue = github.add_issue(KNOWN)
    github.fail(verb, path, status, SECONDARY, headers)
    assert bot.run(issue).outcome == "posted"
    assert (bot.waits, len(bot.said(issue))) == ([wait], 1)


@pytest.mark.parametrize("status", [403, 429])
def test_a_limit_that_lasts_too_long_fails_at_once(github, bot, status):
    issue = github.add_issue(KNOWN)
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3000)}
    github.fail("POST", "/comments", status, "API rate limit exceeded", headers)
    ran = bot.run(issue)
    assert (ran.status, bot.waits, bot.said(issue)) == (2, [], [])
    assert "rate limit is reached" in ran.log
    assert "Fix (verified)" in ran.summary


@pytest.mark.parametrize("status", [502, None], ids=["502", "lost response"])
@pytest.mark.parametrize("stored", [True, False])
def test_a_failed_post_ends_in_one_comment(github, bot, status, stored):
    issue = github.add_issue(KNOWN)
    github.fail("POST", "/comments", status, stored=stored)
    assert bot.run(issue).outcome == "posted"
    assert len(bot.said(issue)) == 1
    assert sum(call.path.endswith("/comments") for call in github.writes) == (1 if stored else 2)


def test_a_run_that_dies_after_posting_is_made_good_by_the_next(github, bot):
    issue = github.add_issue(KNOWN)
    github.fail("POST", "/reactions", 502, times=4)
    assert bot.run(issue).status == 2
    assert bot.run(issue).outcome == "unchanged"
    github.comments.clear()
    assert bot.run(issue).outcome == "silent"


def test_twins_from_two_runs_at_once_become_one(github, bot):
    issue = github.add_issue(KNOWN)
    bot.run(issue)
    [first] = github.comments_on(issue)
    github.add_comment(issue, first["body"], BOT)
    bot.run(issue)
    assert github.comments_on(issue) == [first]


def test_a_failed_edit_is_repeated(github, bot):
    issue = github.add_issue(KNOWN)
    bot.run(issue)
    issue["body"] = "Never mind."
    github.fail("PATCH", "", 502)
    assert bot.run(issue).outcome == "updated"
    assert "no longer applies" in bot.said(issue)[0]


def test_our_comment_is_found_beyond_the_first_hundred(github, bot):
    issue = github.add_issue(KNOWN)
    for _ in range(101):
        github.add_comment(issue, "Same here.", "passer-by")
    assert [bot.run(issue).outcome for _ in range(2)] == ["posted", "unchanged"]


@pytest.mark.parametrize("status", [404, 410])
def test_an_issue_deleted_at_the_last_moment(github, bot, status):
    github.fail("POST", "/comments", status, "Gone")
    ran = bot.run(github.add_issue(KNOWN))
    assert (ran.status, ran.outcome) == (0, "silent")
    assert "deleted meanwhile" in ran.summary


def test_an_issue_locked_at_the_last_moment(github, bot, monkeypatch):
    issue = github.add_issue(KNOWN)
    monkeypatch.setattr("triage.github.action.python_files", lambda *_: issue.update(locked=True) or ())
    ran = bot.run(issue)
    assert (ran.status, ran.outcome, len(github.writes)) == (0, "silent", 1)
    assert "locked" in ran.summary


def test_a_read_only_token_names_the_permission_and_keeps_the_result(github, bot):
    ran = bot.run(github.add_issue(KNOWN), token=READ_ONLY_TOKEN)
    assert (ran.status, len(github.writes), ran.outputs["verdict"]) == (2, 1, "known")
    assert "give the job `issues: write`" in ran.log
    assert "Fix (verified)" in ran.summary


def test_a_token_of_another_account_leaves_no_comment_to_duplicate(github, bot):
    issue = github.add_issue(KNOWN)
    ran = bot.run(issue, login="helper[bot]")
    assert (ran.status, bot.said(issue)) == (2, [])
    assert "set the input `login`" in ran.log


def test_an_oversized_answer_loses_its_largest_part_and_keeps_the_fix(github, bot, tmp_path):
    entry = shutil.copytree(ENTRIES / "ledger-key-missing", tmp_path / "ledger-key-missing") / "entry.toml"
    entry.write_text(entry.read_text().replace("It is older.", "très long " * 9000))
    bot.pipeline = Pipeline(bot.pipeline.settings.model_copy(update={"kb": (entry.parent,)}))
    issue = github.add_issue(KNOWN)
    ran = bot.run(issue)
    [comment] = bot.said(issue)
    assert all(part in comment for part in ("Fix (verified)", "Left out:", "</details>"))
    assert ran.summary.count("très long") == 9000


def test_a_server_that_is_down_is_named(waits):
    with StandIn() as github:
        github.fail("GET", "", None, times=4)
        with pytest.raises(TriageError, match=f"no answer from {github.url}/api/v3"):
            fetch_issue(Client(github.url, sleep=waits.append), FIRST)
    assert waits == [0.5, 1, 2]


def test_a_next_page_on_another_server_is_not_fetched(github, client):
    with StandIn() as other:
        github._page = lambda call, items: (items, {"Link": f'<{other.url}{call.path}>; rel="next"'})
        github.add_comment(github.add_issue(KNOWN), "Hello")
        with pytest.raises(TriageError, match="is not under"):
            fetch_thread(client, FIRST)
    assert other.calls == []


@pytest.mark.parametrize("data", [KNOWN.encode(), KNOWN.encode("utf-16"), gzip.compress(KNOWN.encode(), mtime=0)])
def test_an_attached_log_is_answered(github, bot, data):
    issue = github.add_issue(f"See [train.log]({github.attach('train.log', data)}).")
    assert bot.run(issue).outcome == "posted"
    assert {call.token for call in github.calls if "/files/" in call.path} == {None}


def test_the_token_is_not_forwarded_on_a_redirect(github, client):
    github.private.add(REPOSITORY)
    github.add_issue(github.attach("train.log", b"text"))
    assert fetch_thread(client, FIRST).attachments[0].data == b"text"
    downloads = [(call.path.startswith("/storage"), call.token) for call in github.calls if "/files/" in call.path]
    assert downloads == [(False, None), (False, TOKEN), (True, None)]


def test_a_public_issue_cannot_borrow_the_token_for_a_private_file(github, client):
    github.private.add("acme/secrets")
    github.add_issue(github.attach("secret.log", b"text"))
    thread = fetch_thread(client, FIRST)
    assert thread.attachments == ()
    assert "GitHub answered 404" in thread.notes[0]


def test_nothing_is_fetched_from_another_host(github, client):
    with StandIn() as other:
        elsewhere = other.attach("a.log", b"text")
        redirected = github.attach("b.log", b"text")
        github.redirects[redirected.removeprefix(github.url)] = elsewhere.replace("127.0.0.1", "localhost")
        github.add_issue(f"{elsewhere} {redirected}")
        assert "redirects away from GitHub" in fetch_thread(client, FIRST).notes[0]
    assert other.calls == []


def test_which_addresses_count_as_attachments():
    server = "https://github.com"
    good = [f"{server}/user-attachments/files/1/a%20b.log", f"{server}/a/b/files/2/out.txt"]
    bad = [f"{server}/user-attachments/files/1/../../x", f"{server}.example.invalid/a/b/files/2/out.txt"]
    assert attachment_urls(" ".join([*bad, f"({good[0]})", f"{good[1]}.", good[0]]), server) == good
    assert serves_attachments("https://objects.githubusercontent.com/x", server)
    assert not serves_attachments("http://objects.githubusercontent.com/x", server)
    assert not serves_attachments("https://notgithub.com.invalid/x", server)


def test_attachments_are_capped_in_size_and_number(github, client, monkeypatch):
    monkeypatch.setattr(attachments, "MOST_BYTES", 1 << 20)
    files = [github.attach("big.log", b"x" * (1 << 20) + b"x"), *(github.attach("a.log", b"x") for _ in range(6))]
    github.add_issue(" ".join(files))
    thread = fetch_thread(client, FIRST)
    assert len(thread.attachments) == 4
    assert thread.notes == (
        "Only the first 5 attachments were read.",
        "The attachment `big.log` was not read: it is over 1 MiB.",
    )


def test_an_attachment_that_fails_later_does_not_undo_the_answer(github, bot):
    issue = github.add_issue(github.attach("train.log", KNOWN.encode()))
    bot.run(issue)
    github.files.clear()
    assert bot.run(issue).outcome == "unchanged"
