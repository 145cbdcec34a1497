"""`triage check`."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.check import Checked, Problem

_FORMATS = ("full", "concise", "github", "json")


def check(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files or folders. By default this folder.")
    ] = None,
    python: Annotated[Path | None, Option("--python", metavar="PATH", help="Check against this environment.")] = None,
    targets: Annotated[
        list[str] | None, Option("--target", metavar="REQUIREMENT", help="Check against a release, such as trl==1.0.")
    ] = None,
    fix: Annotated[bool, Option("--fix", help="Make the edits that keep behaviour.")] = False,
    review: Annotated[bool, Option("--review", "--unsafe-fixes", help="Also make those marked for review.")] = False,
    diff: Annotated[bool, Option("--diff", help="Print the edits as a patch, and write nothing.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one line of JSON for each finding.")] = False,
    output: Annotated[str, Option("--output-format", metavar="|".join(_FORMATS), help="How to print.")] = "full",
    exit_zero: Annotated[bool, Option("--exit-zero", help="Exit 0 even if errors remain.")] = False,
) -> None:
    """Find the calls, options and flags that your libraries no longer take, without running anything."""
    import gc

    from triage.check import check as run
    from triage.settings import load_settings

    if output not in _FORMATS:
        raise TriageError(f"--output-format is one of {', '.join(_FORMATS)}")
    if review and not (fix or diff):
        raise TriageError("--review goes with --fix or --diff")
    if diff and (as_json or output != "full"):
        raise TriageError("--diff prints a patch, so it takes no other format")
    gc.set_threshold(300_000)  # Syntax trees are many small objects, and each collection would walk them all.
    settings = load_settings()
    checked = run(
        paths or (),
        python=python,
        targets=targets or (),
        cache_dir=settings.cache_dir,
        ignore=settings.muted,
        processes=1 if fix or diff else min(os.cpu_count() or 1, 8),
    )
    checked = checked.fix(review) if fix or diff else checked
    if diff:
        _print_patch(checked)
    else:
        checked.write()
        _print(checked.problems, "json" if as_json else output)
    _summarise(checked, written=not diff)
    has_failed = checked.changed if diff else any(problem.severity == "error" for problem in checked.problems)
    raise Exit(1 if has_failed and not exit_zero else 0)


def _print_patch(checked: "Checked") -> None:
    from triage.rewrite.diffs import unified

    for path, text in (checked.changed or {}).items():
        sys.stdout.write(unified(path, checked.files[path], text))


def _print(problems: Sequence["Problem"], form: str) -> None:
    from triage.cli import check_output as output
    from triage.redaction import redact

    if form == "full" and problems:
        from triage.cli.console import console
        from triage.render.terminal import show_blocks

        show_blocks((block for problem in problems for block in output.blocks(problem)), console())
    for problem in problems if form != "full" else ():
        if form == "json":
            document = problem.as_json()
            fixes = [{**fix, "diff": redact(fix["diff"])} for fix in document["fixes"]]
            print(json.dumps({**document, "fixes": fixes}))
        else:
            print(output.concise(problem) if form == "concise" else output.annotation(problem))


def _summarise(checked: "Checked", written: bool) -> None:
    """On standard error, so that standard output holds only findings or the patch."""
    from triage.redaction import printable

    def count(number: int, noun: str) -> str:
        return f"{number} {noun}{'' if number == 1 else 's'}"

    lines = [*checked.notes, *(f"Skipped {path}: {why}" for path, why in checked.skipped.items())]
    for problem in checked.applied:
        fix, place = problem.finding.fixes[0], problem.location
        needs = "".join(f" It needs `{item}`." for item in fix.requirements)
        drops = all(getattr(rewrite, "remove", False) for rewrite in fix.rewrites)
        if fix.cost or needs or drops:
            lines.append(f"{place.path}: {fix.title.rstrip('?')}. {fix.cost}{needs}".strip())
    if checked.changed is not None:
        made = f"{count(len(checked.applied), 'change')} in {count(len(checked.changed), 'file')}"
        again = ", checking again after each round, as one fix can uncover or settle another" if checked.applied else ""
        lines.append(f"{'Made' if written else 'Would make'} {made}{again}.")
    errors = sum(problem.severity == "error" for problem in checked.problems)
    found = f"{count(errors, 'error')} and {count(len(checked.problems) - errors, 'warning')}"
    lines.append(f"Checked {count(len(checked.files), 'file')}: {found}{' left' if checked.changed else ''}.")
    for kind, what in (("safe", "a safe fix (`--fix`)"), ("review", "a fix for review (`--fix --review`)")):
        if number := sum(problem.applicability == kind for problem in checked.problems):
            lines.append(f"{number} of these {'has' if number == 1 else 'have'} {what}.")
    print(printable("\n".join(dict.fromkeys(lines))), file=sys.stderr)
