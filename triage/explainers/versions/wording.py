"""Sentences and fixes that every explainer of a version conflict shares."""

import itertools
import shlex
from collections.abc import Iterable

from triage.answer import Fix, Verification
from triage.packages import named
from triage.quoting import in_words, quoted
from triage.releases.api import Api
from triage.releases.askers import REMOTE_CODE
from triage.releases.history import MODEL_TYPE_PREFIX
from triage.releases.index import PackageIndex
from triage.releases.installed import Installed
from triage.releases.pin import ReleasePin

SOURCE_CHECKED = Verification(None, no_repro="The source of the releases was checked. Nothing was run.")
WITHOUT_REMOTE_CODE = Fix(
    "Load a newer revision of the model, or drop `trust_remote_code=True` if transformers now has the model",
    cost="The built-in class may need a converted checkpoint, often named `-hf`.",
)
_MOST_SPANS = 3
# Released as a pair, and each calls the other.
_PAIRED = {"unsloth": ("unsloth", "unsloth-zoo"), "unsloth-zoo": ("unsloth", "unsloth-zoo")}


def spans(index: PackageIndex, releases: int) -> str:
    """Such as `trl 0.12.0 and later` or `trl up to 0.19.1`."""
    runs = itertools.groupby(index.versions(index.everything), key=lambda version: bool(index.bit(version) & releases))
    parts = []
    for run in [list(run) for has, run in runs if has][-_MOST_SPANS:]:
        first, last = run[0], run[-1]
        if last == index.newest.version:
            parts.append(f"{first} and later")
        elif first == index.oldest.version:
            parts.append(f"up to {last}")
        else:
            parts.append(first if first == last else f"{first} to {last}")
    return f"{index.package} {', '.join(parts)}"


def subject(api: Api) -> str:
    if api.kind == "model-type":
        return f"the model type {quoted(api.name.removeprefix(MODEL_TYPE_PREFIX))}"
    return quoted(api.name)


def beyond(api: Api) -> str:
    if not api.beyond_index:
        return ""
    return f"Your {quoted(api.beyond_index, 40)} is newer than the release index, which ends at {api.indexed[1]}."


def opening(text: str) -> str:
    """To start a sentence. A package's name keeps its case."""
    return text[0].upper() + text[1:] if text.startswith(("your ", "the ")) else text


def library(package: str, installed: Installed) -> str:
    """A frame's package. One that triage does not know was named by the reporter's paths, so it is quoted."""
    if package == REMOTE_CODE:
        return "the model's remote code"
    return installed.label(package) if named(package) or installed.index(package) else quoted(package, 40)


def pin_fix(pin: ReleasePin, arm: int | None = None, why: str = "") -> Fix:
    moves = [
        f"{'upgrade' if item.upgrade else 'pin'} {item.package} to {item.version}" for item in (pin, *pin.together)
    ]
    costs = [why] if why else []
    if not pin.upgrade:
        costs.append(f"You lose what {pin.package} has added and fixed since.")
    if pin.also_moves:
        costs.append(f"pip will also install {', '.join(f'`{item}`' for item in pin.also_moves)}.")
    if pin.overrules:
        costs.append(f"{unsuited(pin.overrules)}.")
    if pin.package == "torch":
        costs.append("Keep your CUDA build's index, and reinstall what was compiled against torch.")
    unknown = f"Note your version first (`pip show {pin.package}`): installing it again undoes this."
    costs.append(f"Undo it with `{pin.undo}`." if pin.undo else unknown)
    title = in_words(moves)
    return Fix(
        title[0].upper() + title[1:],
        requirements=pin.requirements,
        cost=" ".join(costs),
        workaround=not pin.upgrade,
        arm=arm,
    )


def unsuited(reasons: Iterable[str]) -> str:
    return f"It does not suit {in_words(f'`{reason}`' for reason in reasons)}"


def upgrade_fix(*packages: str, cost: str = "") -> Fix:
    """For when the index cannot name the release that is enough. A name from a report never gets into a command."""
    names = list(dict.fromkeys(name for package in packages for name in _PAIRED.get(package, (package,))))
    shown = [name if named(name) else quoted(name, 40) for name in names]
    return Fix(
        f"Upgrade {in_words(shown)}" + (" in one command" if len(names) > 1 else ""),
        steps=shlex.join(["pip", "install", "--upgrade", *names]) if all(map(named, names)) else None,
        cost=cost or "pip may move other packages too. For a git checkout, pull and install it again instead.",
    )


def unchecked_upgrade(package: str) -> Fix:
    return upgrade_fix(package, cost="Whether its newest release is enough was not checked.")


def has_later_release(package: str | None, installed: Installed) -> bool:
    """Unless the reporter is known to be on the newest one."""
    index = installed.index(package)
    return not index or installed.around(index) != index.bit(index.newest.version)


def installable(index: PackageIndex, releases: int) -> list[str]:
    return [release.version for release in index.listed(releases) if not release.yanked]


def can_run(package: str, installed: Installed) -> bool:
    """A runner has one torch and may have no GPU."""
    known, index = named(package), installed.index(package)
    torch = installed.requirements(index.newest).get("torch") if index else None
    return not (known and known.needs_gpu) and not (torch and "==" in str(torch.specifier))
