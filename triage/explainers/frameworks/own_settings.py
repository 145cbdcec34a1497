"""An entry's fix in a framework's own settings, since its users have no training script to edit."""

import functools
import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from triage.answer import Finding, Fix
from triage.explainers.frameworks.which import framework_of
from triage.report import Report


@dataclass(frozen=True)
class Advice:
    entries: list[str]
    title: str
    steps: dict[str, str]
    """By framework."""
    cost: str = ""
    when: str = ""
    """A pattern that the crash's message and frames, or the finding's cause, must have."""
    unless: str = ""


@functools.cache
def table() -> tuple[Advice, ...]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["advice"]
    return tuple(Advice(**row) for row in rows)


def with_own_settings(finding: Finding, report: Report) -> Finding:
    framework = framework_of(report)
    if not (framework and report.failure):
        return finding
    errors = report.failure.errors
    frames = (f"{frame.module} in {frame.function}" for error in errors for frame in error.frames)
    crash = "\n".join([*(error.message[:2000] for error in errors), *frames, finding.cause])
    fixes = (
        Fix(row.title, steps=row.steps[framework].strip(), cost=row.cost)
        for row in table()
        if finding.id in row.entries and framework in row.steps
        if re.search(row.when, crash) and not (row.unless and re.search(row.unless, crash))
    )
    return replace(finding, fixes=(*fixes, *finding.fixes))
