"""Imported libraries that don't fit each other. Each pair is reported once, at an import that meets it."""

import ast
import functools
from collections.abc import Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion

from triage.check.changes import change_of
from triage.check.libraries import Item, Libraries
from triage.check.problem import Problem
from triage.check.scan import Advice, Fault, Scan
from triage.packages import normalise
from triage.releases import resolve
from triage.releases.store import IndexedRelease
from triage.rewrite.modules import Module
from triage.rewrite.names import resolve as meaning

_ENTRIES = {
    ("peft", "transformers"): "peft-transformers-skew",
    ("peft", "accelerate"): "peft-accelerate-skew",
    ("trl", "transformers"): "trl-transformers-skew",
    ("transformers", "accelerate"): "transformers-accelerate-skew",
    ("datasets", "fsspec"): "datasets-fsspec-skew",
    ("torchvision", "torch"): "torchvision-torch-skew",
    ("unsloth", "unsloth-zoo"): "unsloth-zoo-skew",
}
# transformers tests these requirements itself, as it is imported.
_ENFORCED = ("huggingface-hub", "tokenizers", "safetensors")
_BUILT_ON = ("transformers", "huggingface_hub", "accelerate")
_MOST_MODULES = 150
_DAYS_APART = 45


def check(scan: Scan, module: Module) -> Iterator[Problem]:
    libraries = scan.libraries
    for alias in module.nodes(ast.alias):
        ref = meaning(scan.project, module, alias)
        root = ref.name.partition(".")[0] if ref and not ref.module else ""
        if ref and _release(libraries, root):
            for fault in (
                *_unmet(libraries, root),
                *_broken_imports(libraries, ref.name),
                *_backend(libraries, ref.name),
            ):
                yield from scan.in_code(module, alias, fault, "import")


@functools.lru_cache(256)
def _release(libraries: Libraries, root: str) -> IndexedRelease | None:
    is_known = libraries.package(root) in libraries.versions if root else False
    items = libraries.find(root).items if is_known and libraries.is_indexed(root) else ()
    return items[0].index.listed(items[0].definition.releases)[0] if items else None


@functools.lru_cache(256)
def _unmet(libraries: Libraries, root: str) -> list[Fault]:
    found, package, release = [], libraries.package(root), _release(libraries, root)
    for line in release.requires if release else ():
        try:
            need = Requirement(line)
            name = normalise(need.name)
            have = libraries.versions.get(name)
            if need.marker or not have or need.specifier.contains(have, prereleases=True):
                continue
        except (InvalidRequirement, InvalidVersion):
            continue
        wanted = f"{name}{need.specifier}"
        found.append(
            Fault(
                _ENTRIES.get((package, name), f"requires:{package}:{name}")
                if name != "huggingface-hub"
                else _hub_entry(need, have),
                root,
                f"{package} and {name} are incompatible versions",
                f"{libraries.release(root)} requires `{wanted}`, and you are checking against {have}.",
                Advice(f"Install `{wanted}`", requirements=(wanted,)),
                "error" if package == "transformers" and name in _ENFORCED else "warning",
                once=True,
            )
        )
    return found


def _hub_entry(need: Requirement, have: str) -> str:
    is_new = any(item.operator.startswith("<") and not item.contains(have, True) for item in need.specifier)
    return "hub-too-new" if is_new else "hub-too-old"


@functools.lru_cache(1024)
def _broken_imports(libraries: Libraries, name: str) -> list[Fault]:
    """An old library that imports what a much newer one has removed. No requirement warns of that."""
    root, own = name.partition(".")[0], _release(libraries, name.partition(".")[0])
    others = {
        other: _release(libraries, other)
        for other in _BUILT_ON
        if other != root and root in ("peft", "trl", "accelerate", "datasets")
    }
    newer = [
        key
        for key, item in others.items()
        if own and own.date and item and item.date and (item.date - own.date).days > _DAYS_APART
    ]
    for wanted in _imported_by(libraries.find(name).items) if newer else ():
        missing = libraries.find(wanted).missing if wanted.partition(".")[0] in newer else ""
        if missing and (change := change_of(libraries, missing)).removed_in:
            package, pin = libraries.package(root), f"{change.package}<{change.removed_in}"
            identity = _ENTRIES.get((package, change.package), f"requires:{package}:{change.package}")
            cause = f"{libraries.release(root)} imports `{missing}`. {change.sentence(libraries)}"
            advice = Advice(f"Upgrade {package}, or pin `{pin}`", requirements=(pin,))
            return [
                Fault(
                    identity,
                    root,
                    f"{package} is too old for this {change.package}",
                    cause,
                    advice,
                    "warning",
                    once=True,
                )
            ]
    return []


def _imported_by(items: tuple[Item, ...]) -> Iterator[str]:
    """The names from other packages that importing these always imports."""
    waiting = [(item.index, item.definition.module, item.definition.releases) for item in items[:1]]
    seen: set[str] = set()
    for index, name, among in waiting:
        root = name.partition(".")[0]
        if name in seen or len(seen) > _MOST_MODULES:
            continue
        seen.add(name)
        members = Item(index, resolve.Definition(name, "", ("module",), among)).members()
        waiting.append((index, name.rpartition(".")[0] or root, among))
        for symbol in () if "_import_structure" in members else members:
            is_guarded = any(releases & among for _, releases in resolve.stated(index, name, symbol, "guarded"))
            for item in () if is_guarded else resolve.defined(index, name, symbol, among):
                if item.kind == "import" and item.words[1].partition(".")[0] == root:
                    waiting.append((index, item.words[1], among))
                elif item.kind == "import":
                    yield ".".join(item.words[1:])


def _backend(libraries: Libraries, name: str) -> Iterator[Fault]:
    """What `Trainer` needs, and what gets in its way."""
    if not (libraries.paths and name.startswith("transformers.") and name.endswith("Trainer")):
        return
    if "accelerate" not in libraries.versions and libraries.at_least("transformers 4.29"):
        advice = Advice("Install `accelerate`", requirements=("accelerate",))
        title, cause = "`Trainer` needs accelerate", "The environment that is being checked does not have it."
        yield Fault("accelerate-missing", "accelerate", title, cause, advice, "warning", once=True)
    has_keras = (
        libraries.at_least("keras 3.0") and "tensorflow" in libraries.versions and "tf-keras" not in libraries.versions
    )
    if has_keras and not libraries.at_least("transformers 5.0"):
        cause = "transformers 4 loads TensorFlow when it is installed, and does not work with Keras 3."
        advice = Advice("Set the variable `USE_TF=0` before the import")
        yield Fault(
            "keras3-with-transformers", "keras", "Keras 3 can break the import", cause, advice, "warning", once=True
        )
