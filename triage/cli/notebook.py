"""`triage notebook`."""

import json
import sys
from typing import Annotated

import typer

LINE = 'exec(__import__("subprocess").check_output(["triage", "notebook"]))'


def notebook(answer: Annotated[bool, typer.Option("--answer", hidden=True)] = False) -> None:
    """Show an answer beneath each failing cell of a notebook."""
    if answer:
        from triage.notebook.answering import answer_cell

        print(json.dumps(answer_cell(sys.stdin.buffer.read())))
    elif sys.stdout.isatty():
        print(f"Put this line in the notebook's first cell:\n\n    {LINE}")
    else:
        from triage.notebook.bootstrap import bootstrap

        print(bootstrap())
