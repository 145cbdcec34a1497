"""`triage replay`, the steps of the GitHub Action, and issues for `triage explain`."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from triage.cli import options
from triage.cli.console import console, watching
from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.report import Report
    from triage.settings import Settings

# Nobody waits at a terminal for a rate limit, but a workflow may as well.
_TERMINAL_PATIENCE = 10
_ACTION_PATIENCE = 300


def read_issue(url: str, settings: "Settings") -> tuple["Report", str]:
    """The issue's report, and its name as `owner/repo#123`."""
    from triage.issues.addresses import parse_issue_url

    ref = parse_issue_url(url, settings.github_url)
    if settings.offline:
        raise TriageError(f"{url} can't be read offline")
    from triage.issues.client import connect
    from triage.issues.threads import fetch_thread, report_of

    return report_of(fetch_thread(connect(settings.github_url, _TERMINAL_PATIENCE), ref)), str(ref)


def replay(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO")],
    last: Annotated[int, typer.Option("--last", min=1, help="How many of the newest issues to read.")] = 200,
    post: Annotated[Literal["verified", "matched"], typer.Option(help="As the Action's input.")] = "verified",
    verify: Annotated[bool, typer.Option("--verify/--no-verify", help="Run each repro and its fixes.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with each comment in full.")] = False,
    kb: options.Kb = None,
    yes: options.Yes = None,
) -> None:
    """Show what the bot would have said about past issues, beside how they ended. Posts nothing."""
    from triage.github import replay as replaying
    from triage.issues.addresses import parse_repository
    from triage.issues.client import GitHubError, connect
    from triage.pipeline import Pipeline
    from triage.render.terminal import show_blocks
    from triage.settings import load_settings

    settings = load_settings(verify=verify, kb=kb, yes=yes)
    repository = parse_repository(repository, settings.github_url)
    client = connect(settings.github_url, _TERMINAL_PATIENCE)
    done: list[replaying.Replayed] = []
    stopped = None
    try:
        with watching(settings.yes) as observer:
            for item in replaying.replay(client, repository, last, Pipeline(settings), post, observer):
                done.append(item)
    except GitHubError as error:
        if not done:
            raise
        stopped = TriageError(f"stopped after {len(done)} issues: {error}")
    if as_json:
        print(json.dumps(replaying.as_json(done, complete=stopped is None)))
    else:
        for item in (item for item in done if item.ending):
            show_blocks(replaying.issue_blocks(item), console())
            print()
        show_blocks(replaying.summary_blocks(done), console())
    if stopped:
        raise stopped


def action(step: Literal["plan", "verify", "post", "propose", "investigate", "report"]) -> None:
    """One step of action.yml, which is its only caller."""
    from triage.github import action as steps
    from triage.github import investigation, workflow
    from triage.github.inputs import read_inputs
    from triage.issues.client import connect
    from triage.pipeline import Pipeline

    with workflow.step():
        inputs = read_inputs()
        pipeline = Pipeline(inputs.settings())
        if step in ("verify", "investigate"):
            (steps.verify if step == "verify" else investigation.run)(pipeline)
        else:
            with_token = {
                "plan": steps.plan,
                "post": steps.post,
                "propose": investigation.propose,
                "report": investigation.report,
            }
            with_token[step](inputs, connect(pipeline.settings.github_url, _ACTION_PATIENCE), pipeline)
