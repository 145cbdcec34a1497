"""An entry's version ranges, checked against what the releases really contain."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from triage.kb.schema import Entry
from triage.releases.api import api_of
from triage.releases.history import History, history_of
from triage.releases.index import PackageIndex, open_index
from triage.releases.versions import parse_version
from triage.report import read_text


def range_problems(entry: Entry, cache_dir: Path) -> Iterator[str]:
    """Only for indexed packages, and only for versions within the years that the index covers."""
    for field, package, span in _ranges(entry):
        index = open_index(package, cache_dir)
        if index and _is_covered(span, index) and not _admitted(span, index):
            yield f"{field}: no release of {package} satisfies {span}"
    histories = _missing_names(entry, cache_dir)
    for package, span in entry.affects.items():
        relevant = [history for history in histories if history and history.index.package == package]
        if relevant:
            yield from _boundaries(f"affects.{package}", span, relevant, explains_all=len(relevant) == len(histories))


def _ranges(entry: Entry) -> Iterator[tuple[str, str, str]]:
    yield from ((f"affects.{package}", package, span) for package, span in entry.affects.items())
    for number, repro in enumerate(entry.repros):
        for name, package in repro.packages.items():
            span = f"=={package.default}" if package.default else package.range
            yield f"repros.{number}.packages.{name}", name, span
    for field, changes in (("fixes", entry.fixes), ("traps", entry.traps)):
        for number, change in enumerate(changes):
            for wanted in map(Requirement, change.requirements):
                yield f"{field}.{number}.requirements", canonicalize_name(wanted.name), str(wanted.specifier)


def _is_covered(span: str, index: PackageIndex) -> bool:
    bounds = [parse_version(specifier.version.removesuffix(".*")) for specifier in SpecifierSet(span)]
    return all(bound and min(index.parsed_versions) < bound < max(index.parsed_versions) for bound in bounds)


def _admitted(span: str, index: PackageIndex) -> int:
    specifier = SpecifierSet(span)
    return sum(1 << position for position, version in enumerate(index.parsed_versions) if version in specifier)


def _missing_names(entry: Entry, cache_dir: Path) -> list[History | None]:
    """For each example that must match, the history of the name that it misses, if it misses one."""
    apis = (api_of(read_text(item.text), {}, cache_dir) for item in entry.examples if item.expect == "match")
    histories = (history_of(api.name, cache_dir) if api and api.spans else None for api in apis)
    return [history if history and history.absent else None for history in histories]


def _boundaries(field: str, span: str, histories: list[History], explains_all: bool) -> Iterator[str]:
    index = histories[0].index
    affected = _admitted(span, index)
    having_all = affected
    for history in histories:
        having_all &= history.present
        if not affected & history.absent:
            yield f"{field}: {span} holds no release that lacks {history.name}"
        elif left_out := _left_out(history, affected):
            yield f"{field}: {span} leaves out {left_out}, which lacks {history.name} too"
    if explains_all and having_all:
        versions = index.versions(having_all)
        yield f"{field}: {span} includes {versions[0]} to {versions[-1]}, where no example's name is missing"


def _left_out(history: History, affected: int) -> str | None:
    """A release that lies between the range and the point where the name comes or goes."""
    index = history.index
    ordered = [index.bit(version) for version in index.versions(index.everything)]
    for releases in (ordered, ordered[::-1]):
        gap = None
        for previous, release in itertools.pairwise(releases):
            if not release & history.absent:
                gap = None
            elif release & affected and gap:
                return index.versions(gap)[0]
            elif previous & history.present and not release & affected:
                gap = release
    return None
