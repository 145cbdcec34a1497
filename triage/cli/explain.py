"""`triage explain`."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, cast

import typer

from triage.cli import options, stdin
from triage.cli.console import complain, console, watching
from triage.cli.github import read_issue
from triage.errors import TriageError, refusal
from triage.issues.addresses import is_url

if TYPE_CHECKING:
    from triage.answer import Answer
    from triage.report import Report
    from triage.settings import Settings


def explain(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Logs, notebooks, folders, archives, an issue URL, or - for stdin."),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON per file.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown to paste into an issue.")] = False,
    verbose: options.Verbose = False,
    why: Annotated[bool, typer.Option("--why", help="Show the evidence for and against each candidate.")] = False,
    investigate: Annotated[
        bool, typer.Option("--investigate", help="Have the model write a repro and a fix, and run both in the sandbox.")
    ] = False,
    together: Annotated[bool, typer.Option("--together", help="Read the files as the logs of one job.")] = False,
    verify: Annotated[bool | None, typer.Option("--verify/--no-verify", help="Run the repro and its fixes.")] = None,
    fresh: options.Fresh = None,
    python: options.Python = None,
    offline: options.Offline = None,
    device: options.Device = None,
    runner: options.Runner = None,
    kb: options.Kb = None,
    llm: options.Llm = None,
    trackers: options.Trackers = None,
    search_upstream: options.SearchUpstream = None,
    yes: options.Yes = None,
) -> None:
    """Find the known bug behind a crash, run its repro with and without each fix, and answer."""
    from triage.pipeline import Pipeline
    from triage.render.json import render_error
    from triage.settings import load_settings
    from triage.workspace import Workspace

    if as_json and markdown:
        raise TriageError("choose one of --json and --markdown")
    settings = load_settings(
        verify=verify,
        fresh=fresh,
        python=python,
        offline=offline,
        device=device,
        runner=runner,
        kb=kb,
        llm=llm,
        trackers=trackers,
        search_upstream=search_upstream,
        yes=yes,
    )
    if investigate:
        _require_model_and_sandbox(settings)
    pipeline = Pipeline(settings)
    groups = [sources] if together else [[source] for source in sources]
    unreadable = False
    for group in groups:
        source = " ".join(group)
        try:
            report, issue = _read(group, settings, exact=not investigate)  # A draft stores parts of the report.
            workspace = None if issue else Workspace.for_log(report, Path.cwd(), settings.python)
            with watching(settings.yes, quiet=as_json) as observer:
                answer = pipeline.explain(report, source, issue=issue, workspace=workspace, observer=observer)
                if investigate and answer.failure:
                    from triage.authoring import investigate as investigation

                    answer = investigation.investigate(answer, pipeline, workspace, Path("drafts"), observer)
        except Exception as error:  # One report never costs the others their answers.
            problem = _problem(error)
            complain(TriageError(problem))
            unreadable = True
            if as_json:
                print(json.dumps(render_error(source, problem)), flush=True)
            continue
        if as_json:
            _print_json(answer, why)
        else:
            _print_answer(answer, markdown, verbose, why, named=len(groups) > 1)
    raise typer.Exit(2 if unreadable else 0)


def _require_model_and_sandbox(settings: "Settings") -> None:
    from triage.authoring.draft import isolated

    if not settings.llm:
        raise TriageError("--investigate needs a model; give --llm URL or --llm hf:MODEL")
    isolated(settings)


def _print_answer(answer: "Answer", markdown: bool, verbose: bool, why: bool, named: bool) -> None:
    from triage.quoting import quoted
    from triage.render.blocks import View, paragraph
    from triage.render.view import view_of, why_blocks

    name = [paragraph("Report:", quoted(answer.source))] if named else []
    evidence = list(why_blocks(answer)) if why else []
    if markdown:
        from triage.redaction import home_names, redact
        from triage.render.markdown import render

        view = view_of(answer)
        text = render(View((*name, *view.lead), (*view.folded, *evidence)))
        print(redact(text, home_names(answer.report.text)), end="")
    else:
        from triage.render.terminal import show_answer, show_blocks

        show_blocks(name, console())
        show_answer(answer, console(), verbose or why)
        show_blocks(evidence, console())
    if named:
        print()


def _print_json(answer: "Answer", why: bool) -> None:
    from triage.render.json import render

    print(json.dumps(render(answer, why)), flush=True)


def _read(group: list[str], settings: "Settings", exact: bool) -> tuple["Report", str | None]:
    """The report, and the issue that it came from, if any."""
    from triage.report import read_paths

    if any(map(is_url, group)):
        if len(group) > 1:
            raise TriageError("--together takes files; an issue is read with its own attachments")
        return read_issue(group[0], settings)
    if "" in group:
        raise TriageError("a file's name is empty; is a shell variable unset?")
    streams = {stdin.NAME: cast(BinaryIO, stdin.Stdin())} if "-" in group else {}
    return read_paths([Path(source) for source in group if source != "-"], exact=exact, streams=streams), None


def _problem(error: Exception) -> str:
    from triage import logs
    from triage.redaction import printable, redact

    if isinstance(error, TriageError | OSError):
        return redact(printable(refusal(error) if isinstance(error, OSError) else str(error)))
    logs.event("fault", logging.ERROR, error)
    return f"no answer because of {type(error).__name__}, a bug in triage; TRIAGE_LOG_LEVEL=error shows where"
