"""The repro for a name that some releases lack, made on the spot. It holds only names from the release index."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from triage.answer import Verification
from triage.files import digest
from triage.kb.advice import whole_advice
from triage.kb.schema import Edit, Entry, EntryFix, Package, Repro, Sign
from triage.releases.history import MODEL_TYPE_PREFIX, History, history_of
from triage.releases.index import PackageIndex, open_index
from triage.settings import Settings
from triage.verify.plan import Probe, plan_for
from triage.verify.result import NotRun

_SCRIPT = """\
{body}


def check():
    assert {holds}
"""
_KEYWORD = """\
import inspect

from {module} import {owner}

value = None


def takes(function, **keywords):
    try:
        inspect.signature(function).bind_partial(**keywords)
    except TypeError:
        # A decorator may still translate the keyword. One more stops the call before the function's body runs.
        try:
            function(**keywords, end_of_probe=None)
        except TypeError as error:
            if "end_of_probe" not in str(error):
                raise
    return keywords


accepted = takes(
    {callee},
    {word}=value,
)"""
_ATTRIBUTE = """\
import dis
import inspect

from {module} import {owner}

members = [item for base in {callee}.__mro__ for item in vars(base).values()]
methods = [inspect.unwrap(item) for item in members if inspect.isfunction(item)]
steps = [step for method in methods if inspect.isfunction(method) for step in dis.get_instructions(method)]
names = {{step.argval for step in steps if step.opname == "STORE_ATTR"}}
names.update(getattr({callee}, "__dataclass_fields__", ()))
if "{word}" not in names:
    {callee}.{word}
    names.add("{word}")"""
_OVERRIDE = """\
import inspect

from {module} import {owner} as Child
from {base_module} import {base} as Base

parameters = inspect.signature(Base.{word}).parameters.values()
passed = [item for item in parameters if item.kind is item.POSITIONAL_OR_KEYWORD]
bound = inspect.signature(Child.{word}).bind_partial(*passed)"""
_WITHOUT_TORCH = ("datasets", "huggingface-hub", "numpy", "safetensors", "tokenizers")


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
    script, sign, proves = _script(history), _sign(history), _proves(history)
    packages = _packages(history, probe.pin, is_override)
    pins = [_pinned(*pin, cache_dir) for pin in ((index.package, probe.pin), *probe.together.items())]
    fixes = [EntryFix(title="Install a release that has it", requirements=tuple(pins), cost="None.")]
    if probe.moved_to:
        before, after = _asking_line(history), _asking_line(_indexed(probe.moved_to, cache_dir))
        fixes.append(EntryFix(title="Use its new name", edits=(Edit(before=before, after=after),), cost="None."))
    if partner and probe.partner:
        package = partner.index.package
        _pinned(package, probe.partner.fails, cache_dir)
        packages = {**_packages(partner, probe.partner.fails, True), **packages}
        packages[package] = Package(default=probe.partner.fails)
        if is_override:
            script, proves = _override(history, partner), "the override takes every argument of the base method"
            sign = Sign(weight="certain", message=("too many positional arguments",))
        else:
            script, proves = _script(partner), f"`{partner.name}` imports"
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


def _override(child: History, base: History) -> str:
    (module, owner, word), (base_module, base_class, _) = (item.name.rsplit(".", 2) for item in (child, base))
    body = _OVERRIDE.format(module=module, owner=owner, word=word, base_module=base_module, base=base_class)
    return _SCRIPT.format(body=body, holds="len(bound.args) == len(passed)")


def _indexed(name: str, cache_dir: Path) -> History:
    history = history_of(name, cache_dir)
    if history is None or not history.present or history.name != name:
        raise NotRun("The runner's release index does not hold that name.")
    return history


def _word(history: History) -> str:
    """The part of the name that the error quotes."""
    if history.kind == "model-type":
        return history.name.removeprefix(MODEL_TYPE_PREFIX)
    return str(re.findall(r"\w+", history.name)[-1])


def _asking_line(history: History) -> str:
    """The line that a move changes."""
    if history.kind == "keyword":
        return f"    {_word(history)}=value,\n"
    if history.kind == "module":
        return f"import {history.name} as imported\n"
    return f"from {history.name.rpartition('.')[0]} import {_word(history)}\n"


def _script(history: History) -> str:
    word = _word(history)
    if history.kind == "model-type":
        body = f'from transformers import CONFIG_MAPPING\n\nconfig_class = CONFIG_MAPPING["{word}"]'
        return _SCRIPT.format(body=body, holds='hasattr(config_class, "from_pretrained")')
    if history.kind in ("module", "name"):
        holds = f'"{word}" in globals()' if history.kind == "name" else "imported.__name__ in sys.modules"
        body = ("import sys\n" if history.kind == "module" else "") + _asking_line(history).strip()
        return _SCRIPT.format(body=body, holds=holds)
    path = history.name.partition("(")[0] if history.kind == "keyword" else history.name.rpartition(".")[0]
    # The first capital starts the class; a plain function is the last part.
    parts = path.split(".")
    start = next((number for number, part in enumerate(parts) if number and part[:1].isupper()), len(parts) - 1)
    fields = {"module": ".".join(parts[:start]), "owner": parts[start], "callee": ".".join(parts[start:]), "word": word}
    if history.kind == "keyword":
        return _SCRIPT.format(body=_KEYWORD.format(**fields), holds="len(accepted) == 1")
    return _SCRIPT.format(body=_ATTRIBUTE.format(**fields), holds=f'"{word}" in names')


def _sign(history: History) -> Sign:
    word = re.escape(_word(history))
    wording = {
        "module": rf"No module named '[\w.]*\b{word}'",
        "name": rf"cannot import name '{word}'",
        "attribute": rf"has no attribute '?{word}\b",
        "keyword": rf"unexpected keyword argument '{word}'",
        "model-type": rf"^'{word}'$",
    }
    return Sign(weight="certain", message=(wording[history.kind],))


def _proves(history: History) -> str:
    outcomes = {
        "keyword": "the keyword is accepted",
        "attribute": "the class has it",
        "model-type": "the type is known",
    }
    return outcomes.get(history.kind, "it imports")


def _packages(history: History, pin: str, just_before: bool) -> dict[str, Package]:
    """`just_before` is for a name that the failing releases have too: they are the ones before the pin."""
    index = history.index
    earlier = [version for version in index.versions(history.present) if Version(version) < Version(pin)]
    default = next(reversed(earlier), None) if just_before else _nearest_lacking(history, pin)
    if index.package == "torch":
        # The shared torch serves unless the range rules it out.
        having = ",".join(f"!={version}" for version in index.versions(history.present))
        return {"torch": Package(range=having, default=default)}
    packages = {index.package: Package(default=default)}
    if _may_need_torch(index):
        packages["torch"] = Package()
    if index.package == "transformers":
        packages["accelerate"] = Package()  # Without it, `Trainer` is only a placeholder.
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
