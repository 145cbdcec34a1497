"""A name that the reporter's release lacks, and what is known of one that it should have."""

from collections.abc import Iterator
from pathlib import Path

from triage.answer import Finding
from triage.explainers.case import Case
from triage.explainers.entries.explain import finding_of
from triage.kb.advice import whole_advice
from triage.kb.evidence import POINTS, Candidate
from triage.kb.schema import Entry, EntryFix, Sign
from triage.quoting import quoted
from triage.releases import Versions
from triage.releases.api import Api
from triage.releases.history import MODEL_TYPE_PREFIX
from triage.releases.pin import Pin
from triage.verify.api_repro import probe_entry
from triage.verify.plan import Probe, plan_for

_MOST_SPANS = 3


def explain(case: Case) -> Iterator[Finding]:
    api = case.api
    if api and api.explains:
        yield _finding(api, case)
    elif api and api.spans:
        yield Finding(
            f"history:{api.name}", "History", f"{_subject(api)} is in {_spans(api)}. {_moved(api)}", "context"
        )
    elif api and not any(candidate.fits for candidate in case.candidates):
        text = (
            f"The index shows {_subject(api)} in no release of {api.package} from {api.indexed[0]} to {api.indexed[1]}."
        )
        cure = _beyond(api) or "So it is not a version problem: look for a typo, a fork, or a folder of the same name."
        yield Finding(f"history:{api.name}", "History", f"{text} {cure}", "context")


def _finding(api: Api, case: Case) -> Finding:
    known, settings = case.versions.get(api.package, Versions()), case.settings
    # Another library's import is not the reporter's to edit.
    probe = Probe(pin=api.pin.version, moved_to=None if api.asked_by else api.moved_to) if api.pin else None
    entry = _with_pin(api, api.pin, probe, settings.cache_dir) if api.pin and probe else _without_pin(api)
    entry = entry.model_copy(update={"title": _headline(api), "cause": _cause(api)})
    evidence = [f"the release index shows {api.name} in {_spans(api)}"]
    if api.lacking:
        evidence.append(f"the report is on {api.package} {_one_of(api.lacking)}")
    candidate = Candidate(entry, POINTS["certain" if api.lacking else "likely"], direct=True, evidence=tuple(evidence))
    advice = whole_advice(entry, next(iter(entry.repros), None))
    plan = plan_for(entry, advice, {api.package: api.lacking or known.candidates}, settings.device)
    return finding_of(candidate, advice, plan and plan.model_copy(update={"probe": probe}), case.matcher.kb)


def _with_pin(api: Api, pin: Pin, probe: Probe, cache_dir: Path) -> Entry:
    entry = probe_entry(api.id, probe, cache_dir)
    costs = [] if pin.upgrade else [f"You lose what {pin.package} has added and fixed since."]
    if pin.also_moves:
        costs.append(f"pip will also install {', '.join(f'`{item}`' for item in pin.also_moves)}.")
    if pin.package == "torch":
        costs.append("Keep your CUDA build's index, and reinstall what was compiled against torch.")
    unknown = f"Note your version first (`pip show {pin.package}`): installing it again undoes this."
    costs.append(f"Undo it with `{pin.undo}`." if pin.undo else unknown)
    title = f"Upgrade {pin.package} to {pin.version}" if pin.upgrade else f"Pin {pin.package} to {pin.version}"
    wording: list[dict[str, object]] = [
        {"title": title, "cost": " ".join(costs), "workaround": not pin.upgrade},
        {"title": f"Use `{api.moved_to}`", "cost": "Its arguments or behaviour may have changed with the move."},
    ]
    fixes = tuple(fix.model_copy(update=words) for fix, words in zip(entry.fixes, wording, strict=False))
    return entry.model_copy(update={"fixes": fixes})


def _without_pin(api: Api) -> Entry:
    blockers = " and ".join(f"`{blocker}`" for blocker in api.blocked_by)
    reason = f"No release that has it suits {blockers}." if blockers else "Every release that has it was withdrawn."
    title = f"Use `{api.moved_to}`" if api.moved_to and not api.asked_by else "Change the package that holds it back"
    fix = EntryFix(title=title, steps="pip check", cost="Other packages may have to move with it.")
    sign = Sign(weight="certain", type=("ImportError",))
    return Entry(
        format=1, id=api.id, hash="0", title=api.id, cause=reason, signs=(sign,), no_repro=reason, fixes=(fix,)
    )


def _headline(api: Api) -> str:
    installed = f"{api.package} {api.lacking[0]}" if len(api.lacking) == 1 else f"Your {api.package}"
    return f"{installed} does not have {_subject(api)}"


def _cause(api: Api) -> str:
    sentences = [f"It is in {_spans(api)}."]
    if len(api.lacking) > 1:
        sentences.append(f"Your line numbers fit {_one_of(api.lacking)}.")
    if api.asked_by:
        sentences.append(f"{quoted(api.asked_by, 40)} asked for it, so the two packages are out of step.")
    return " ".join(filter(None, [*sentences, _moved(api), _beyond(api)]))


def _subject(api: Api) -> str:
    if api.kind == "model-type":
        return f"the model type {quoted(api.name.removeprefix(MODEL_TYPE_PREFIX))}"
    return quoted(api.name)


def _spans(api: Api) -> str:
    oldest, newest = api.indexed
    parts = []
    for first, last in api.spans[-_MOST_SPANS:]:
        if last == newest:
            parts.append(f"{first} and later")
        else:
            parts.append(f"up to {last}" if first == oldest else first if first == last else f"{first} to {last}")
    return f"{api.package} {', '.join(parts)}"


def _moved(api: Api) -> str:
    if not api.moved_to:
        return ""
    return f"In your release it is `{api.moved_to}`." if api.lacking else f"It is now `{api.moved_to}`."


def _beyond(api: Api) -> str:
    if not api.beyond_index:
        return ""
    return f"Your {quoted(api.beyond_index, 40)} is newer than the release index, which ends at {api.indexed[1]}."


def _one_of(versions: tuple[str, ...]) -> str:
    return " or ".join(versions) if len(versions) <= 2 else f"{versions[0]} to {versions[-1]}"
