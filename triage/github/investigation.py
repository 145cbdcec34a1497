"""A maintainer's `/triage investigate`, in three jobs, so that the one which runs a model's code holds no token.

`propose` has the model's key and may read issues. `run` has nothing. `report` may comment.
"""

import os
from typing import Literal

from pydantic import Field, ValidationError

from triage.answer import Answer
from triage.authoring import draft
from triage.authoring.investigate import proven, runnable_packages, subject_of
from triage.errors import TriageError, describe
from triage.github import policy, workflow
from triage.github.events import Skipped, read_event
from triage.github.inputs import Inputs
from triage.issues.client import Client
from triage.issues.model import Issue, fetch_comments, fetch_issue
from triage.issues.threads import report_of, with_attachments
from triage.kb.passes import PASS_FILE
from triage.kb.schema import Frozen
from triage.llm.assist import Investigation
from triage.llm.draft import Rejected
from triage.pipeline import Pipeline
from triage.redaction import redact
from triage.render.blocks import Block, CodeBlock, paragraph
from triage.render.markdown import render_blocks
from triage.render.model import investigation_blocks
from triage.verify.observer import Observer

_ATTEMPTS = 3


class _ProposalHandoff(Frozen):
    format: Literal[1] = 1
    model: str
    fingerprint: str
    files: dict[Literal["entry.toml", "repro.py", "passed.json"], str] = {}
    raised_in: tuple[str, str] | None = None
    """The package and the function."""
    problem: str = Field(default="", max_length=500)


def propose(inputs: Inputs, client: Client, pipeline: Pipeline) -> None:
    try:
        _, answer = _asked_about(inputs, client, pipeline)
    except Skipped as reason:
        print(f"Nothing to investigate: {reason}.")
        return
    assert answer.failure
    subject, allowed = subject_of(answer, pipeline), draft.allowed_with(runnable_packages(answer, pipeline.settings))
    model = pipeline.model.name(pipeline.model.deadline())
    outcome: dict[str, object] = {}
    last = None
    for _ in range(_ATTEMPTS):
        reply = draft.ask(subject, allowed, last, pipeline)
        try:
            outcome = {"files": draft.files_from(reply, subject, allowed, pipeline.settings)}
            break
        except Rejected as problem:
            last, outcome = (reply, str(problem)), {"problem": _first_line(problem)}
    known = {"model": model, "fingerprint": answer.fingerprint, "raised_in": draft.raised_in(answer.failure)}
    workflow.set_outputs({"investigation": _ProposalHandoff.model_validate(known | outcome).model_dump_json()})


def run(pipeline: Pipeline) -> None:
    if os.environ.get("HAS_TOKEN") == "true" or os.environ.get("TRIAGE_LLM_API_KEY"):
        raise TriageError('the `investigate` stage runs code that a model wrote; give it `token: ""` and no key')
    handoff = _received()
    settings = draft.isolated(pipeline.settings)
    if handoff.files:
        observer = Observer(lambda step: print(step, flush=True))
        try:
            files = draft.tried(_files(handoff), "draft", handoff.raised_in, settings, observer)
            handoff = handoff.model_copy(update={"files": files})
        except Rejected as problem:
            handoff = handoff.model_copy(update={"files": {}, "problem": _first_line(problem)})
    workflow.set_outputs({"investigation": handoff.model_dump_json()})


def report(inputs: Inputs, client: Client, pipeline: Pipeline) -> None:
    """A comment of its own, so that later runs, which rewrite the bot's answer, leave it alone."""
    handoff = _received()
    try:
        issue, answer = _asked_about(inputs, client, pipeline)
        if answer.fingerprint != handoff.fingerprint:
            raise Skipped("the issue now shows another crash")
    except Skipped as reason:
        print(f"No comment: {reason}.")
        return
    passed = PASS_FILE in handoff.files
    outcome = proven(_files(handoff), answer) if passed else Investigation(problem=handoff.problem or "It was not run.")
    blocks: list[Block] = list(investigation_blocks(outcome, handoff.model))
    workflow.summarise(render_blocks(blocks))
    if passed:
        blocks.append(paragraph("Draft entry:", "its files are in the summary of this workflow's run."))
        for name, text in handoff.files.items():
            workflow.summarise(render_blocks([paragraph(f"`{name}`"), CodeBlock(text)]))
    if not inputs.dry_run:
        comment = client.request("POST", f"{issue.ref.path}/comments", {"body": render_blocks(blocks)})
        workflow.set_outputs({"outcome": "posted", "comment-url": comment["html_url"]})


def _asked_about(inputs: Inputs, client: Client, pipeline: Pipeline) -> tuple[Issue, Answer]:
    event = read_event(inputs.issue)
    issue = fetch_issue(client, event.ref)
    comments = policy.with_hidden_maintainers(client, issue, fetch_comments(client, issue.ref))
    asking = (comment for comment in comments if event.comment and comment.id == event.comment.id)
    if not any(policy.is_command(comment, "investigate") for comment in asking):
        raise Skipped("the comment is not a maintainer's `/triage investigate`")
    answer = pipeline.diagnose(report_of(with_attachments(client, issue, comments)), issue.url, str(issue.ref))
    if answer.failure is None:
        raise Skipped("the issue holds no crash")
    return issue, answer


def _received() -> _ProposalHandoff:
    try:
        return _ProposalHandoff.model_validate_json(os.environ.get("INPUT_INVESTIGATION", ""))
    except ValidationError as error:
        raise TriageError(f"input investigation is not what an earlier job wrote: {describe(error)}") from None


def _files(handoff: _ProposalHandoff) -> dict[str, str]:
    return {str(name): text for name, text in handoff.files.items()}


def _first_line(problem: Rejected) -> str:
    return redact(str(problem).partition("\n")[0])[:500]
