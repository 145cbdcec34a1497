"""Which earlier issues an answer links, and how."""

import pytest
from markdown_it import MarkdownIt

from tests.github.standin import REPOSITORY
from tests.tracker.crashes import OTHER, SEAL, crash
from triage import to_json, to_markdown
from triage.pipeline import Pipeline
from triage.tracker.search import TrackerSearch

AGAIN = crash(home="grace", shard=41, code="out.close()")


def numbers(answer):
    return [item.issue.number for item in answer.related]


def test_the_same_crash_is_linked_with_its_fix(github, index, explain):
    github.add_issue(crash())
    github.close(github.add_issue(crash(shard=5)), pull_request="Close the manifest")
    github.add_issue(OTHER)
    index()
    answer = explain(AGAIN, f"{REPOSITORY}#9")
    assert (answer.verdict, answer.same_crash.issue.number, numbers(answer)) == ("unknown", 2, [2])
    assert "**Same failure as `#2`, fixed by `#3`:**" in to_markdown(answer)
    assert f"`{REPOSITORY}#2`" in to_markdown(explain(AGAIN))
    assert to_json(answer)["related"][0]["fixed_by"] == f"{github.url}/{REPOSITORY}/pull/3"


def test_a_closing_commit_is_linked(github, index, explain):
    github.close(github.add_issue(crash()), commit="ab" * 20)
    index()
    assert explain(AGAIN).same_crash.fix_url == f"{github.url}/{REPOSITORY}/commit/{'ab' * 20}"


def test_only_a_maintainers_reply_is_quoted(github, index, explain):
    issue = github.add_issue(crash())
    reply = github.add_comment(issue, "> It stops\nFlush the manifest first.")
    github.add_comment(issue, "A much longer theory from somebody who was passing by.", author="stranger")
    index()
    answer = explain(AGAIN)
    assert "A maintainer replied: `Flush the manifest first.`" in to_markdown(answer)
    assert answer.same_crash.reply_url == reply["html_url"]


def test_an_issue_is_never_linked_to_itself(github, index, explain):
    github.add_issue(crash())
    index()
    assert numbers(explain(crash())) == [1]
    assert numbers(explain(crash(), f"{REPOSITORY.upper()}#1")) == []


def test_an_issue_without_a_crash_can_be_close_by_its_title(github, index, explain):
    github.add_issue("See the screenshot.", "Could not seal shard because its manifest is still open")
    github.add_issue("It would be nice.", "Document how a shard is sealed")
    index()
    answer = explain(AGAIN)
    assert (answer.same_crash, numbers(answer)) == (None, [1])


def test_at_most_three_close_ones_are_linked(github, index, explain):
    for _ in range(5):
        github.add_issue(f"ShardError: {SEAL.format(shard=8)}")
    index()
    answer = explain(AGAIN)
    assert (answer.same_crash, numbers(answer)) == (None, [1, 2, 3])


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (crash(), OTHER),
        (crash(), crash(kind="TimeoutError")),
        (crash("'labels'", "KeyError"), crash("'tokens'", "KeyError")),
        (crash("", "AssertionError"), crash("", "AssertionError", "connect", code="join()")),
        (
            crash("seal() got an unexpected keyword argument 'level'", "TypeError"),
            crash("seal() got an unexpected keyword argument 'workers'", "TypeError"),
        ),
    ],
    ids=["unrelated", "type", "key", "no message", "keyword"],
)
def test_another_crash_is_not_linked(github, index, explain, earlier, later):
    github.add_issue(earlier)
    index()
    assert numbers(explain(earlier)) == [1]
    assert numbers(explain(later)) == []


def test_a_crash_that_says_nothing_of_its_cause_is_never_the_same(github, index, explain):
    killed = "torch.distributed.elastic.multiprocessing.api: failed (exitcode: -9) local_rank: 0 (pid: 7)"
    github.add_issue(killed)
    index()
    assert explain(killed).failure
    assert explain(killed).same_crash is None


def test_an_issues_text_is_redacted_and_stays_text(github, index, explain, pipeline):
    secret = "hf_" + "a1" * 17
    issue = github.add_issue(crash(code=f"login('{secret}')"), title=f"` @octocat [x](https://example.com) {secret}")
    github.add_comment(issue, f"` <img src=x> @octocat {secret}")
    index()
    assert secret.encode() not in next(pipeline.settings.cache_dir.glob("trackers/*/*.sqlite")).read_bytes()
    inline = [child for token in MarkdownIt().parse(to_markdown(explain(AGAIN))) for child in token.children or ()]
    links = [token.attrs["href"] for token in inline if token.type == "link_open"]
    assert [link.partition("#")[0] for link in links] == [issue["html_url"]] * 2
    assert not any("octocat" in token.content for token in inline if token.type != "code_inline")


def test_several_trackers_are_searched_and_an_absent_one_is_noted(github, index, pipeline, explain):
    github.add_issue(OTHER)
    github.add_issue(crash(), repository="acme/sharder")
    for repository in (REPOSITORY, "acme/sharder"):
        index(repository)
    several = Pipeline(pipeline.settings.model_copy(update={"trackers": ("acme/new", REPOSITORY, "Acme/Sharder")}))
    several.matcher = pipeline.matcher
    answer = several.diagnose(explain(AGAIN).report, "report", f"{REPOSITORY}#1")
    assert "Same failure as `acme/sharder#1`" in to_markdown(answer)
    assert "run `triage index tracker acme/new`" in answer.notes[-1]


def test_without_the_embedding_model_fingerprints_still_match(github, index, pipeline, explain):
    github.add_issue(crash())
    index()
    [found], notes = TrackerSearch(pipeline.settings, None).related(explain(AGAIN).failure)
    assert (found.same, notes) == (True, [])
