from itertools import islice

import pytest

from tests.github import openapi
from tests.github.standin import REPORTER, REPOSITORY
from triage.errors import TriageError
from triage.issues.addresses import IssueRef, api_url, parse_issue_url, parse_repository
from triage.issues.client import Client
from triage.issues.endings import ending_of
from triage.issues.model import fetch_issue, list_issues
from triage.issues.threads import fetch_thread, report_of

CRASH = "Traceback (most recent call last):\n  File \"train.py\", line 3, in <module>\nKeyError: 'loss'\n"
FIRST = IssueRef(REPOSITORY, 1)


@pytest.mark.parametrize("ending", ["", "/", "#issuecomment-5", "?notification_referrer_id=1"])
def test_issue_addresses(ending):
    assert parse_issue_url(f"https://github.com/a/b.js/issues/7{ending}", "https://github.com") == IssueRef("a/b.js", 7)


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com.example.invalid/a/b/issues/7",
        "https://github.com@example.invalid/a/b/issues/7",
        "https://github.com/a/b/pull/7",
        "https://github.com/a/../issues/7",
        "https://[github.com/a/b/issues/7",
    ],
)
def test_other_addresses_are_refused(url):
    with pytest.raises(TriageError, match="is not"):
        parse_issue_url(url, "https://github.com")


def test_each_kind_of_github_has_its_api():
    assert api_url("https://github.com") == "https://api.github.com"
    assert api_url("https://acme.ghe.com") == "https://api.acme.ghe.com"
    assert api_url("https://git.acme.invalid") == "https://git.acme.invalid/api/v3"


def test_a_repository_is_named_or_linked():
    assert parse_repository("https://github.com/a/b.git", "https://github.com") == "a/b"
    with pytest.raises(TriageError, match="OWNER/REPO"):
        parse_repository("a/b/../c", "https://github.com")


def test_the_report_is_the_authors_words_only(github, client):
    issue = github.add_issue(None)
    github.add_comment(issue, "Maybe transformers==4.1.0?\n" + CRASH.replace("KeyError", "OSError"), "passer-by")
    github.add_comment(issue, f"> Maybe transformers==4.1.0?\n\nNo. Here it is:\n{CRASH}", REPORTER)
    report = report_of(fetch_thread(client, FIRST))
    assert (report.failure.type, report.others, dict(report.stated)) == ("KeyError", (), {})


def test_issues_are_paged_lazily_without_pull_requests(github, client):
    for _ in range(101):
        github.add_issue("text")
    github.add_pull_request("A change")
    assert [issue.ref.number for issue in islice(list_issues(client, REPOSITORY), 2)] == [101, 100]
    assert len(github.calls) == 1
    assert len(list(list_issues(client, REPOSITORY))) == 101


def test_a_private_issue_asks_for_a_token(github):
    github.add_issue(CRASH)
    github.private.add(REPOSITORY)
    with pytest.raises(TriageError, match=r"acme/trainer#1 does not exist, or it is private \(set GH_TOKEN\)"):
        fetch_issue(Client(github.url), FIRST)


def test_endings(github, client):
    fixed, committed, answered, dropped, waiting = (github.add_issue(CRASH) for _ in range(5))
    github.close(fixed, pull_request="Return the loss")
    github.close(committed, commit="abc123")
    github.add_comment(answered, "Pass labels to the model.")
    github.add_comment(answered, "Closing.")
    github.add_pull_request("Only mentions it", "See #4", mentions=dropped)
    github.add_pull_request("In a fork", "Fixes #4", mentions=dropped, repository="fork/trainer")
    github.close(dropped, reason="not_planned")
    github.add_comment(waiting, "/triage")
    endings = [ending_of(client, issue) for issue in reversed(list(list_issues(client, REPOSITORY)))]
    assert [(ending.kind, ending.text) for ending in endings] == [
        ("pull-request", "Return the loss"),
        ("commit", "abc123"),
        ("reply", "Pass labels to the model."),
        ("closed", ""),
        ("open", ""),
    ]


def test_the_description_rejects_a_wrong_reply(github):
    issue = github.add_issue(CRASH, number="one")
    with pytest.raises(Exception, match="'one' is not of type 'integer'"):
        openapi.check_reply("/repos/{owner}/{repo}/issues/{issue_number}", "GET", 200, issue)
