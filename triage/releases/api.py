"""Explain a missing module, name, attribute, keyword or model type by the releases that have it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from packaging.version import Version

from triage.releases.dating import python_of
from triage.releases.history import History, Kind, history_of
from triage.releases.index import PackageIndex
from triage.releases.missing import Missing, missing_from
from triage.releases.moves import moved_to
from triage.releases.pin import Pin, limits_on, nearest, with_companions
from triage.releases.resolve import defined, releases_of
from triage.releases.versions import Versions, parse_version
from triage.report.model import Error, Frame, Report

_DECORATOR = re.compile(r"wrap|decorat|^_?inner(?:_f|_fn)?$")


@dataclass(frozen=True)
class Api:
    """A name that the crash asked for. When it has `spans`, the name is one that the index holds."""

    package: str
    name: str
    kind: Kind
    spans: tuple[tuple[str, str], ...]
    """Each run of releases that have it. Empty if none ever did."""
    indexed: tuple[str, str]
    """The oldest and the newest release in the index."""
    explains: bool = False
    """Whether the reporter's release lacks it, so that another release is the cure."""
    lacking: tuple[str, ...] = ()
    """The indexed releases that the reporter may be on, all without it. Empty when the report does not say."""
    beyond_index: str | None = None
    """The reporter's version, if it is newer than the index."""
    asked_by: str | None = None
    """The package whose frame asked; None for the reporter's own code or an unknown caller."""
    moved_to: str | None = None
    pin: Pin | None = None
    blocked_by: tuple[str, ...] = ()
    """What rules out every release that has it."""

    @property
    def id(self) -> str:
        return f"api:{self.name}"

    @property
    def first(self) -> str | None:
        return self.spans[0][0] if self.spans and self.spans[0][0] != self.indexed[0] else None

    @property
    def last(self) -> str | None:
        return self.spans[-1][1] if self.spans and self.spans[-1][1] != self.indexed[1] else None


def api_of(report: Report, versions: Mapping[str, Versions], cache_dir: Path) -> Api | None:
    """The history of the name that the failure, or the error that it wraps, could not find."""
    if report.failure is None:
        return None
    for error in _causes(report.failure.errors):
        for missing in missing_from(error, cache_dir):
            if history := _identify(missing, cache_dir):
                asker = _asker(error, missing, history.index) if history.kind != "model-type" else None
                api = _judge(history, missing, asker, versions.get(history.index.package, Versions()))
                return _with_cure(api, history, asker, report, versions, cache_dir) if api.explains else api
    return None


def _causes(errors: tuple[Error, ...]) -> list[Error]:
    """A chained import error was often caught on purpose, so it counts only under a failure that is about importing."""
    failure = errors[0]
    is_wrapper = failure.type in ("ImportError", "ModuleNotFoundError") or re.search(r"\bimport\b", failure.message)
    return list(errors) if is_wrapper else [failure]


def _identify(missing: Missing, cache_dir: Path) -> History | None:
    histories = list(filter(None, (history_of(name, cache_dir) for name in missing.names)))
    if not missing.exact:
        histories = [history for history in histories if history.present]
    return histories[0] if len(histories) == 1 else None


def _judge(history: History, missing: Missing, asker: Frame | None, known: Versions) -> Api:
    index = history.index
    candidates = index.bits_of(known.candidates)
    beyond = _beyond(index, known.stated)
    if candidates:
        lacks = bool(candidates & history.lacking)
    elif not missing.imported and _may_be_unset(history):
        lacks = False
    else:
        lacks = bool(beyond) or _may_lack(history, known.stated)
    # A package that misses a name of its own is half installed, and no other release is the cure for that.
    is_internal = asker is not None and asker.package == index.package
    return Api(
        index.package,
        history.name,
        history.kind,
        tuple(history.spans),
        (index.oldest.version, index.newest.version),
        explains=bool(history.present) and lacks and not (is_internal or _misleads(history, candidates)),
        lacking=index.versions(candidates & history.lacking),
        beyond_index=beyond,
        asked_by=asker.package if asker else None,
    )


def _may_be_unset(history: History) -> bool:
    """An instance's attribute, or a submodule that nobody imported, can be missing in a release that has it."""
    if history.kind == "module":
        return not history.removed
    return history.kind == "attribute" and any(item.kind == "value" for item in history.definitions)


def _misleads(history: History, candidates: int) -> bool:
    """Names whose history says little about why they are missing."""
    # What torch's compiled core holds depends on the build (CPU, CUDA, ROCm) as much as on the release.
    if history.name.startswith("torch._C."):
        return True
    if history.kind != "attribute":
        return False
    # A private value is often set from outside its class.
    is_private = history.name.rpartition(".")[2].startswith("_")
    if is_private and any(item.kind != "def" for item in history.definitions):
        return True
    # If the member lives on in a class that this one no longer extends, the code is probably using the wrong class.
    lacking = history.lacking & (candidates or history.index.everything)
    elsewhere = (defined(history.index, item.module, item.symbol, lacking) for item in history.definitions)
    return history.removed and not lacking & ~releases_of(chain.from_iterable(elsewhere)) and bool(lacking)


def _may_lack(history: History, stated: str | None) -> bool:
    """For a version that is unknown, or a development build: whether a release beside it lacks the name."""
    index, version = history.index, parse_version(stated)
    if version is None:
        return bool(history.lacking)
    ordered = index.versions(index.everything)
    before = [other for other in ordered if Version(other) < version]
    beside = ordered[max(len(before) - 1, 0) : len(before) + 1]
    return any(index.bit(other) & history.lacking for other in beside)


def _with_cure(
    api: Api, history: History, asker: Frame | None, report: Report, versions: Mapping[str, Versions], cache_dir: Path
) -> Api:
    index = history.index
    frames = [frame for error in report.failure.errors for frame in error.frames] if report.failure else []
    python = python_of(frames) or report.python
    limits = list(limits_on(index, versions, python, cache_dir))
    allowed = index.everything
    for limit in limits:
        allowed &= limit.releases
    complete = with_companions(index, asker, versions, cache_dir) if asker else allowed
    pin = nearest(history, allowed & complete, versions, python) or nearest(history, allowed, versions, python)
    blocking = [limit for limit in limits if not limit.releases & history.present]
    narrowing = [limit for limit in limits if history.present & ~limit.releases]
    reporters = index.bits_of(api.lacking) or index.bit(index.newest.version)
    blocked_by = () if pin else tuple(limit.reason for limit in blocking or narrowing)
    return replace(api, moved_to=moved_to(history, reporters), pin=pin, blocked_by=blocked_by)


def _asker(error: Error, missing: Missing, index: PackageIndex) -> Frame | None:
    """The deepest frame that spells the name, else the deepest outside the package, whose own frames only relay."""
    frames = [frame for frame in reversed(error.frames) if frame.package != "python"]
    word = re.compile(rf"\b{re.escape(missing.word)}\b")
    if frames and (word.search(frames[0].code) or frames[0].code.startswith(("from ", "import "))):
        return frames[0]
    callers = (frame for frame in frames if frame.package != index.package)
    return next((frame for frame in callers if not _DECORATOR.search(frame.function)), None)


def _beyond(index: PackageIndex, stated: str | None) -> str | None:
    version = parse_version(stated)
    return version.public if version and Version(version.public) > Version(index.newest.version) else None
