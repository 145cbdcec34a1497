"""Answers crash reports from the ML training stack with fixes that it has run.

The names in `__all__` are the public API. Every other module may change between releases.
"""

from typing import TYPE_CHECKING, Any

from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.answer import Answer

__all__ = ["TriageError", "explain", "to_json", "to_markdown"]


# The imports are inside the functions so that `import triage` costs nothing until it is used.
def explain(text: str, **settings: Any) -> "Answer":
    """Diagnose a crash report and run its repro. Keyword arguments are settings, such as `verify=False`."""
    from triage.pipeline import shared_pipeline
    from triage.report import read_text
    from triage.settings import load_settings

    if not isinstance(text, str):
        raise TriageError(f"explain() takes the report's text, not {type(text).__name__}")
    return shared_pipeline(load_settings(**settings)).explain(read_text(text), "<text>")


def to_json(answer: "Answer") -> dict[str, Any]:
    """What `triage explain --json` prints."""
    from triage.render.json import render

    return render(answer)


def to_markdown(answer: "Answer") -> str:
    """What `triage explain --markdown` prints."""
    from triage.render.markdown import render
    from triage.render.view import view_of

    return render(view_of(answer))
