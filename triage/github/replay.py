"""What the bot would have said about past issues, beside how they really ended. Nothing is posted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from triage.answer import Answer
from triage.github.drafts import draft_for, reason_for_silence
from triage.github.inputs import Inputs, Post
from triage.issues.client import Client
from triage.issues.endings import Ending, ending_of
from triage.issues.model import Issue, list_issues
from triage.issues.threads import report_of, with_attachments
from triage.pipeline import Pipeline
from triage.quoting import quoted
from triage.redaction import printable, redact
from triage.render.blocks import Block, paragraph
from triage.render.fixes import offered_fixes
from triage.render.view import headline
from triage.verify.observer import Observer

_MOST_RECURRING = 10
_MOST_EXAMPLES = 8
_SAYINGS = {
    "answer": "answered",
    "answer-if-verified": "answered, if the fix passes its run",
    "question": "asked which cause it is",
    "lead": "linked an earlier issue",
    "nothing": "said nothing",
}
_ENDINGS = {
    "pull-request": "closed by the pull request",
    "commit": "closed by the commit",
    "reply": "a maintainer replied",
    "closed": "closed with no maintainer's reply",
    "open": "open with no maintainer's reply",
}


@dataclass(frozen=True)
class Replayed:
    issue: Issue
    answer: Answer
    said: str
    """A key of `_SAYINGS`."""
    reason: str = ""
    comment: str | None = None
    ending: Ending | None = None
    """Looked up only for a crash."""


def replay(
    client: Client, repository: str, last: int, pipeline: Pipeline, post: Post, observer: Observer
) -> Iterator[Replayed]:
    """Newest first. Only the opening post is read, as the bot would have met it."""
    for issue in islice(list_issues(client, repository), last):
        observer.progress(f"Reading #{issue.ref.number}")
        report = report_of(with_attachments(client, issue))
        answer = pipeline.explain(report, issue.url, issue=str(issue.ref), observer=observer, model="off")
        answer = _without_hindsight(answer, issue)
        replayed = _said(issue, answer, Inputs(post=post))
        yield replace(replayed, ending=ending_of(client, issue)) if answer.failure else replayed


def recurring(replayed: Sequence[Replayed]) -> list[list[Replayed]]:
    """Crashes that no entry explains, by fingerprint, the commonest first."""
    groups = defaultdict(list)
    for item in replayed:
        if item.answer.verdict == "unknown":
            groups[item.answer.fingerprint].append(item)
    return sorted((group for group in groups.values() if len(group) > 1), key=len, reverse=True)[:_MOST_RECURRING]


def issue_blocks(item: Replayed) -> Iterator[Block]:
    assert item.ending
    yield paragraph(f"`#{item.issue.ref.number}`", quoted(_clean(item.issue.title), 90))
    if item.said == "nothing":
        yield paragraph("Would have:", f"said nothing, as {item.reason}. {_error(item)}", "quiet")
    else:
        yield paragraph("Would have:", f"{_SAYINGS[item.said]}. {_gist(item)}", "good")
    text = quoted(_clean(item.ending.text), 300) if item.ending.text else ""
    yield paragraph("Really:", f"{_ENDINGS[item.ending.kind]} {text} {quoted(item.ending.url)}")


def summary_blocks(replayed: Sequence[Replayed]) -> Iterator[Block]:
    crashes = [item for item in replayed if item.answer.failure]
    counts = {saying: sum(item.said == said for item in crashes) for said, saying in _SAYINGS.items()}
    yield paragraph("Issues read:", f"{len(replayed)}, of which {len(crashes)} with a crash.")
    yield from (paragraph(f"Would have {saying}:", str(count)) for saying, count in counts.items() if count)
    groups = recurring(replayed)
    yield paragraph("Unanswered crashes that recur:", "write these entries next." if groups else "none.")
    for group in groups:
        numbers = " ".join(f"#{item.issue.ref.number}" for item in group[:_MOST_EXAMPLES])
        yield paragraph(f"{len(group)} times `{group[0].answer.fingerprint}`", f"{_error(group[0])} in `{numbers}`")


def as_json(replayed: Sequence[Replayed], complete: bool) -> dict[str, Any]:
    groups = [
        {"fingerprint": group[0].answer.fingerprint, "issues": [item.issue.ref.number for item in group]}
        for group in recurring(replayed)
    ]
    return {"schema": 1, "complete": complete, "issues": [_issue_json(item) for item in replayed], "recurring": groups}


def _issue_json(item: Replayed) -> dict[str, Any]:
    ending = item.ending
    return {
        "number": item.issue.ref.number,
        "url": item.issue.url,
        "verdict": item.answer.verdict,
        "entries": [match.id for match in item.answer.matches],
        "fingerprint": item.answer.fingerprint,
        "said": item.said,
        "comment": item.comment,
        "ending": ending and {"kind": ending.kind, "url": ending.url, "text": _clean(ending.text)},
    }


def _without_hindsight(answer: Answer, issue: Issue) -> Answer:
    home = issue.ref.repository.lower()
    earlier = (
        item for item in answer.related if item.repository.lower() != home or item.issue.number < issue.ref.number
    )
    return replace(answer, related=tuple(earlier))


def _said(issue: Issue, answer: Answer, inputs: Inputs) -> Replayed:
    if issue.author.bot:
        return Replayed(issue, answer, "nothing", "a bot opened the issue")
    draft = draft_for(answer, inputs)
    if not (draft and draft.mark.state == "answer") and answer.verdict == "known":
        match = answer.matches[0]
        if match.plan and match.plan.fixes and match.result is None:
            unchecked = draft_for(answer, Inputs(post="matched"))
            return Replayed(issue, answer, "answer-if-verified", comment=unchecked.text if unchecked else None)
    if draft is None:
        return Replayed(issue, answer, "nothing", reason_for_silence(answer, inputs))
    return Replayed(issue, answer, draft.mark.state, comment=draft.text)


def _gist(item: Replayed) -> str:
    if item.said == "lead" and item.answer.same_crash:
        return quoted(item.answer.same_crash.url)
    causes = " Or: ".join(f"{headline(match)} (`{match.id}`)" for match in item.answer.matches)
    fixes = offered_fixes(item.answer.matches[0], verified_only=False) if item.answer.verdict == "known" else []
    return f"{causes} Fix: {fixes[0].title}" if fixes else causes


def _error(item: Replayed) -> str:
    assert item.answer.failure
    return quoted(f"{item.answer.failure.type}: {item.answer.failure.message}", 120)


def _clean(text: str) -> str:
    return redact(printable(text))
