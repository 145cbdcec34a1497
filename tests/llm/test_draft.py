"""Scripted drafts, really run in the sandbox."""

import pytest
from typer.testing import CliRunner

from tests.github.standin import StandIn
from tests.llm.reports import KNOWN, TAGS_REPRO, drafted
from tests.llm.scripted import edit
from triage import TriageError
from triage.authoring.draft import Order, Subject, draft_entry
from triage.authoring.lint import lint_entry
from triage.cli import app
from triage.pipeline import Pipeline
from triage.report import read_text
from triage.verify.sandbox.bubblewrap import bubblewrap_problem

sandboxed = pytest.mark.skipif(bool(bubblewrap_problem()), reason="drafts run only under bubblewrap")

THREAD = KNOWN.replace("release-7.0", "release-1.2")


@pytest.fixture
def drafting(with_model, tmp_path):
    def run(attempts=1, text=THREAD):
        pipeline, problems = with_model(), []
        solved = Subject(pipeline.diagnose(read_text(text), "thread"), text)
        order = Order(tmp_path / "drafts", "tags", attempts, ["packaging"])
        return draft_entry(solved, order, pipeline, rejected=lambda _, problem: problems.append(problem)), problems

    return run


@sandboxed
def test_errors_are_fed_back_until_a_draft_passes(server, drafting, plain):
    server.replies = [drafted(fix=edit("version = Version(tag)", "version = Version('0.0')")), drafted()]
    folder, problems = drafting(attempts=3)
    assert (len(problems), len(server.requests)) == (1, 2)
    assert "AssertionError" in server.asked(1)
    assert sorted(path.name for path in folder.iterdir()) == ["entry.toml", "passed.json", "repro.py"]
    reviewing = Pipeline(plain.settings.model_copy(update={"kb": (folder.parent,)}))
    assert lint_entry("tags", reviewing) == []
    assert [match.id for match in reviewing.diagnose(read_text(THREAD), "thread").matches] == ["tags"]


RAISES = """from packaging.version import InvalidVersion
raise InvalidVersion("Invalid " + "version: 'release-1.2'")
"""


@sandboxed
@pytest.mark.parametrize(
    ("draft", "problem"),
    [
        ({"script": TAGS_REPRO.replace('"release-1.2"', '"1.2"')}, "ran without failing"),
        ({"script": TAGS_REPRO.replace('"release-1.2"', "1 / 0")}, "ended in another way"),
        ({"script": RAISES + TAGS_REPRO, "fix": edit(RAISES.strip(), "")}, "raises the error itself"),
        ({"script": f"print('Traceback (most recent call last):')\n{TAGS_REPRO}"}, "spells out the error"),
        ({"script": TAGS_REPRO.replace("version.minor == 2", "True")}, "must assert on a value"),
        ({"script": f"{TAGS_REPRO}(\n"}, "not valid Python"),
        ({"fix": edit("version = Version(tag)", "try: Version(tag)\nexcept: pass")}, "not catch the error"),
        ({"fix": edit("    assert version.minor == 2", "    pass")}, "changes check()"),
        ({"fix": edit("version = Version(tag)", "raise SystemExit(0)")}, "before check() completed"),
        ({"fix": edit("no such line", "")}, "matches 0 times"),
        ({"fix": ""}, "has no fix"),
        ({"packages": "packaging, left-pad"}, "'left-pad' is not an allowed package"),
        ({"install": "left-pad>=1,<2"}, "'left-pad>=1,<2' is not an allowed package"),
        ({"install": "packaging @ file:///packaging.whl"}, "not an allowed package"),
        ({"install": "--no-binary packaging"}, "not a package's name"),
        ({"title": ""}, "no line for TITLE"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_draft_is_not_written(server, drafting, tmp_path, draft, problem):
    server.replies = [drafted(**draft)]
    folder, [found] = drafting()
    assert problem in found
    assert folder is None
    assert not (tmp_path / "drafts").exists()


@sandboxed
def test_the_same_message_from_another_place_is_not_the_reported_crash(server, drafting):
    server.replies = [drafted()]
    assert "but the report in parse_tag" in drafting(text=THREAD.replace("in __init__", "in parse_tag"))[1][0]


@sandboxed
def test_a_draft_sees_no_files_variables_or_network(server, drafting, tmp_path, monkeypatch):
    monkeypatch.setenv("TRIAGE_LLM_API_KEY", "open-sesame")
    (tmp_path / "private").write_text("private")
    probe = f"""import os, socket
assert not os.path.exists({str(tmp_path / "private")!r})
assert "TRIAGE_LLM_API_KEY" not in os.environ
assert socket.socket().connect_ex(("127.0.0.1", {server.server_port})) != 0
"""
    server.replies = [drafted(probe + TAGS_REPRO, title="""It's ''' and " \\ and\ttabs""")]
    assert drafting() == (tmp_path / "drafts" / "tags", [])


@sandboxed
@pytest.mark.parametrize(("text", "asked"), [("Sorry, what?", 3), ("UNSOLVED", 1)])
def test_attempts_are_bounded(server, drafting, text, asked):
    server.replies = [text]
    assert drafting(attempts=3)[0] is None
    assert len(server.requests) == asked


def test_without_bubblewrap_nothing_is_asked_or_run(server, drafting, monkeypatch):
    monkeypatch.setattr("triage.authoring.draft.bubblewrap_problem", lambda: "bubblewrap is not installed")
    with pytest.raises(TriageError, match="only under full isolation"):
        drafting()
    assert not server.requests


@sandboxed
def test_the_command_drafts_from_an_issue_and_never_overwrites(server, plain, tmp_path):
    server.replies = [drafted()]
    with StandIn() as github:
        issue = github.add_issue(THREAD)
        github.add_comment(issue, "Take the prefix off first.")
        github.close(issue, pull_request="Accept prefixed tags")
        command = ["kb", "draft", issue["html_url"], "--llm", server.url, "--allow", "packaging", "--out", tmp_path]
        variables = {**github.variables, "TRIAGE_CACHE_DIR": str(plain.settings.cache_dir)}
        first, second = (CliRunner().invoke(app, list(map(str, command)), env=variables) for _ in range(2))
    assert first.exit_code == 0, first.output
    assert "Take the prefix off first." in server.asked()
    assert "Accept prefixed tags" in server.asked()
    assert issue["html_url"] in (tmp_path / "invalid-version-release" / "entry.toml").read_text()
    assert "exists already" in str(second.exception)
