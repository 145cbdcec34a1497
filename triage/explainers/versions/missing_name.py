"""A module, name, attribute, keyword or model type that the reporter's release lacks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from triage.answer import Finding, Fix, Location, Verification
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.quoting import one_of
from triage.releases.api import Api
from triage.releases.askers import REMOTE_CODE, earlier_asker, importing, likely_asker, only_its_command_ran
from triage.releases.installed import Installed
from triage.releases.resolve import module_of, resolve
from triage.verify.api_repro import arms_of, verification_of
from triage.verify.plan import Partner, Probe

_BRIEF_DAYS = 550


def explain(case: Case) -> Iterator[Finding]:
    api = case.api
    if api and _asks_itself(api, case):
        return
    if api and api.explains:
        yield _finding(api, case)
    elif api and api.spans:
        yield Finding(f"history:{api.name}", "History", _history(api, case), "context")


def _asks_itself(api: Api, case: Case) -> bool:
    """A release has the names that it uses as it is imported. If not, its files are mixed, and no pin is to blame."""
    if not case.failure.frames and api.kind == "name":
        return only_its_command_ran(case.report.text, api.history)
    frames = [frame for frame in case.failure.frames if frame.function != "__getattr__"]
    is_importing = bool(frames) and frames[-1].package == api.package and f".{api.word}" in frames[-1].code
    return is_importing and case.failure.message.startswith(f"module '{api.package}' has no attribute")


def _history(api: Api, case: Case) -> str:
    """An entry may still blame the name's removal, so a stated release that has the name must not go unsaid."""
    text, index = f"{wording.subject(api)} is in {_spans(api)}.", api.history.index
    known = case.versions.get(api.package)
    stated = index.bit(known.stated) & api.history.present if known and known.stated else 0
    if not (stated and api.last and api.kind == "keyword"):
        return text
    return (
        f"{text} That includes your {index.versions(stated)[0]}, so check before you edit: either the job ran on a "
        f"later {api.package}, or the call is not to {api.package}."
    )


def _finding(api: Api, case: Case) -> Finding:
    installed = case.installed
    probe = _probe(api, installed)
    verification = _verification(api, probe, case)
    holder = f"{api.package} {api.lacking[0]}" if len(api.lacking) == 1 else f"Your {api.package}"
    evidence = [f"the release index shows {api.name} in {_spans(api)}"]
    if api.lacking:
        evidence.append(f"the report is on {api.package} {one_of(api.lacking)}")
    fixes, cause = _fixes(api, installed, arms_of(probe) if probe else {}), _cause(api, installed)
    framework = None if api.asker or not api.last else likely_asker(case.report.text, api.history)
    if framework:
        cause += f" The report shows no line of yours that imports it, so it is probably {framework} that does."
        fixes = [wording.upgrade_fix(framework), *sorted(fixes, key=lambda fix: not fix.requirements)]
    return Finding(
        api.id,
        f"{holder} does not have {wording.subject(api)}",
        cause,
        location=Location.of(api.asker, api.word) if api.asker and not api.asked_by else None,
        evidence=tuple(evidence),
        fixes=tuple(fixes),
        verification=verification,
        score=0.95 if api.lacking else 0.84,
    )


def _fixes(api: Api, installed: Installed, arms: dict[str, int]) -> list[Fix]:
    """Whatever moves forward comes first. A call inside a library is not the reporter's to edit."""
    from triage.explainers.versions.forward import forward_fix

    pin = wording.pin_fix(api.pin, arms.get("pin")) if api.pin else None
    too_old = bool(api.pin and api.pin.upgrade)
    other: Fix | None = None
    fallback: Fix | None = None
    if not api.asked_by:
        other = forward_fix(api, installed, arms.get("moved")) if api.moved_to or not too_old else None
    elif api.asked_by == REMOTE_CODE:
        fallback = None if too_old else wording.WITHOUT_REMOTE_CODE
    elif api.asker_pin:
        other = wording.pin_fix(api.asker_pin, arms.get("partner"), f"It no longer needs `{api.word}`.")
    elif too_old:
        earlier = earlier_asker(api.asked_by, api.history, installed) if api.package == "torch" else None
        fallback = wording.pin_fix(earlier, why=f"It is from before torch had `{api.word}`.") if earlier else None
    elif wording.has_later_release(api.asked_by, installed):
        fallback = wording.unchecked_upgrade(api.asked_by)
    if pin and api.pin and _may_be_either(api, installed):
        which = "the last release that" if api.pin.version == api.last else "which"
        title = f"Install {api.package} {api.pin.version}, {which} has it"
        pin, too_old = replace(pin, title=title, workaround=False), True
    return [fix for fix in ((pin, other, fallback) if too_old else (other, pin, fallback)) if fix]


def _probe(api: Api, installed: Installed) -> Probe | None:
    if api.pin is None or not wording.can_run(api.package, installed):
        return None
    together = {pin.package: pin.version for pin in api.pin.together if wording.can_run(pin.package, installed)}
    if len(together) < len(api.pin.together):
        return None
    moved_to = None if api.asked_by else api.moved_to
    return Probe(pin=api.pin.version, moved_to=moved_to, together=together, partner=_partner(api, installed))


def _partner(api: Api, installed: Installed) -> Partner | None:
    """The asking library is run too, if importing one of its modules shows the failure."""
    asker, index = api.asker, installed.index(api.asked_by)
    if not (asker and index and asker.function == "<module>" and wording.can_run(index.package, installed)):
        return None
    asking = importing(index, asker.module, api.name)
    failing = wording.installable(index, asking & (installed.releases(index) or index.everything))
    if not failing or index.package == "torch":
        return None
    upgrade = api.asker_pin.version if api.asker_pin else None
    return Partner(name=module_of(asker.module), fails=failing[-1], pin=upgrade)


def _verification(api: Api, probe: Probe | None, case: Case) -> Verification:
    if probe is None:
        return wording.SOURCE_CHECKED
    versions = {api.package: api.lacking or case.installed.candidates(api.package)}
    if probe.partner and api.asked_by and case.installed.candidates(api.asked_by):
        versions[api.asked_by] = (probe.partner.fails,)
    return verification_of(api.id, probe, versions, case.settings)


def _cause(api: Api, installed: Installed) -> str:
    sentences = [f"It is in {_spans(api)}."]
    if api.heir:
        sentences.append(f"`{api.heir.partition('(')[0].removesuffix(f'.{api.word}')}` inherits it from there.")
    if len(api.lacking) > 1:
        sentences.append(f"Your line numbers fit {one_of(api.lacking)}.")
    if api.pin and _may_be_either(api, installed):
        sentences.append(
            f"Yours is older or newer than those. If it is older, upgrade {api.package} to {api.pin.version}."
        )
    elif api.asked_by:
        asker = wording.opening(wording.library(api.asked_by, installed))
        age = "old" if api.pin and api.pin.upgrade else "new"
        is_guess = api.first and api.last and not installed.candidates(api.package)
        verb = "is probably" if is_guess else "is"
        sentences.append(f"{asker} asks for it, so your {api.package} {verb} too {age} for that.")
    if api.moved_to:
        sentences.append(
            f"In your release it is `{api.moved_to}`." if api.lacking else f"Newer ones have `{api.moved_to}`."
        )
    return " ".join(filter(None, [*sentences, wording.beyond(api)]))


def _may_be_either(api: Api, installed: Installed) -> bool:
    """A name that did not last long, and nothing to date the reporter's release by."""
    first, *_, last = api.history.index.listed(api.history.present) * 2
    is_dated = installed.candidates(api.package) or (api.asked_by and installed.candidates(api.asked_by))
    is_brief = first.date and last.date and (last.date - first.date).days < _BRIEF_DAYS and first.date.year > 2022
    return bool(api.first and api.last and is_brief and not is_dated and _could_predate(api))


def _could_predate(api: Api) -> bool:
    """An error about a member shows that its class or module exists, so a release from before both is ruled out."""
    index, first = api.history.index, api.history.index.bit(api.first or "")
    earlier = index.bits_of(takewhile(lambda version: index.bit(version) != first, index.versions(index.everything)))
    holder = api.name.partition("(")[0] if api.kind == "keyword" else api.name.rpartition(".")[0]
    return bool(resolve(index, holder, earlier))


def _spans(api: Api) -> str:
    return wording.spans(api.history.index, api.history.present)
