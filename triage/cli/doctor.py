"""`triage doctor`."""

import typer

from triage.cli import options
from triage.cli.console import watching


def doctor(
    python: options.Python = None,
    offline: options.Offline = None,
    device: options.Device = None,
    kb: options.Kb = None,
    llm: options.Llm = None,
    yes: options.Yes = None,
) -> None:
    """Say what this machine can verify, by running an operation in the sandbox. Exits 1 if it can run nothing."""
    from triage.pipeline import Pipeline
    from triage.redaction import redact
    from triage.settings import config_path, load_settings
    from triage.verify.sandbox.bubblewrap import bubblewrap_problem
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
    line(not problem, "sandbox", weaker if problem else "bubblewrap: no network, no home folder")
    with watching(settings.yes) as observer:
        abilities = {name: try_device(name, settings, observer) for name in ("cpu", "cuda")}
    for name, ability in abilities.items():
        line(ability.works, name, ability.detail)
    raise typer.Exit(0 if abilities["cpu"].works else 1)
