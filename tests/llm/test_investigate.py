"""A model's repro and fix for an unsolved crash, really run in the sandbox."""

import json
import re

import pytest

from tests.github.standin import BOT, MAINTAINER, REPORTER, REPOSITORY, TOKEN, StandIn
from tests.llm.reports import KNOWN, TAGS_REPRO, drafted
from tests.support import triage
from triage.verify.sandbox.command import bubblewrap_problem

pytestmark = pytest.mark.skipif(bool(bubblewrap_problem()), reason="a model's code runs only under bubblewrap")

REPORT = KNOWN.replace("release-7.0", "release-1.2") + "\npackaging==24.2\n"
PASSES = TAGS_REPRO.replace('"release-1.2"', '"1.2"')


@pytest.fixture
def settings(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {"TRIAGE_LLM": server.url, "TRIAGE_PACKAGES": "packaging", "TRIAGE_GUESS": "false"}


def test_a_proven_idea_becomes_a_draft_entry(server, settings, tmp_path):
    server.replies = [drafted(PASSES), drafted()]
    done = triage("explain", "-", "--investigate", "--json", stdin=REPORT, **settings)
    answer = json.loads(done.stdout)
    outcome = answer["llm"]["investigation"]
    assert (answer["verdict"], outcome["proven"], outcome["versions"]) == ("unknown", True, {"packaging": "24.2"})
    assert outcome["on_reported_versions"]
    assert "removeprefix" in outcome["finding"]["fixes"][0]["diff"]
    assert outcome["finding"]["fixes"][0]["cost"] == "None."
    assert (tmp_path / outcome["draft"] / "entry.toml").exists()
    assert "<evidence>" in server.asked(0)
    assert "ran without failing" in server.asked(1)


def test_an_idea_that_does_not_hold_is_called_not_proven(server, settings, tmp_path):
    server.replies = [drafted(PASSES)]
    assert "Investigation (not proven)" in triage("explain", "-", "--investigate", stdin=REPORT, **settings).stdout
    assert not (tmp_path / "drafts").exists()


def test_it_refuses_without_a_model_or_without_bubblewrap(server, settings):
    assert "needs a model" in triage("explain", "-", "--investigate", stdin=REPORT).stderr
    done = triage("explain", "-", "--investigate", stdin=REPORT, PATH="", **settings)
    assert (done.returncode, server.requests) == (2, [])
    assert "only under full isolation" in done.stderr


@pytest.fixture
def jobs(settings, tmp_path):
    """The workflow's three jobs, each a process with only the variables that its job has."""
    with StandIn() as github:
        issue = github.add_issue(REPORT)

        def step(name, handed="", **variables):
            (tmp_path / "output").write_text("")
            files = {"GITHUB_EVENT_PATH": "event.json", "GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary"}
            done = triage(
                "action", name, INPUT_INVESTIGATION=handed, GITHUB_REPOSITORY=REPOSITORY, **files, **variables
            )
            found = re.search(r"investigation<<\w+\n(.*)\n", (tmp_path / "output").read_text())
            return found[1] if found else done.stdout

        def run(author, **extra):
            comment = github.add_comment(issue, "/triage investigate", author)
            (tmp_path / "event.json").write_text(json.dumps({"action": "created", "issue": issue, "comment": comment}))
            proposed = step("propose", **github.variables, **settings)
            if not proposed.startswith("{"):
                return proposed
            ran = step("investigate", proposed, **extra)
            if not ran.startswith("{"):
                return ran
            assert TOKEN not in proposed + ran
            step("report", ran, **github.variables)
            return github.comments_on(issue, BOT)[-1]["body"]

        yield run


def test_a_maintainers_command_ends_in_a_comment_and_a_draft(server, jobs, tmp_path):
    server.replies = [drafted()]
    comment = jobs(MAINTAINER)
    assert "failed the same way in the same function, and passed with its fix, on the reported versions" in comment
    assert "def check():" in (tmp_path / "summary").read_text()


def test_nobody_else_can_ask(server, jobs):
    assert "not a maintainer's" in jobs(REPORTER)
    assert not server.requests


def test_a_job_that_holds_a_token_runs_nothing(server, jobs):
    server.replies = [drafted()]
    assert 'give it `token: ""`' in jobs(MAINTAINER, HAS_TOKEN="true")
