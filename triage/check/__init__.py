"""Find outdated calls in a project without running it. docs/check.md is the manual."""

from triage.check.problem import Problem
from triage.check.run import Checked, check

__all__ = ["Checked", "Problem", "check"]
