"""`triage doctor`."""

from typing import Annotated

import typer

from triage.cli import options
from triage.cli.console import watching
from triage.errors import TriageError


def doctor(
    python: options.Python = None,
    offline: options.Offline = None,
    device: options.Device = None,
    kb: options.Kb = None,
    llm: options.Llm = None,
    yes: options.Yes = None,
    repros: Annotated[
        bool,
        typer.Option("--repros", help="Then run every repro that can use a GPU, and print a table of the results."),
    ] = False,
) -> None:
    """Say what this machine can verify, by training a tiny model in the sandbox. Exits 1 if it can run nothing."""
    from triage.pipeline import Pipeline
    from triage.redaction import redact
    from triage.settings import config_path, load_settings
    from triage.verify.sandbox.bubblewrap import bubblewrap_problem, limits_sizes
    from triage.verify.selftest import try_device

    def line(works: bool, subject: str, detail: object) -> None:
        print(f"{'ok' if works else 'no':3} {subject:9} {redact(str(detail))}")

    settings = load_settings(python=python, offline=offline, device=device, kb=kb, llm=llm, yes=yes)
    line(True, "settings", f"{config_path()}{'' if config_path().exists() else ' (absent, so defaults apply)'}")
    line(True, "cache", settings.cache_dir)
    matcher = Pipeline(settings).matcher
    sound = len(matcher.kb.folders) - len(matcher.broken)
    line(not matcher.notes, "matching", " ".join([f"{sound} entries.", *matcher.notes]))
    if settings.llm:
        from triage.llm.selftest import try_model

        works, detail = try_model(settings)
        line(works, "model", detail)
    problem = bubblewrap_problem()
    weaker = f"{problem}, so repros run with scrubbed variables but can reach the network and your files"
    unlimited = "" if limits_sizes() else ", but no limit on scratch space (that needs 0.7.0 or later, without setuid)"
    line(not problem, "sandbox", weaker if problem else f"bubblewrap: no network, no home folder{unlimited}")
    with watching(settings.yes) as observer:
        abilities = {name: try_device(name, settings, observer) for name in ("cpu", "cuda")}
        for name, ability in abilities.items():
            line(ability.works, name, ability.detail)
        if repros:
            from triage.cli.doctor_repros import print_table

            if settings.runner == "local" and not abilities["cuda"].works:
                raise TriageError(f"--repros needs a GPU that works: {abilities['cuda'].detail}")
            raise typer.Exit(0 if print_table(settings, observer) else 1)
    raise typer.Exit(0 if abilities["cpu"].works else 1)
