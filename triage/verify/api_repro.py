"""An entry made on the spot for a name that some releases lack. Its script holds only names from the release index."""

import re
from pathlib import Path

from packaging.version import Version

from triage.files import digest
from triage.kb.schema import Edit, Entry, EntryFix, Package, Repro, Sign
from triage.releases.history import MODEL_TYPE_PREFIX, History, history_of
from triage.releases.index import PackageIndex
from triage.verify.plan import Probe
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
_WITHOUT_TORCH = ("datasets", "huggingface-hub")


def probe_entry(entry_id: str, probe: Probe, cache_dir: Path) -> Entry:
    """The pin is the first fix, and the name's new place, if it has one, the second."""
    history = _indexed(entry_id.removeprefix("api:"), cache_dir)
    index = history.index
    if not index.bit(probe.pin) & history.present:
        raise NotRun(f"The runner's release index does not show the name in {index.package} {probe.pin}.")
    script = _script(history)
    fixes = [
        EntryFix(title="Install a release that has it", requirements=(f"{index.package}=={probe.pin}",), cost="None.")
    ]
    if probe.moved_to:
        before, after = _asking_line(history), _asking_line(_indexed(probe.moved_to, cache_dir))
        fixes.append(EntryFix(title="Use its new name", edits=(Edit(before=before, after=after),), cost="None."))
    repro = Repro(device="cpu", fresh=True, packages=_packages(history, probe.pin), proves=_proves(history))
    return Entry(
        format=1,
        id=entry_id,
        hash=digest(script, probe.model_dump()),
        title=f"`{history.name}` is missing",
        cause=f"This release of {index.package} does not have it.",
        signs=(_sign(history),),
        repros=(repro,),
        fixes=tuple(fixes),
        scripts={repro.script: script},
    )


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


def _packages(history: History, pin: str) -> dict[str, Package]:
    index = history.index
    default = _nearest_lacking(history, pin)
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
