"""`triage explain ISSUE_URL` and `triage replay`, as a user calls them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.github.crashes import AMBIGUOUS, ENTRIES, KNOWN, UNKNOWN, crash
from tests.github.standin import REPORTER, REPOSITORY


@pytest.fixture
def triage(github):
    def call(*arguments):
        variables = os.environ | github.variables | {"TRIAGE_KB": str(ENTRIES)}
        command = [sys.executable, "-m", "triage", *arguments]
        return subprocess.run(command, env=variables, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    return call


@pytest.fixture
def history(github):
    github.close(github.add_issue(KNOWN, "No ledger \x1b[2J"), pull_request="Create the main ledger")
    github.add_comment(github.add_issue(AMBIGUOUS), "Your filter drops every row.")
    for _ in range(3):
        github.add_issue(UNKNOWN)
    github.add_issue(crash("OverflowError: seen once"))
    github.add_comment(github.add_issue("It crashes."), KNOWN, REPORTER)


def test_explain_reads_issues_and_names_those_it_cannot(github, triage):
    issue = github.add_issue(github.attach("train.log", KNOWN.encode()))
    missing = f"{github.url}/{REPOSITORY}/issues/2"
    done = triage(
        "explain", "--json", "--no-verify", issue["html_url"], missing, "https://example.invalid/a/b/issues/1"
    )
    answered, absent, foreign = map(json.loads, done.stdout.splitlines())
    assert (answered["source"], answered["matches"][0]["id"]) == (issue["html_url"], "ledger-key-missing")
    assert "acme/trainer#2 does not exist" in absent["error"]
    assert "set TRIAGE_GITHUB_URL" in foreign["error"]
    assert (done.returncode, github.writes) == (2, [])


def test_replay_sets_each_answer_beside_the_ending(github, triage, history):
    done = triage("replay", REPOSITORY)
    text = " ".join(done.stdout.replace("`", "").split())
    assert "Fix: Give the ledger a default Really: closed by the pull request Create the main ledger" in text
    assert "Really: a maintainer replied Your filter drops every row." in text
    assert "Issues read: 7, of which 6 with a crash." in text
    assert text.endswith("ZeroDivisionError: the ledger's total is nought in #6 #5 #4")
    assert "\x1b" not in done.stdout
    assert (done.returncode, github.writes) == (0, [])


def test_replay_keeps_what_it_read_before_a_rate_limit(github, triage, history):
    github.fail("GET", "/issues/1/timeline", 429, "API rate limit exceeded", {"retry-after": "3000"})
    done = triage("replay", REPOSITORY, "--json", "--last", "7")
    replayed = json.loads(done.stdout)
    assert [issue["said"] for issue in replayed["issues"]] == ["nothing"] * 5 + ["question"]
    assert [group["issues"] for group in replayed["recurring"]] == [[6, 5, 4]]
    assert (done.returncode, replayed["complete"]) == (2, False)
    assert "stopped after 6 issues: GitHub's rate limit" in done.stderr
