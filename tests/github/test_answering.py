"""When the Action speaks, and what it says."""

import pytest

from tests.github.crashes import AMBIGUOUS, ENTRIES, KNOWN, KNOWN_ERROR, UNKNOWN, UNRUNNABLE, crash
from tests.github.standin import BOT, MAINTAINER, REPORTER, REPOSITORY
from tests.llm import reports
from tests.llm.scripted import Scripted
from triage.answer import Answer, Finding, Fix
from triage.github.drafts import draft_for
from triage.github.inputs import Inputs
from triage.pipeline import Pipeline
from triage.report import read_text
from triage.settings import Settings
from triage.tracker.indexing import index_tracker


def labels_of(issue):
    return [label["name"] for label in issue["labels"]]


def test_a_verified_fix_is_posted_with_the_proof_folded(github, bot):
    issue = github.add_issue(KNOWN)
    ran = bot.run(issue, labels="known-bug, has fix")
    [comment] = bot.said(issue)
    lead, folded = comment.split("<details>")
    assert lead.index("The settings lack a ledger") < lead.index("Fix (verified)") < lead.index('+ ledgers = {"main"')
    assert "Fingerprint" in folded
    assert (ran.outcome, ran.outputs["verdict"], ran.outputs["entry"]) == ("posted", "known", "ledger-key-missing")
    assert ran.outputs["fingerprint"] in folded
    assert ran.outputs["comment-url"] == github.comments_on(issue)[0]["html_url"]
    assert (labels_of(issue), issue["state"]) == (["known-bug", "has fix"], "open")


@pytest.mark.parametrize(
    ("body", "fixes", "post", "posted"),
    [
        (KNOWN, "not-run", "verified", False),
        (KNOWN, "not-run", "matched", True),
        (KNOWN, "failed", "matched", False),
        (KNOWN, "not-reproduced", "matched", False),
        (UNRUNNABLE, "not-run", "verified", False),
        (UNRUNNABLE, "not-run", "matched", True),
    ],
)
def test_unverified_fixes_need_post_matched(github, bot, body, fixes, post, posted):
    issue = github.add_issue(body)
    ran = bot.run(issue, fixes=fixes, post=post)
    assert ["**Not run:**" in comment for comment in bot.said(issue)] == [True] * posted
    assert "ledger" in ran.summary


def test_a_failed_fix_gives_way_to_one_that_passed(github, bot):
    issue = github.add_issue(KNOWN)
    bot.run(issue, fixes=["failed", "verified"])
    assert "pip install 'transformers<4.44'" in bot.said(issue)[0]
    assert "+ ledgers" not in bot.said(issue)[0]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"body": "Please add dark mode."}, "holds no crash"),
        ({"body": None}, "holds no crash"),
        ({"body": UNKNOWN}, "no known cause matches"),
        ({"author": "dependabot[bot]"}, "a bot opened"),
        ({"labels": ["No-Triage"]}, "opt-out label"),
        ({"state": "closed"}, "is closed"),
        ({"locked": True}, "is locked"),
        ({"deleted": True}, "was deleted"),
        ({"html_url": "https://example.invalid/other/place/issues/9"}, "was transferred"),
    ],
)
def test_silence(github, bot, fields, reason):
    ran = bot.run(github.add_issue(**{"body": KNOWN} | fields), skip_labels="no-triage")
    assert (ran.status, ran.outcome, ran.planned, github.writes) == (0, "silent", [], [])
    assert reason in ran.summary


def test_a_pull_request_costs_no_request(github, bot):
    ran = bot.reply(github.add_pull_request("A change", KNOWN), "/triage", MAINTAINER)
    assert (ran.outcome, github.calls) == ("silent", [])


def test_a_maintainers_answer_silences_it_until_a_maintainer_asks(github, bot):
    issue = github.add_issue(KNOWN)
    github.add_comment(issue, "Create the ledger first.")["author_association"] = "NONE"  # A private member.
    ran = bot.run(issue)
    assert "a maintainer has answered" in ran.summary
    assert "The settings lack a ledger" in ran.summary
    assert bot.reply(issue, "/triage", "passer-by").outcome == "silent"
    assert bot.reply(issue, "/triage", REPORTER).outcome == "silent"
    assert bot.reply(issue, "/triage please", MAINTAINER).outcome == "posted"


def test_a_maintainer_who_answers_during_the_run_is_not_talked_over(github, bot):
    issue = github.add_issue(KNOWN)
    ran = bot.run(issue, meanwhile=lambda: github.add_comment(issue, "I'm on it."))
    assert (ran.planned, bot.said(issue)) == (["ledger-key-missing"], [])


def test_a_result_does_not_vouch_for_versions_edited_in_during_the_run(github, bot):
    issue = github.add_issue(KNOWN)
    bot.run(issue, meanwhile=lambda: issue.update(body=KNOWN + "transformers==4.36.2"))
    assert bot.said(issue) == []


def test_one_comment_follows_the_issues_edits(github, bot):
    issue = github.add_issue(KNOWN, labels=["bug"])
    outcomes = [bot.run(issue, labels="bug,known-bug").outcome for _ in range(2)]
    issue["body"] = UNKNOWN
    outcomes.append(bot.run(issue, labels="bug,known-bug").outcome)
    [obsolete] = bot.said(issue)
    assert "no longer applies" in obsolete
    assert labels_of(issue) == ["bug"]
    issue["body"] = KNOWN
    outcomes.append(bot.run(issue).outcome)
    assert ["Fix (verified)" in comment for comment in bot.said(issue)] == [True]
    assert outcomes == ["posted", "unchanged", "updated", "updated"]


def test_a_verified_answer_outlives_a_run_that_could_not_happen(github, bot):
    issue = github.add_issue(KNOWN)
    bot.run(issue)
    assert bot.run(issue, fixes="not-run").outcome == "unchanged"
    assert bot.run(issue, fixes="failed").outcome == "updated"
    assert "no longer applies" in bot.said(issue)[0]


@pytest.mark.parametrize("reply", ["The ledger was filtered, I think.", "> 1. The ledger is empty\n\n{number}."])
def test_the_authors_reply_settles_a_question(github, bot, reply):
    issue = github.add_issue(AMBIGUOUS)
    assert bot.run(issue).outputs["verdict"] == "ambiguous"
    [question] = bot.said(issue)
    assert question.count("Did the ledger have rows when it was loaded?") == 1
    reply = reply.format(number=question.partition(". The ledger is filtered")[0][-1])
    assert bot.reply(issue, reply, "passer-by").outcome == "silent"
    assert bot.run(issue).outcome == "unchanged"
    assert bot.reply(issue, reply, REPORTER).outputs["entry"] == "ledger-filtered"
    assert bot.run(issue).outcome == "unchanged"
    [answer] = bot.said(issue)
    assert "possible causes" not in answer
    assert "Keep a row in the filtered ledger" in answer


def test_a_question_stands_when_the_chosen_cause_has_no_verified_fix(github, bot):
    issue = github.add_issue(AMBIGUOUS)
    bot.run(issue)
    assert bot.reply(issue, "1", REPORTER, fixes="not-run").outcome == "unchanged"


def test_asking_for_details_is_opt_in_and_the_reply_is_read(github, bot):
    issue = github.add_issue(crash("StallError: no luck", "/env/lib/python3.11/site-packages/acme/io.py"))
    bot.run(issue, ask_missing="true")
    assert "pip list" in bot.said(issue)[0]
    bot.reply(issue, "torch==2.4.0", REPORTER, ask_missing="true")
    assert "pip list" not in bot.said(issue)[0]


def test_triage_wrong_withdraws_for_good(github, bot):
    issue = github.add_issue(KNOWN)
    bot.run(issue, labels="known-bug")
    assert bot.reply(issue, "/triage wrong", REPORTER, labels="known-bug").outcome == "unchanged"
    command = github.add_comment(issue, "/Triage wrong, it is the driver")
    assert bot.run(issue, command).outcome == "withdrawn"
    del github.comments[command["id"]]
    assert bot.reply(issue, "/triage", MAINTAINER).outcome == "unchanged"
    [comment] = bot.said(issue)
    assert "withdrew" in comment
    assert "ledger" not in comment
    assert labels_of(issue) == []


def test_a_deleted_comment_does_not_come_back(github, bot):
    issue = github.add_issue(KNOWN)
    bot.run(issue)
    github.comments.clear()
    assert "comment was deleted" in bot.run(issue).summary
    bot.reply(issue, "/triage", MAINTAINER)
    assert bot.said(issue) == []


def test_only_mark_and_author_together_make_a_comment_ours(github, bot):
    issue = github.add_issue(KNOWN)
    forged = "<!-- triage:1 state=withdrawn -->\nNothing to see."
    github.add_comment(issue, forged, REPORTER)
    github.add_comment(issue, f"Another workflow quotes: {forged}", BOT)
    assert bot.run(issue).outcome == "posted"
    assert [call.verb for call in github.writes] == ["POST", "POST"]


def test_a_newer_releases_comment_is_left_alone(github, bot):
    issue = github.add_issue(KNOWN)
    github.add_comment(issue, "<!-- triage:2 state=answer -->", BOT)
    ran = bot.run(issue)
    assert (ran.status, github.writes) == (2, [])
    assert "upgrade the Action" in ran.log


def test_a_dry_run_shows_the_comment_and_writes_nothing(github, bot):
    ran = bot.run(github.add_issue(KNOWN), dry_run="true", labels="known-bug")
    assert (ran.outcome, github.writes) == ("dry-run", [])
    assert "Dry run, would comment" in ran.summary
    assert "Automatic answer by triage" in ran.summary


def test_a_wrong_input_is_named(github, bot):
    ran = bot.run(github.add_issue(KNOWN), post="always")
    assert (ran.status, github.calls) == (2, [])
    assert "::error title=triage::input post: Input should be 'verified' or 'matched'" in ran.log


def test_muted_and_own_entries_reach_the_settings():
    settings = Inputs.model_validate({"kb": f"{ENTRIES}\n", "muted": "a, b"}).settings()
    assert (settings.kb, settings.muted, settings.guess) == ((ENTRIES,), ("a", "b"), False)


LIBRARY = "/env/site-packages/transformers/trainer.py"


@pytest.mark.parametrize(
    ("frames", "ours"),
    [
        (("run.py", "/env/site-packages/coach/data.py", LIBRARY), "src/coach/data.py"),
        (("C:\\code\\trainer-main\\train.py", LIBRARY), "train.py"),
        (("/data/elsewhere/train.py", LIBRARY), None),
        (("/env/site-packages/coach/data.py", "/data/my_plugin.py", LIBRARY), None),
        (("run.py", LIBRARY), None),
    ],
)
def test_a_fault_in_this_repository_is_named_with_a_workaround(github, bot, frames, ours):
    github.tree = ["train.py", "src/coach/data.py", "src/transformers/trainer.py"]
    issue = github.add_issue(crash(KNOWN_ERROR, *frames))
    bot.run(issue)
    lead = bot.said(issue)[0].partition("<details>")[0]
    if ours:
        assert f"**In this repository's own code:** `{ours}:12`" in lead
        assert "Meanwhile (workaround, verified)" in lead
    assert ("Your code:" in lead, "this repository" in lead) == (not ours, bool(ours))


def test_the_same_crash_elsewhere_is_reason_enough(github, client, bot, tmp_path):
    settings = Settings(cache_dir=tmp_path, github_url=github.url, trackers=REPOSITORY, offline=False)
    github.close(github.add_issue(UNKNOWN), pull_request="Guard the total")
    issue = github.add_issue(UNKNOWN)
    index_tracker(client, REPOSITORY, settings, False, lambda _: None)
    bot.pipeline = Pipeline(settings)
    assert bot.run(issue).outcome == "posted"
    assert "Same failure as `#1`, fixed by `#2`" in bot.said(issue)[0]


@pytest.mark.parametrize("guess", [False, True])
def test_a_models_explanation_is_posted_only_when_switched_on(github, bot, guess):
    issue = github.add_issue(reports.UNKNOWN)
    with Scripted() as model:
        model.replies = [reports.proposal()]
        bot.pipeline = Pipeline(Inputs(llm=model.url, guess=guess).settings())
        bot.run(issue)
    assert ["A model's explanation" in comment for comment in bot.said(issue)] == [True] * guess


def test_a_number_given_for_an_earlier_question_does_not_settle_a_later_one(github, bot):
    issue = github.add_issue(AMBIGUOUS)
    bot.run(issue)
    assert bot.reply(issue, "1", REPORTER).outputs["verdict"] == "known"
    issue["body"] = UNKNOWN
    bot.run(issue)
    issue["body"] = AMBIGUOUS.replace("train.py", "evaluate.py")
    assert [bot.run(issue).outputs["verdict"] for _ in range(2)] == ["ambiguous", "ambiguous"]
    assert bot.reply(issue, "2", REPORTER).outputs["verdict"] == "known"
    assert bot.run(issue).outcome == "unchanged"


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(("post", "posted"), [("verified", False), ("matched", True)])
def test_findings_with_nothing_to_run_need_post_matched(count, post, posted):
    findings = tuple(Finding(f"slip:{n}", "A slip", "It slipped.", fixes=(Fix("Undo it"),)) for n in range(count))
    draft = draft_for(Answer("issue", read_text(UNKNOWN), {}, findings), Inputs(post=post))
    assert bool(draft) == posted
    assert not (draft and "Not run" in draft.text)
