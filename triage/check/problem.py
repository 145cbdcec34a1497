"""What `check` reports."""

from dataclasses import dataclass
from typing import Any, Literal

from triage.answer import Finding, Fix, Location
from triage.rewrite import applicability_of
from triage.rewrite.documents import Edit

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Problem:
    severity: Severity
    """An error is certain to crash when its line is reached."""
    name: str
    """The offending keyword, key, flag or imported name."""
    finding: Finding
    edits: tuple[Edit, ...] = ()
    """Those of the first fix."""
    line_above: str = ""
    """If that is only a comment. It can hold the `ignore` for a line that has no room for one."""
    once: bool = False
    found_in: str = ""
    """The file that was being checked. For a config's key, that is the script that loads it."""

    @property
    def location(self) -> Location:
        assert self.finding.location
        return self.finding.location

    @property
    def applicability(self) -> str:
        return applicability(self.finding.fixes[0]) if self.finding.fixes else "manual"

    @property
    def key(self) -> tuple[str, int, int, tuple[int, int], str]:
        """The same fault reached by two calls has the same key."""
        place = self.location
        return place.path, place.cell or 0, place.line or 0, place.columns or (0, 0), self.finding.id

    def as_json(self) -> dict[str, Any]:
        finding, place = self.finding, self.location
        fixes = [
            {"title": fix.title, "diff": fix.diff, "applicability": applicability(fix), "side_effect": fix.cost}
            for fix in finding.fixes
        ]
        return {
            **{"schema": 1, "path": place.path, "line": place.line, "cell": place.cell},
            **{"column": place.columns[0] + 1 if place.columns else None, "severity": self.severity},
            **{"name": self.name, "id": finding.id, "title": finding.title, "cause": finding.cause, "fixes": fixes},
        }


def applicability(fix: Fix) -> str:
    """`manual` is advice with no edit."""
    return applicability_of(fix.rewrites) if fix.rewrites else "manual"
