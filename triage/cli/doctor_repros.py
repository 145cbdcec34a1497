"""`triage doctor --repros`: every repro that can use a GPU, as a table to send back."""

import platform
from collections import Counter

from triage.authoring.check import problems_of
from triage.kb.load import KnowledgeBase
from triage.redaction import redact
from triage.settings import Settings
from triage.verify.gpus import visible_gpus
from triage.verify.observer import Observer
from triage.verify.plan import whole_plans
from triage.verify.runner import run_plans
from triage.version import VERSION

_LONGEST_DETAIL = 200


def print_table(settings: Settings, observer: Observer) -> bool:
    """Runs afresh and records no pass. True if something ran and nothing failed."""
    gpus = visible_gpus()
    kb = KnowledgeBase(settings.kb)
    repros = [
        (entry, repro, plan)
        for entry in map(kb.entry, kb.folders)
        for repro, plan in zip(entry.repros, whole_plans(entry, "cuda"), strict=True)
        if repro.device != "cpu"
    ]
    hardware = ", ".join(f"{count} x {gpu}" for gpu, count in Counter(map(str, gpus)).items())
    where = f"{platform.system()} {platform.machine()} with {hardware}" if settings.runner == "local" else "Ray"
    print(f"\ntriage {VERSION} on {where}\n\n| Repro | Result | Ran on | Detail |\n|---|---|---|---|", flush=True)
    states: Counter[str] = Counter()
    results = run_plans([plan for *_, plan in repros], kb, settings.model_copy(update={"fresh": True}), observer)
    for (entry, repro, _), result in zip(repros, results, strict=True):
        problems = [problem for problem, _ in problems_of(entry, repro, result)]
        state = "not run" if result.status == "not-run" else "failed" if problems else "passed"
        states[state] += 1
        setting = [result.device, *(f"{name} {version}" for name, version in result.versions.items())]
        cells = (f"{entry.id}/{repro.script}", state, ", ".join(filter(None, setting)), "; ".join(problems))
        print(f"| {' | '.join(map(_cell, cells))} |", flush=True)
    print(f"\n{', '.join(f'{states[state]} {state}' for state in ('passed', 'failed', 'not run'))}.")
    return bool(states["passed"]) and not states["failed"]


def _cell(text: str) -> str:
    return " ".join(redact(text).split())[:_LONGEST_DETAIL].replace("|", "\\|")
