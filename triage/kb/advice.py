"""Which of an entry's repros, fixes and traps suit this reporter, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from triage.kb.conditions import Facts, holds, within
from triage.kb.evidence import Candidate
from triage.kb.history import newest_release
from triage.kb.schema import Condition, Entry, EntryFix, Repro, ReproChange


@dataclass(frozen=True)
class EntryAdvice:
    repro: Repro | None
    fixes: tuple[int, ...]
    """Positions in the entry, in the order to offer them."""
    traps: tuple[int, ...]


def whole_advice(entry: Entry, repro: Repro | None) -> EntryAdvice:
    """Every fix and trap of one repro, whoever asks."""
    return EntryAdvice(
        repro=repro,
        fixes=tuple(number for number, fix in enumerate(entry.fixes) if fix.belongs_to(repro)),
        traps=tuple(number for number, trap in enumerate(entry.traps) if trap.belongs_to(repro)),
    )


def checked_advice(entry: Entry, repro: Repro) -> EntryAdvice:
    """The same, less the edits that are meant for other releases than the repro's own. The sweep runs those."""

    def suits(fix: EntryFix) -> bool:
        spans = fix.when.versions if fix.when and not fix.requirements else {}
        return all(within([repro.defaults[name]], span) for name, span in spans.items() if name in repro.defaults)

    whole = whole_advice(entry, repro)
    return replace(whole, fixes=tuple(number for number in whole.fixes if suits(entry.fixes[number])))


def advise(candidate: Candidate, facts: Facts) -> EntryAdvice:
    entry = candidate.entry

    def true(condition: Condition | None) -> bool:
        return condition is not None and holds(condition, facts, candidate.values) is not None

    chosen = [repro for repro in entry.repros if true(repro.when)]
    fallbacks = [repro for repro in entry.repros if repro.when is None]
    repro = next(iter([*chosen, *fallbacks, *entry.repros]), None)

    def suits(change: ReproChange) -> bool:
        if change.when is None or not change.belongs_to(repro):
            return change.belongs_to(repro)
        versions = _assumed(repro, facts) | {name: releases for name, releases in facts.versions.items() if releases}
        if any(within(versions.get(name, ()), span) is False for name, span in change.when.versions.items()):
            return False
        rest = change.when.model_copy(update={"versions": {}})
        return holds(rest, replace(facts, versions=versions), candidate.values) is not None

    def order(fix: EntryFix) -> tuple[bool, bool]:
        return fix.unsafe is not None, not true(fix.first)

    fixes = [number for number, fix in enumerate(entry.fixes) if suits(fix)]
    return EntryAdvice(
        # A repro that none of the offered fixes belongs to is about another case.
        repro=repro if any(entry.fixes[number].runnable for number in fixes) else None,
        fixes=tuple(sorted(fixes, key=lambda number: order(entry.fixes[number]))),
        traps=tuple(number for number, trap in enumerate(entry.traps) if suits(trap)),
    )


def _assumed(repro: Repro | None, facts: Facts) -> dict[str, Sequence[str]]:
    """An unknown version withholds nothing. The newest release stands in for it, or else the repro's own."""
    assumed: dict[str, Sequence[str]] = {}
    for name, default in repro.defaults.items() if repro else ():
        newest = newest_release(name, facts.cache_dir)
        assumed[name] = (newest if repro and newest and within([newest], repro.packages[name].range) else default,)
    return assumed
