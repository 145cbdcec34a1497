"""The tensors, layers and tables that the user's failing line mentions, as the probe saw them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from triage.answer import Finding
from triage.explainers.case import Case
from triage.quoting import quoted

if TYPE_CHECKING:
    from triage.workspace.observed import Value

_MOST = 6


def explain(case: Case) -> Iterator[Finding]:
    workspace = case.workspace
    crash = workspace.observed.crash_of(case.failure) if workspace and workspace.observed else None
    if not (workspace and crash):
        return
    from triage.workspace.statements import operands

    described = {name: _described(value) for name, value in operands(workspace, crash, case.failure).items()}
    parts = [f"{quoted(name)} {text}" for name, text in described.items() if text]
    if parts:
        yield Finding("observed:values", "At the crash", f"{'; '.join(parts[:_MOST])}.", role="context")


def _described(value: "Value") -> str:
    if value.shape is not None:
        place = f" on {value.device}" if value.device else " (a NumPy array)"
        return f"is {value.dtype} {list(value.shape)}{place}" + (f", with {value.nan} NaN" if value.nan else "")
    if value.training is not None and value.dtype:
        weight = value.attributes.get("weight")
        shape = f" {list(weight.shape)}" if weight and weight.shape else ""
        return f"has {value.dtype.replace('|', ' and ')} weights{shape} on {value.device.replace('|', ' and ')}"
    if value.items:
        return f"has {', '.join(quoted(key) for key in list(value.items)[:12])}"
    if value.none or value.none_inside:
        return f"has `None` at {''.join(f'[{at}]' for at in value.none_at)}"
    if len(set(value.lengths)) > 1:
        return f"has rows of {value.lengths[0]} to {value.lengths[1]} elements"
    return "is `None`" if value.type == "NoneType" else ""
