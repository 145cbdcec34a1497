"""`triage fix`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from triage.cli import options
from triage.cli.console import complain, console
from triage.errors import TriageError

if TYPE_CHECKING:
    from triage.fix import Repair


def fix(
    command: Annotated[list[str] | None, Argument(metavar="-- COMMAND...")] = None,
    apply: Annotated[bool, Option("--apply", help="Write the diff without asking.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    real_weights: Annotated[bool, Option("--real-weights", help="Load the real models, however large.")] = False,
    rounds: Annotated[int, Option("--rounds", min=1, metavar="N", help="The most rehearsals.")] = 15,
    timeout: Annotated[float, Option("--timeout", min=1, metavar="SECONDS", help="For all rehearsals.")] = 900,
    undo: Annotated[bool, Option("--undo", help="Restore the files that the last repair wrote.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Go on without a sandbox, and allow large downloads.")] = False,
    llm: options.Llm = None,
    kb: options.Kb = None,
    offline: options.Offline = None,
) -> None:
    """Repair the project in this folder, and prove it by rehearsing its command on a copy."""
    import gc

    import triage.fix
    from triage.redaction import printable, redact
    from triage.settings import load_settings

    if undo == bool(command):
        raise TriageError("give the command that trains, as in `triage fix -- python train.py`, or else --undo")
    if undo:
        print(printable(f"Restored {', '.join(triage.fix.undo()) or 'nothing: the files are as they were'}."))
        return

    def confirm(question: str) -> bool:
        """`--yes` answers for the user's own command, never for code that a model wrote."""
        if yes and question.startswith("There is no sandbox"):
            print(question.removesuffix(" Go on?"), file=sys.stderr)
            return True
        return _ask(redact(printable(question)))

    gc.set_threshold(50_000)
    repair = triage.fix.repair(
        command or (),
        settings=load_settings(llm=llm, kb=kb, offline=offline, yes=yes or None),
        real_weights=real_weights,
        rounds=rounds,
        timeout=timeout,
        confirm=confirm,
        progress=lambda step: console(stderr=True).print(step.replace("`", ""), style="dim"),
    )
    if not as_json:
        from triage.fix.show import blocks
        from triage.render.terminal import show_blocks

        show_blocks(blocks(repair), console())
    is_wanted = bool(repair.after) and (apply or (not as_json and _ask("Write this diff to your files?")))
    repair = _written(repair) if is_wanted else repair
    if as_json:
        print(json.dumps(repair.as_json()))
    elif repair.after and repair.applied == is_wanted:
        print(
            "Written. `triage fix --undo` takes it back." if is_wanted else "Nothing was written. `--apply` writes it."
        )
    raise Exit(2 if is_wanted and not repair.applied else 0 if repair.is_good else 1)


def _written(repair: "Repair") -> "Repair":
    try:
        return repair.apply()
    except TriageError as error:
        complain(error)
        return repair


def _ask(question: str) -> bool:
    """With nobody there to answer, the answer is no."""
    if not (sys.stdin and sys.stdin.isatty()):
        print(question.rpartition(". Go on?")[0], end=".\n" if "Go on?" in question else "", file=sys.stderr)
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
