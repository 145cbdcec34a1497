"""Talking to the Actions runner: outputs, the step summary and the log."""

import contextlib
import os
import secrets
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path

from triage.errors import TriageError
from triage.quoting import quoted
from triage.redaction import printable, redact
from triage.render.blocks import paragraph
from triage.render.markdown import render_blocks

SUMMARY_BYTES = 900_000


def set_outputs(outputs: Mapping[str, str]) -> None:
    end = secrets.token_hex(16)
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items()))


def summarise(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{markdown}\n\n")


@contextlib.contextmanager
def step() -> Iterator[None]:
    """Within it the runner takes nothing that is printed for a command. A failure becomes an annotation."""
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    problem, status = "", 0
    try:
        yield
    except TriageError as error:
        problem, status = str(error), 2
    except Exception as error:  # Left to Python, its traceback would be printed after commands have resumed.
        print(redact(printable(traceback.format_exc())))
        problem, status = f"triage failed with {type(error).__name__}; the log has the traceback", 1
    finally:
        print(f"::{resume}::", flush=True)
    if status:
        problem = " ".join(redact(printable(problem)).split())
        summarise(render_blocks([paragraph("Failed:", quoted(problem, 1000))]))
        print("::error title=triage::" + problem.replace("%", "%25").replace("##[", "## ["))
        raise SystemExit(status)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
