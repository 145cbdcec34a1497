"""`triage kb`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from triage.cli import options
from triage.cli.console import complain, console, watching
from triage.cli.draft import draft
from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.authoring.check import CheckedEntry
    from triage.pipeline import Pipeline

app = typer.Typer(no_args_is_help=True, help="Read, write and test the entries of the knowledge base.")
app.command()(draft)

Ids = Annotated[
    list[str] | None, typer.Argument(metavar="[ID]...", help="Default: the entries of --kb if given, else all.")
]


def _pipeline(**flags: object) -> "Pipeline":
    from triage.pipeline import Pipeline
    from triage.settings import load_settings

    return Pipeline(load_settings(**flags))


def _chosen(ids: list[str] | None, pipeline: "Pipeline") -> list[str]:
    from triage.kb.load import entry_folders

    kb = pipeline.kb
    for entry_id in ids or ():
        if entry_id not in kb.folders:
            kb.entry(entry_id)  # Raises, naming it.
    own = list(dict.fromkeys(folder.name for root in pipeline.settings.kb for folder in entry_folders(root)))
    if pipeline.settings.kb and not (ids or own):
        raise TriageError(f"no entries in {', '.join(map(str, pipeline.settings.kb))}")
    return ids or own or list(kb.folders)


def _print_rows(ids: list[str], pipeline: "Pipeline") -> None:
    from triage.authoring.catalogue import status_of

    width = max(map(len, ids), default=0)
    for entry_id in ids:
        try:
            print(f"{entry_id:{width}}  {status_of(pipeline.kb, entry_id):24}  {pipeline.kb.entry(entry_id).title}")
        except TriageError as error:
            complain(error)


@app.command("list")
def list_entries(
    kb: options.Kb = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the catalogue page.")] = False,
) -> None:
    """List the entries and how far each has been proved."""
    from triage.authoring.catalogue import catalogue_page

    pipeline = _pipeline(kb=kb)
    if markdown:
        print(catalogue_page(pipeline.kb), end="")
    else:
        _print_rows(list(pipeline.kb.folders), pipeline)


@app.command()
def search(words: list[str], kb: options.Kb = None) -> None:
    """List the entries nearest to some words."""
    pipeline = _pipeline(kb=kb)
    _print_rows(pipeline.matcher.search(" ".join(words), 6), pipeline)


@app.command()
def show(entry_id: Annotated[str, typer.Argument(metavar="ID")], kb: options.Kb = None) -> None:
    """Show an entry's cause, every fix and trap, and its last pass."""
    from triage.authoring.catalogue import entry_blocks
    from triage.render.terminal import show_blocks

    show_blocks(entry_blocks(_pipeline(kb=kb).kb, entry_id), console())


@app.command()
def new(
    log: Path,
    entry_id: Annotated[str | None, typer.Option("--id", help="Default: the error's first words.")] = None,
    kb: Annotated[Path, typer.Option("--kb", metavar="DIR", help="The folder of entries to add it to.")] = Path("kb"),
) -> None:
    """Start an entry from a log."""
    from triage.authoring.scaffold import scaffold
    from triage.report import read_paths

    answer = _pipeline().diagnose(read_paths([log]), str(log))
    folder = scaffold(answer, kb, entry_id)
    for match in answer.matches:
        print(f"Note: this log already matches {match.id}.")
    print(f"Wrote {folder}. Fill in each TODO, then run:")
    for command in ("lint", "check"):
        print(f"  triage kb {command} {folder.name} --kb {kb}")


@app.command()
def lint(ids: Ids = None, kb: options.Kb = None) -> None:
    """Check the schema, the edits, each example's verdict and the index. Exits 1 on a problem."""
    from triage.authoring.lint import lint_entry, lint_index

    pipeline = _pipeline(kb=kb)
    chosen = _chosen(ids, pipeline)
    problems = [problem for entry_id in chosen for problem in lint_entry(entry_id, pipeline)]
    if not (ids or pipeline.settings.kb or pipeline.matcher.broken):
        problems += lint_index(pipeline)
    print(*problems, f"{len(chosen)} entries, {len(problems)} problems", sep="\n")
    raise typer.Exit(1 if problems else 0)


@app.command()
def check(
    ids: Ids = None,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, help="Repros to run at once.")] = 2,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show each repro's crash.")] = False,
    changed: Annotated[bool, typer.Option("--changed", help="Only repros that have no current pass.")] = False,
    at: Annotated[
        Literal["newest", "oldest"] | None,
        typer.Option("--at", help="Run on the newest releases, or the oldest in each range. Records nothing."),
    ] = None,
    fresh: options.Fresh = None,
    python: options.Python = None,
    offline: options.Offline = None,
    device: options.Device = None,
    runner: options.Runner = None,
    kb: options.Kb = None,
    yes: options.Yes = None,
) -> None:
    """Run each repro, fix and trap, and record the passes. Exits 1 if one fails."""
    from triage.authoring.check import check_entries
    from triage.authoring.sweep import sweep
    from triage.authoring.sweep_notes import notes_on, state_of

    pipeline = _pipeline(fresh=fresh, python=python, offline=offline, device=device, runner=runner, kb=kb, yes=yes)
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    entries = []
    for entry_id in _chosen(ids, pipeline):
        try:
            entries.append(pipeline.kb.entry(entry_id))
        except TriageError as error:
            complain(error)
            counts["failed"] += 1
    with watching(pipeline.settings.yes) as observer:
        if at:
            for swept in sweep(entries, at, pipeline.settings, observer):
                counts[state_of(swept)] = counts.get(state_of(swept), 0) + 1
                setting = ", ".join(f"{name} {version}" for name, version in swept.versions.items())
                heading = f"{state_of(swept):7} {swept.entry.id}/{swept.repro.script}  {setting}"
                print(heading, *notes_on(swept), sep="\n  ", flush=True)
        else:
            for checked in check_entries(entries, pipeline.kb, pipeline.settings, observer, jobs, changed):
                counts[checked.state] += 1
                _print_checked(checked, verbose)
    print(", ".join(f"{count} {state}" for state, count in counts.items()))
    raise typer.Exit(1 if counts["failed"] else 0)


def _print_checked(checked: "CheckedEntry", verbose: bool) -> None:
    result = checked.result
    setting = [*(f"{name} {version}" for name, version in result.versions.items()), result.device or ""]
    cached = f" (cached from {result.date})" if result.cached else ""
    print(f"{checked.state:7} {checked.entry.id}/{checked.repro.script}  {', '.join(setting)}{cached}", flush=True)
    crash = [("the unchanged repro:", result.output)] if verbose and result.status == "reproduced" else []
    for problem, output in (*crash, *checked.problems):
        print(f"  {problem}")
        if output:
            print(textwrap.indent("\n".join(output.splitlines()[-25:]), "    "))
