"""Problems as text: ruff's concise format, GitHub's annotations, and the full form for a terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from triage.check.problem import Problem
from triage.redaction import printable, redact

if TYPE_CHECKING:
    from triage.render.blocks import Block, Excerpt

_MARKS = {"safe": "[*] ", "review": "", "manual": ""}


def concise(problem: Problem) -> str:
    place, finding = problem.location, problem.finding
    cell = f"cell {place.cell}:" if place.cell else ""
    where = f"{place.path}:{cell}{place.line}:{(place.columns or (0,))[0] + 1}"
    line = f"{where}: {problem.severity}[{finding.id}] {_MARKS[problem.applicability]}{finding.title}"
    return printable(line).replace("\n", " ")


def annotation(problem: Problem) -> str:
    """GitHub counts a notebook's lines in its JSON, so there the cell goes into the message."""
    place, finding = problem.location, problem.finding
    start, end = place.columns or (0, 0)
    fields = {"title": f"triage ({finding.id})", "file": place.path}
    fields |= {} if place.cell else {"line": str(place.line), "col": str(start + 1), "endColumn": str(end + 1)}
    where = f"Cell {place.cell}, line {place.line}: " if place.cell else ""
    fixes = (f"Fix: {fix.title}. {fix.cost}".strip() for fix in finding.fixes)
    message = "\n".join([f"{where}{finding.title}. {finding.cause}", *fixes])
    listed = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in fields.items()
    )
    return f"::{problem.severity} {listed}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def blocks(problem: Problem) -> Iterator["Block | Excerpt"]:
    from dataclasses import replace

    from triage.render.blocks import BLANK, CodeBlock, Excerpt, paragraph

    finding, place = problem.finding, problem.location
    tone = "heading" if problem.severity == "error" else "warning"
    yield paragraph(f"{problem.severity}: {finding.title}", f"[{finding.id}]", tone)  # type: ignore[arg-type]
    path = f"{place.path}:cell {place.cell}" if place.cell else place.path
    code = redact(place.code)
    columns = (
        place.columns if code[: (place.columns or (0, 0))[1]] == place.code[: (place.columns or (0, 0))[1]] else None
    )
    yield Excerpt(replace(place, path=path, cell=None, code=code, columns=columns))
    yield paragraph("", finding.cause)
    for fix in finding.fixes:
        label = {"safe": "Fix:", "review": "Fix, for review:", "manual": "To do:"}[problem.applicability]
        yield paragraph(label, fix.title if fix.title.endswith("?") else f"{fix.title}.", "good")
        yield from [CodeBlock(redact(fix.diff), "diff")] if fix.diff else []
        yield from [paragraph("Side effect:", fix.cost)] if fix.cost else []
        yield from (
            [paragraph("Needs:", " ".join(f"`{item}`" for item in fix.requirements))]
            if fix.diff and fix.requirements
            else []
        )
    yield BLANK
