"""What passes between steps and jobs, as one line of JSON: plans and their results, and none of the issue's text."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field, ValidationError

from triage.errors import TriageError, describe
from triage.kb.schema import Frozen
from triage.verify.plan import Plan
from triage.verify.result import Result

_MOST_RUNS = 6


class PlannedRun(Frozen):
    plan: Plan
    result: Result | None = None


class _Handoff(Frozen):
    format: Literal[1] = 1
    runs: tuple[PlannedRun, ...] = Field(max_length=_MOST_RUNS)


def pack(runs: Sequence[PlannedRun]) -> str:
    """Empty for no runs, so that a workflow's `if` can test it. A repro's output would overflow a variable."""
    outputs = {"__all__": {"output"}}
    without_output = {"runs": {"__all__": {"result": {"output": True, "fixes": outputs, "traps": outputs}}}}
    return _Handoff(runs=tuple(runs)).model_dump_json(exclude=without_output) if runs else ""  # type: ignore[arg-type]


def unpack(text: str, name: str) -> tuple[PlannedRun, ...]:
    try:
        return _Handoff.model_validate_json(text).runs if text.strip() else ()
    except ValidationError as error:
        raise TriageError(f"input {name} is not what an earlier job of this Action wrote: {describe(error)}") from None


def result_for(plan: Plan, runs: Sequence[PlannedRun]) -> Result | None:
    """Only for this very plan, since the issue may have been edited while it ran."""
    results = [run.result for run in runs if run.result and _anywhere(run.plan) == _anywhere(plan)]
    own = [result for result in results if result.entry == plan.entry]
    return min(own, key=lambda result: result.status == "not-run", default=None)


def _anywhere(plan: Plan) -> Plan:
    return plan.model_copy(update={"device": "auto"})
