"""`triage kb draft`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from triage.cli import options
from triage.cli.console import watching
from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.authoring.draft import Subject
    from triage.pipeline import Pipeline


def draft(
    source: Annotated[str, typer.Argument(metavar="ISSUE_URL|FILE", help="A thread that ends in a fix.")],
    entry_id: Annotated[str | None, typer.Option("--id", help="Default: the error's first words.")] = None,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Where to put it for review.")] = Path("drafts"),
    attempts: Annotated[int, typer.Option("--attempts", min=1, max=10, help="How often the model may try.")] = 3,
    allow: Annotated[
        list[str] | None, typer.Option("--allow", metavar="PACKAGE", help="Another package that the repro may use.")
    ] = None,
    llm: options.Llm = None,
    yes: options.Yes = None,
) -> None:
    """Have a model draft an entry, and keep it if its repro fails and its fix passes. Exits 1 if none does."""
    from triage.authoring.draft import Order, draft_entry
    from triage.pipeline import Pipeline
    from triage.redaction import printable
    from triage.settings import load_settings

    def rejected(number: int, problem: str) -> None:
        print(f"Attempt {number} was rejected:\n{textwrap.indent(printable(problem), '  | ')}", flush=True)

    pipeline = Pipeline(load_settings(llm=llm, yes=yes))
    if not pipeline.settings.llm:
        raise TriageError("drafting needs a model; give --llm hf:MODEL or --llm URL")
    solved = _read(source, pipeline)
    for match in solved.answer.matches:
        print(f"Note: this crash already matches {match.id}.")
    with watching(pipeline.settings.yes) as observer:
        folder = draft_entry(solved, Order(out, entry_id, attempts, allow or ()), pipeline, observer, rejected)
    if folder is None:
        print("No draft passed, so nothing was written.")
        raise typer.Exit(1)
    print(f"Wrote {folder}: the repro fails as reported, and the fix passes. A model wrote it, so read it, then run:")
    print(f"  triage kb lint {folder.name} --kb {out}")


def _read(source: str, pipeline: "Pipeline") -> "Subject":
    from triage.authoring.draft import Subject
    from triage.issues.addresses import is_url, parse_issue_url
    from triage.report import read_paths

    if not is_url(source):
        report = read_paths([Path(source)])
        return Subject(pipeline.diagnose(report, source), report.text)

    from triage.issues.client import connect
    from triage.issues.endings import ending_of
    from triage.issues.threads import fetch_thread, report_of

    server = pipeline.settings.github_url
    ref, client = parse_issue_url(source, server), connect(server)
    thread = fetch_thread(client, ref)
    ending = ending_of(client, thread.issue)
    parts = [thread.issue.title, thread.issue.body]
    for comment in thread.comments:
        if not (comment.author.bot or comment.command is not None):
            parts.append(f"{'A maintainer' if comment.author.maintainer else 'A user'} wrote:\n{comment.body}")
    if ending.kind == "pull-request":
        parts.append(f"Closed by the pull request: {ending.text}")
    answer = pipeline.diagnose(report_of(thread), source, str(ref))
    return Subject(answer, "\n\n".join(parts).replace("\r\n", "\n"), f"{server}/{ref.repository}/issues/{ref.number}")
