"""The Action's steps. `plan` and `post` each read the issue afresh; `verify` sees only plans."""

import os
from collections.abc import Sequence

from triage.answer import Answer
from triage.github import workflow
from triage.github.cases import open_case
from triage.github.changes import CommentChange, carry_out, decide
from triage.github.drafts import fitted
from triage.github.events import Skipped, read_event
from triage.github.handoff import PlannedRun, pack, result_for, unpack
from triage.github.inputs import Inputs
from triage.github.own_code import faulty_place, python_files
from triage.github.posting import Poster
from triage.issues.client import Client
from triage.pipeline import Pipeline, Run
from triage.render.blocks import CodeBlock, View, paragraph
from triage.render.markdown import render_blocks
from triage.render.view import view_of, why_blocks
from triage.verify.observer import Observer
from triage.verify.runner import run_plans

_HEADINGS = {
    "posted": ("Commented", "would comment"),
    "updated": ("Updated the comment", "would update the comment"),
    "withdrawn": ("Withdrew the comment", "would withdraw the comment"),
    "unchanged": ("Left the comment as it is", "would leave the comment as it is"),
    "silent": ("No comment", "no comment"),
}


def plan(inputs: Inputs, client: Client, pipeline: Pipeline) -> None:
    """Name what still has to be run. What an earlier job has run is not run again."""
    earlier = _runs("results")
    try:
        case = open_case(read_event(inputs.issue), inputs, client, pipeline, _from(earlier), assisted=False)
    except Skipped as reason:
        print(f"Nothing to run: {reason}.")
        return
    found = [(plan, result_for(plan, earlier)) for plan in (() if case.barred else case.answer.plans)]
    pending = [PlannedRun(plan=plan) for plan, result in found if result is None or result.status == "not-run"]
    workflow.set_outputs({**_outputs(case.answer), "plan": pack(pending)})
    print(f"Verdict: {case.answer.verdict}. To run: {', '.join(run.plan.entry for run in pending) or 'nothing'}.")


def verify(pipeline: Pipeline) -> None:
    """The runner, not the plan, chooses the device."""
    plans = [run.plan.model_copy(update={"device": pipeline.settings.device}) for run in _runs("plan")]
    results = run_plans(plans, pipeline.kb, pipeline.settings, Observer(lambda step: print(step, flush=True)))
    runs = [PlannedRun(plan=plan, result=result) for plan, result in zip(plans, results, strict=True)]
    workflow.set_outputs({"results": pack(runs)})
    for run in runs:
        assert run.result
        print(f"{run.plan.entry}: {run.result.status}. {run.result.detail}")


def post(inputs: Inputs, client: Client, pipeline: Pipeline) -> None:
    runs = (*_runs("results"), *_runs("new_results"))
    try:
        case = open_case(read_event(inputs.issue), inputs, client, pipeline, _from(runs), assisted=True)
    except Skipped as reason:
        _report(CommentChange("silent", reason=str(reason)), inputs)
        return
    workflow.set_outputs(_outputs(case.answer))
    try:
        repository = case.issue.ref.repository
        files = python_files(client, repository) if case.answer.verdict == "known" and not case.barred else ()
        change = decide(case, inputs, faulty_place(case.answer, repository, files))
        if not inputs.dry_run:
            change = carry_out(change, case, Poster(client, case.issue.ref, inputs.login))
        _report(change, inputs)
    finally:
        view = view_of(case.answer)
        workflow.summarise(fitted(View((*view.lead, *view.folded, *why_blocks(case.answer))), workflow.SUMMARY_BYTES))


def _runs(name: str) -> tuple[PlannedRun, ...]:
    return unpack(os.environ.get(f"INPUT_{name.upper()}", ""), name)


def _from(runs: Sequence[PlannedRun]) -> Run:
    return lambda plans: [result for plan in plans if (result := result_for(plan, runs))]


def _outputs(answer: Answer) -> dict[str, str]:
    entry = ",".join(match.id for match in answer.matches)
    return {"verdict": answer.verdict, "entry": entry, "fingerprint": answer.fingerprint or ""}


def _report(change: CommentChange, inputs: Inputs) -> None:
    done, undone = _HEADINGS[change.kind]
    heading = f"Dry run, {undone}" if inputs.dry_run else done
    reason = f"{change.reason}." if change.reason else ""
    workflow.set_outputs({"outcome": "dry-run" if inputs.dry_run else change.kind, "comment-url": change.url})
    workflow.summarise(render_blocks([paragraph(heading + (":" if reason else "."), reason)]))
    if inputs.dry_run and change.draft:
        workflow.summarise(render_blocks([CodeBlock(change.draft.text)]))
    print(f"{heading}: {reason or change.url}".removesuffix(": "))
