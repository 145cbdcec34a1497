"""The repro for a name that some releases lack, made on the spot. It holds only names from the release index."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from triage.answer import Verification
from triage.files import digest
from triage.kb.advice import whole_advice
from triage.kb.schema import Entry, EntryFix, PackageRange, Repro, ScriptEdit, Sign
from triage.releases.history import History, history_of
from triage.releases.index import PackageIndex, open_index
from triage.settings import Settings
from triage.verify.api_scripts import asking_line, override_script, proof_of, script_for, sign_of
from triage.verify.plan import Probe, plan_for
from triage.verify.result import NotRun

_WITHOUT_TORCH = ("datasets", "huggingface-hub", "numpy", "safetensors", "tokenizers")
# What a module needs beyond its package's requirements. Without accelerate, `Trainer` is only a placeholder.
_UNDECLARED = {
    "transformers": ("accelerate",),
    "safetensors.torch": ("torch", "numpy"),
    "safetensors.numpy": ("numpy",),
    "qwen_vl_utils": ("torchvision",),
}


def arms_of(probe: Probe) -> dict[str, int]:
    """The number of each fix that the probe tries."""
    tried = {"pin": probe.pin, "moved": probe.moved_to, "partner": probe.partner and probe.partner.pin}
    return {name: number for number, name in enumerate(name for name, value in tried.items() if value)}


def verification_of(
    entry_id: str, probe: Probe, versions: Mapping[str, Sequence[str]], settings: Settings
) -> Verification:
    entry = probe_entry(entry_id, probe, settings.cache_dir)
    [repro] = entry.repros
    plan = plan_for(entry, whole_advice(entry, repro), versions, settings.device)
    plan = plan and plan.model_copy(update={"probe": probe})
    return Verification(plan, entry.scripts[repro.script], tuple(repro.packages), repro.proves)


def probe_entry(entry_id: str, probe: Probe, cache_dir: Path) -> Entry:
    """In the form that a runner executes, with its fixes in the order of `arms_of`."""
    history = _indexed(entry_id.removeprefix("api:"), cache_dir)
    index = history.index
    partner = _indexed(probe.partner.name, cache_dir) if probe.partner else None
    is_override = partner is not None and partner.kind == "attribute"
    if not index.bit(probe.pin) & (index.everything if is_override else history.present):
        raise NotRun(f"The runner's release index does not show the name in {index.package} {probe.pin}.")
    script, sign, proves = script_for(history), sign_of(history), proof_of(history)
    packages = _packages(history, probe.pin, is_override)
    pins = [_pinned(*pin, cache_dir) for pin in ((index.package, probe.pin), *probe.together.items())]
    fixes = [EntryFix(title="Install a release that has it", requirements=tuple(pins), cost="None.")]
    if probe.moved_to:
        before, after = asking_line(history), asking_line(_indexed(probe.moved_to, cache_dir))
        fixes.append(EntryFix(title="Use its new name", edits=(ScriptEdit(before=before, after=after),), cost="None."))
    if partner and probe.partner:
        package = partner.index.package
        _pinned(package, probe.partner.fails, cache_dir)
        packages = {**_packages(partner, probe.partner.fails, True), **packages}
        packages[package] = PackageRange(default=probe.partner.fails)
        if is_override:
            script, proves = override_script(history, partner), "the override takes every argument of the base method"
            sign = Sign(weight="certain", message=("too many positional arguments",))
        else:
            script, proves = script_for(partner), f"`{partner.name}` imports"
        if probe.partner.pin:
            requirement = _pinned(package, probe.partner.pin, cache_dir)
            fixes.append(EntryFix(title=f"Install another {package}", requirements=(requirement,), cost="None."))
    repro = Repro(device="cpu", fresh=True, packages=packages, proves=proves)
    return Entry(
        format=1,
        id=entry_id,
        hash=digest(script, probe.model_dump(exclude_defaults=True) | {"moved_to": probe.moved_to}),
        title=f"`{history.name}` is missing",
        cause=f"This release of {index.package} does not have it.",
        signs=(sign,),
        repros=(repro,),
        fixes=tuple(fixes),
        scripts={repro.script: script},
    )


def _pinned(package: str, version: str, cache_dir: Path) -> str:
    index = open_index(package, cache_dir)
    if not (index and index.bit(version)):
        raise NotRun(f"The runner's release index does not hold {package} {version}.")
    return f"{package}=={version}"


def _indexed(name: str, cache_dir: Path) -> History:
    history = history_of(name, cache_dir)
    if history is None or not history.present or history.name != name:
        raise NotRun("The runner's release index does not hold that name.")
    return history


def _packages(history: History, pin: str, just_before: bool) -> dict[str, PackageRange]:
    """`just_before` is for a name that the failing releases have too: they are the ones before the pin."""
    index = history.index
    earlier = [version for version in index.versions(history.present) if Version(version) < Version(pin)]
    default = next(reversed(earlier), None) if just_before else _nearest_lacking(history, pin)
    if index.package == "torch":
        # The shared torch serves unless the range rules it out.
        having = ",".join(f"!={version}" for version in index.versions(history.present))
        return {"torch": PackageRange(range=having, default=default)}
    packages = {index.package: PackageRange(default=default)}
    if _may_need_torch(index):
        packages["torch"] = PackageRange()
    for module, needed in _UNDECLARED.items():
        if module == index.package or history.name.startswith(f"{module}."):
            packages |= dict.fromkeys(needed, PackageRange())
    return packages


def _nearest_lacking(history: History, pin: str) -> str | None:
    """Where the probe runs when the report does not say which release failed."""
    lacking = [release.version for release in history.index.listed(history.lacking) if not release.yanked]
    earlier = [version for version in lacking if Version(version) < Version(pin)]
    later = lacking[len(earlier) :]
    return earlier[-1] if earlier and not (history.removed and later) else next(iter(later), None)


def _may_need_torch(index: PackageIndex) -> bool:
    """Left to the resolver, a package's dependencies could bring a CUDA build of torch."""
    return index.package not in _WITHOUT_TORCH and any(release.requires for release in index.releases)
