"""The environment that a change of requirements leads to, starting from the reporter's packages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from packaging.requirements import Requirement
from packaging.version import Version

from triage.packages import BY_NAME, CORE, INDEXED, named, normalise
from triage.verify.envs.choose import BOUND_TO_TORCH, EnvironmentRequest, same_release
from triage.verify.envs.pins import Assumed, Pins, resolve_pins
from triage.verify.envs.uv import Unresolvable
from triage.verify.executor import Executor
from triage.verify.executors import Executors
from triage.verify.imports import IMPORTABLE, failing_imports, package_of, vetted

# Importing these packages loads almost nothing, so their main trainer is imported too.
_LAZY = {"transformers": ("transformers.trainer",), "trl": ("trl.trainer.sft_trainer",)}


@dataclass(frozen=True)
class Pinned:
    """One change of requirements, resolved."""

    executors: Executors
    request: EnvironmentRequest
    """Of the environment in which the repro failed."""
    failing: Mapping[str, str]
    """That environment's versions."""
    known: Mapping[str, str]
    required: frozenset[str]
    pins: Pins

    @classmethod
    def resolve(
        cls, requirements: Sequence[str], executors: Executors, request: EnvironmentRequest, failing: Mapping[str, str]
    ) -> "Pinned":
        plan, settings = executors.plan, executors.settings
        required = frozenset(normalise(Requirement(text).name) for text in requirements)
        own = {*executors.repro.packages, *required}
        stated = {**plan.installed, **plan.reported}
        known = {name: version for name, version in stated.items() if name in own or named(name, settings.packages)}
        # Which build of torch ran says nothing about the reporter's.
        versions = {name: Version(version).public for name, version in failing.items()}
        executors.observer.progress(f"Resolving {' '.join(requirements)}")
        pins = resolve_pins(requirements, known, settings, plan.python, Assumed(own, versions, request.date))
        return cls(executors, request, failing, known, required, pins)

    @property
    def untestable(self) -> list[str]:
        """Packages that must move too, but that need a GPU or another torch."""
        packages = {name: named(name, self.executors.settings.packages) for name in self.pins.moves}
        special = {"torch", *BOUND_TO_TORCH, *(name for name, item in packages.items() if item and item.needs_gpu)}
        return [name for name in packages if name in special - self.required]

    def executor(self) -> Executor:
        """The repro's packages, those that move, and those of the reporter's that will be imported."""
        exact = {name: self.pins.versions[name] for name in self.required} | dict(self.pins.moves)
        return self._executor(exact, {name: self.pins.versions.get(name) for name in self.known})

    def command(self, after: Mapping[str, str]) -> tuple[str, ...]:
        """The pins, with the libraries that had to move although the reporter's release of them is unknown."""
        libraries = {*INDEXED, *self.request.packages} - {"torch", *self.known, *self.pins.moves}
        also = sorted(name for name in libraries & {*self.failing} & {*after} if self.failing[name] != after[name])
        return (*self.pins.requirements, *(f"{name}=={after[name]}" for name in also))

    def changes(self, after: Mapping[str, str]) -> tuple[str, ...]:
        """From the reporter's releases where they are known. Packages installed only to be imported are left out."""
        before = {**self.failing, **self.known}
        moved = {name for name in after if name in self.failing and not same_release(before[name], after[name])}
        names = sorted(moved - {*self.known} | {*self.pins.moves} & {*after})
        return tuple(f"{name} {before.get(name, 'absent')} → {after[name]}" for name in names)

    def broken_import(self, executor: Executor, has_edits: bool) -> str | None:
        """An import that fails in the same way without the pins is the fault of this runner, or of another bug."""
        # An edit may replace the very name that the reporter imports.
        names = {name: is_module for name, is_module in self._imports().items() if is_module or not has_edits}
        after = failing_imports(names, executor) if names else {}
        if not after:
            return None
        try:
            before = failing_imports(names, self._executor({}, self.known))
        except Unresolvable:
            before = {}
        broken = (
            f"`{name}` does not import with it: {error}" for name, error in after.items() if error != before.get(name)
        )
        return next(broken, None)

    def _imports(self) -> dict[str, bool]:
        """A package whose release would be a guess is left out."""
        certain = {*self.known, *self.request.packages, *self.required}
        used = vetted(self.executors.plan.imports, self.executors.settings.cache_dir)
        whole = sorted(IMPORTABLE & {*self.known} & {*CORE, *self.pins.moves})
        names = {module: True for name in whole for module in (BY_NAME[name].imports[0], *_LAZY.get(name, ()))} | used
        return {name: is_module for name, is_module in names.items() if package_of(name) in certain}

    def _executor(self, exact: Mapping[str, str], theirs: Mapping[str, str | None]) -> Executor:
        imported = {package for name in self._imports() if (package := package_of(name))}
        packages = dict.fromkeys(sorted({*self.request.packages, *imported}), "")
        packages |= {name: f"=={version}" for name, version in exact.items() if name != "torch"}
        # Left to the resolver, a library's dependencies could bring a CUDA build of torch.
        added = {*packages} - {*self.request.packages, *self.required}
        torch = exact.get("torch") or self.request.torch or (self.executors.settings.torch if added else None)
        preferred = {**self.failing, **{name: version for name, version in theirs.items() if version}}
        request = replace(self.request, torch=torch, packages=packages, date=self.pins.date, preferred=preferred)
        return self.executors.of(request, rationed=bool(self.executors.plan.installed))
