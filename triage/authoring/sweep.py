"""Running every repro at an end of its range: the newest releases, or the oldest that it allows.

Importing the libraries is most of a repro's time. So repros first run together, in one environment and on one import,
and any that does not behave as its entry says is run again alone, where the result counts.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from packaging.specifiers import SpecifierSet

from triage.kb import edits
from triage.kb.schema import Entry, PackageRange, Repro
from triage.packages import CORE
from triage.releases.registry import Unreachable, published
from triage.settings import Settings
from triage.verify.envs.choose import choose
from triage.verify.envs.resolutions import resolve_stack
from triage.verify.envs.uv import Unresolvable
from triage.verify.executor import Executor
from triage.verify.judge import judge_fix, judge_repro
from triage.verify.observer import Observer
from triage.verify.result import FixOutcome, NotRun
from triage.verify.runs import ReproJob, Run

End = Literal["newest", "oldest"]

_COMMON = frozenset({*CORE, "pillow"})
_SLOW_IMPORTS = {
    "torch": "import torch",
    "transformers": "from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaForCausalLM, Trainer",
    "datasets": "import datasets",
    "peft": "import peft",
}
# The sandbox defines this over the arm's own `check`, which the default argument has kept.
_OWN_CHECK = "def check(own=check):\n    own()\n"
_LOWER_BOUNDS = (">=", ">", "==", "~=")


@dataclass(frozen=True)
class Swept:
    entry: Entry
    repro: Repro
    end: End
    status: Literal["reproduced", "passed", "not-reproduced", "not-run"]
    detail: str
    versions: Mapping[str, str] = field(default_factory=dict)
    output: str = ""
    fixes: Mapping[int, FixOutcome] = field(default_factory=dict)
    """The fixes that are edits, by position. At the oldest releases, only those that are meant for a range."""

    @property
    def as_written(self) -> bool:
        return self.status == "reproduced" and all(fix.status == "verified" for fix in self.fixes.values())


@dataclass(frozen=True)
class _Item:
    entry: Entry
    repro: Repro
    pins: Mapping[str, str]

    @property
    def script(self) -> str:
        return self.entry.scripts[self.repro.script]


def sweep(entries: Sequence[Entry], end: End, settings: Settings, observer: Observer) -> Iterator[Swept]:
    """One result for each repro that runs on a CPU, in the order in which they finish."""
    groups: dict[object, list[_Item]] = defaultdict(list)
    alone: list[_Item] = []
    for entry, repro in [(item, repro) for item in entries for repro in item.repros]:
        try:
            if repro.device == "cuda":
                raise NotRun("It needs a GPU.")
            item = _Item(entry, repro, _pins(repro, end, settings))
        except (NotRun, Unreachable) as reason:
            yield Swept(entry, repro, end, "not-run", str(reason))
            continue
        if end == "oldest" and not item.pins:
            continue  # It has torch alone, which is the same at both ends.
        if _can_share(item):
            groups[tuple(sorted(item.pins.items())) if end == "oldest" else None].append(item)
        else:
            alone.append(item)
    for group in sorted(groups.values(), key=len, reverse=True):
        for item, result in zip(group, _run(group, end, settings, observer), strict=True):
            if result.as_written or len(group) == 1:
                yield result
            else:
                alone.append(item)
    for item in alone:
        yield from _run([item], end, settings, observer)


def _pins(repro: Repro, end: End, settings: Settings) -> dict[str, str]:
    pins = {}
    for name, package in repro.packages.items():
        if name == "torch":
            continue
        span = SpecifierSet(package.range if end == "oldest" else "")
        if end == "newest" or any(bound.operator in _LOWER_BOUNDS for bound in span):
            allowed = list(span.filter(item.version for item in published(name, settings.cache_dir, settings.offline)))
            if not allowed:
                raise NotRun(f"The package index has no wheel of {name}{span}.")
            pins[name] = allowed[-1 if end == "newest" else 0]
        elif package.default:
            pins[name] = package.default
    return pins


def _can_share(item: _Item) -> bool:
    """A script that does something before its last import may depend on what is not yet imported."""
    repro = item.repro
    is_import = [isinstance(node, ast.Import | ast.ImportFrom) for node in ast.parse(item.script).body]
    ordinary = not (repro.fresh or repro.env) and repro.shm_mb == Repro.model_fields["shm_mb"].default
    return ordinary and set(repro.packages) <= _COMMON and is_import == sorted(is_import, reverse=True)


def _run(group: Sequence[_Item], end: End, settings: Settings, observer: Observer) -> list[Swept]:
    arms = [_arms(item, end) for item in group]
    try:
        executor = _executor(group, end, settings, observer)
        scripts = [(item.entry.id, script) for item, own in zip(group, arms, strict=True) for script in own.values()]
        runs = iter(executor.run(scripts))
    except NotRun as reason:
        return [Swept(item.entry, item.repro, end, "not-run", str(reason), item.pins) for item in group]
    return [
        _judged(item, end, {number: next(runs) for number in own}, executor.versions)
        for item, own in zip(group, arms, strict=True)
    ]


def _arms(item: _Item, end: End) -> dict[int | None, str]:
    """The unchanged script under None, then each edited one under its fix's position."""
    arms: dict[int | None, str] = {None: item.script}
    for number, fix in enumerate(item.entry.fixes):
        spans = fix.when.versions.items() if fix.when else ()
        suits = all(item.pins[name] in SpecifierSet(span) for name, span in spans if name in item.pins)
        if suits and (spans or end == "newest") and fix.edits and not fix.requirements and fix.belongs_to(item.repro):
            arms[number] = edits.apply(item.script, fix.edits)
    return arms


def _executor(group: Sequence[_Item], end: End, settings: Settings, observer: Observer) -> Executor:
    first = group[0]
    pins = {name: version for item in group for name, version in item.pins.items()}
    names = sorted({name for item in group for name in item.repro.packages})
    packages = {name: PackageRange(default=pins.get(name)) for name in names}
    request = choose(first.repro.model_copy(update={"packages": packages}), {}, settings)
    imports = "\n".join(statement for name, statement in _SLOW_IMPORTS.items() if name in names)
    # As in an ordinary run, today's torch loads as the torch of an old environment did.
    lenient = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"} if end == "oldest" else {}
    job = ReproJob(
        original=first.script if len(group) == 1 else f"{imports}\n{_OWN_CHECK}",
        fresh=first.repro.fresh,
        env={**lenient, **first.repro.env},
        shm_mb=first.repro.shm_mb,
        gpus=(),
    )
    try:
        stack = resolve_stack(request, (), settings)
    except Unresolvable:
        if end == "oldest":
            raise
        # A newest release may need a newer Python than repros run on. Unpinned, each package gets the last that suits.
        stack = resolve_stack(replace(request, packages=dict.fromkeys(request.packages, "")), (), settings)
    return Executor(job, stack, settings, observer)


def _judged(item: _Item, end: End, runs: Mapping[int | None, Run], installed: Mapping[str, str]) -> Swept:
    status, detail = judge_repro(item.entry, item.script, runs[None], installed)
    versions = {name: installed[name] for name in item.repro.packages if name != "torch"}
    fixes = {number: judge_fix(run) for number, run in runs.items() if number is not None}
    return Swept(
        item.entry,
        item.repro,
        end,
        status,
        detail,
        versions,
        runs[None].output,
        fixes if status == "reproduced" else {},
    )
