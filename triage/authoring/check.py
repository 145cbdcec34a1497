"""Running whole entries and recording their passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from triage.errors import refusal
from triage.kb.load import KnowledgeBase
from triage.kb.passes import Pass, current_passes, pass_key, write_passes
from triage.kb.schema import Entry, Repro
from triage.report import read_text
from triage.settings import Settings
from triage.verify.observer import Observer
from triage.verify.plan import whole_plans
from triage.verify.result import Result
from triage.verify.runner import run_plans


@dataclass(frozen=True)
class CheckedEntry:
    entry: Entry
    repro: Repro
    result: Result
    state: Literal["passed", "failed", "skipped"]
    problems: tuple[tuple[str, str], ...]
    """What went wrong, each with the output that shows it."""


def check_entries(
    entries: Sequence[Entry],
    kb: KnowledgeBase,
    settings: Settings,
    observer: Observer,
    jobs: int,
    changed_only: bool = False,
) -> Iterator[CheckedEntry]:
    pairs, plans = [], []
    for entry in entries:
        passed = current_passes(kb.folders[entry.id], entry) if changed_only else {}
        for repro, plan in zip(entry.repros, whole_plans(entry, settings.device), strict=True):
            if repro.script not in passed:
                pairs.append((entry, repro))
                plans.append(plan)
    for (entry, repro), result in zip(pairs, run_plans(plans, kb, settings, observer, jobs), strict=True):
        problems = tuple(problems_of(entry, repro, result))
        skipped = result.no_gpu and settings.device != "cuda"
        checked = CheckedEntry(
            entry, repro, result, "skipped" if skipped else "failed" if problems else "passed", problems
        )
        try:
            if result.status != "not-run":
                _record(checked, kb)
        except OSError as error:  # An installed copy is often read-only, and the run is worth having all the same.
            checked = replace(checked, problems=(*problems, (f"not recorded: {refusal(error)}", "")))
        yield checked


def problems_of(entry: Entry, repro: Repro, result: Result) -> Iterator[tuple[str, str]]:
    if result.status != "reproduced":
        yield f"{result.status}: {result.detail}", result.output
        return
    failure = read_text(result.output).failure
    innermost = failure.frames[-1] if failure and failure.frames else None
    if innermost and innermost.package is None and innermost.code.startswith("raise ") and not repro.stand_in:
        yield "the script raises the error itself; it must come from the real library", result.output
    if not result.fixes:
        yield "none of the entry's fixes can be run on this repro", ""
    for number, fix in result.fixes.items():
        if fix.status != "verified":
            yield f"fixes.{number} ({entry.fixes[number].title}) {fix.status}: {fix.detail}", fix.output
    for number, trap in result.traps.items():
        if trap.status != "confirmed":
            yield f"traps.{number} ({entry.traps[number].title}) {trap.status}: {trap.detail}", trap.output


def _record(checked: CheckedEntry, kb: KnowledgeBase) -> None:
    entry, result = checked.entry, checked.result
    folder = kb.folders[entry.id]
    passes = current_passes(folder, entry)
    if checked.state == "passed" and result.date:
        passes[checked.repro.script] = Pass(
            date=result.date,
            hash=pass_key(entry, checked.repro),
            versions=result.versions,
            device=result.device or "CPU",
            fixes=len(result.fixes),
            traps=len(result.traps),
        )
    elif "not-run" in [
        *(fix.status for fix in result.fixes.values()),
        *(trap.status for trap in result.traps.values()),
    ]:
        return  # What could not be run is no evidence against the last pass.
    else:
        passes.pop(checked.repro.script, None)
    write_passes(folder, passes)
