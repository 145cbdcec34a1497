"""Explain a missing module, name, attribute, keyword or model type by the releases that have it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from packaging.version import Version

from triage.releases.askers import asker_of, asker_upgrade, may_ask, with_companions
from triage.releases.history import History, Kind, history_of
from triage.releases.index import PackageIndex
from triage.releases.installed import Installed
from triage.releases.missing import Missing, missing_from
from triage.releases.moves import moved_to
from triage.releases.owners import Owners
from triage.releases.pin import ReleasePin, pin_for
from triage.releases.resolve import defined, releases_of
from triage.releases.versions import Versions, parse_version
from triage.report.model import Error, Frame, Report

_SET_AT_ONCE = re.compile(r"(?:Attention\d?|Layer|Embedding|Model|Config|Cache|LtState|For[A-Z]\w+|\.Trainer)$")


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
    history: History = field(compare=False, repr=False)
    word: str
    """As the failing line spells it."""
    asker: Frame | None = None
    heir: str | None = None
    """The name as it was asked for, if that class inherits it from another package."""
    explains: bool = False
    """Whether the reporter's release lacks it, so that another release is the cure."""
    lacking: tuple[str, ...] = ()
    """The indexed releases that the reporter may be on, all without it. Empty when the report does not say."""
    beyond_index: str | None = None
    """The reporter's version, if it is newer than the index."""
    moved_to: str | None = None
    pin: ReleasePin | None = None
    asker_pin: ReleasePin | None = None
    """A later release of the asking library that does without it."""

    @property
    def asked_by(self) -> str | None:
        """The package whose frame asked; None for the reporter's own code or an unknown caller."""
        return self.asker.package if self.asker else None

    @property
    def id(self) -> str:
        return f"api:{self.name}"

    @property
    def first(self) -> str | None:
        return self.spans[0][0] if self.spans and self.spans[0][0] != self.indexed[0] else None

    @property
    def last(self) -> str | None:
        return self.spans[-1][1] if self.spans and self.spans[-1][1] != self.indexed[1] else None


def api_of(report: Report, versions: Mapping[str, Versions], cache_dir: Path, source: str = "") -> Api | None:
    """The history of the name that the failure, or the error that it wraps, could not find.

    `source` is the user's failing file, whose imports say which package a class came from.
    """
    if report.failure is None:
        return None
    installed = Installed.of(report, versions, cache_dir)
    for error in causes(report.failure.errors):
        for missing in missing_from(error, Owners(error, f"{source}\n{report.text}", installed)):
            if asked := _identify(missing, installed):
                history = asked.deciding({name: known.candidates for name, known in versions.items()})
                asker = asker_of(error, missing.word, history.index.package) if history.kind != "model-type" else None
                asker = asker if history.kind == "keyword" or (asker and may_ask(asker, missing.word)) else None
                asker = _passer(asker, error, missing.word) if asker and history.kind == "keyword" else asker
                api = replace(_judge(history, missing, asker, installed), heir=None if asked is history else asked.name)
                if api.explains or not missing.guessed:
                    return _with_cure(api, installed)
    return None


def _passer(asker: Frame, error: Error, keyword: str) -> Frame | None:
    """A whole call that neither spells nor unpacks a keyword did not pass it."""
    if keyword in asker.code or "**" in asker.code or not asker.code.endswith(")"):
        return asker
    deepest = error.frames[-1]
    if deepest.package in ("vllm", "sglang"):  # A server builds its own objects.
        return deepest
    return None if deepest is asker and asker.package else asker  # The traceback was cut short.


def causes(errors: tuple[Error, ...]) -> list[Error]:
    """A chained import error was often caught on purpose, so it counts only under a failure that is about importing."""
    failure = errors[0]
    is_wrapper = failure.type in ("ImportError", "ModuleNotFoundError") or re.search(r"\bimport\b", failure.message)
    return list(errors) if is_wrapper else [failure]


def _identify(missing: Missing, installed: Installed) -> History | None:
    histories = list(filter(None, (history_of(name, installed.cache_dir) for name in missing.names)))
    if not missing.exact:
        histories = [history for history in histories if history.present or history.inherited]
    if missing.guessed:
        histories = [history for history in histories if history.lacking and "_" in missing.word.strip("_")]
    return histories[0] if len(histories) == 1 else None


def _judge(history: History, missing: Missing, asker: Frame | None, installed: Installed) -> Api:
    index = history.index
    candidates = installed.releases(index)
    beyond = _beyond(index, installed.versions.get(index.package, Versions()).stated)
    if candidates:
        lacks = bool(candidates & history.lacking)
    elif not missing.imported and _may_be_unset(history):
        lacks = False
    else:
        lacks = bool(beyond or history.lacking & (installed.around(index) or index.everything))
    # A package that misses a name of its own is half installed, and no other release is the cure for that.
    is_internal = asker is not None and asker.package == index.package
    return Api(
        index.package,
        history.name,
        history.kind,
        tuple(history.spans),
        (index.oldest.version, index.newest.version),
        history,
        missing.word,
        asker,
        explains=bool(history.present) and lacks and not (is_internal or _misleads(history, candidates)),
        lacking=index.versions(candidates & history.lacking),
        beyond_index=beyond,
    )


def _may_be_unset(history: History) -> bool:
    """An instance's attribute, or a submodule that nobody imported, can be missing in a release that has it."""
    if history.kind == "module":
        return not history.removed
    # Layers and configs set all their attributes at once, where tokenizers and trl's trainers do so only in some modes.
    is_gone = history.removed and bool(_SET_AT_ONCE.search(history.name.rpartition(".")[0]))
    kinds = {item.kind for item in history.definitions}
    return history.kind == "attribute" and not is_gone and "value" in kinds and "field" not in kinds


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


def _with_cure(api: Api, installed: Installed) -> Api:
    history, index, asker = api.history, api.history.index, api.asker
    if asker and not history.present:
        return replace(api, asker_pin=asker_upgrade(asker, history, installed))
    if not api.explains:
        return api
    complete = with_companions(index, asker, installed) if asker else index.everything
    pin = pin_for(index, history.present, installed, fails=history.lacking, prefer=complete, keep=api.asked_by or "")
    reporters = index.bits_of(api.lacking) or installed.around(index) or index.bit(index.newest.version)
    asker_pin = asker_upgrade(asker, history, installed) if asker and not (pin and pin.upgrade) else None
    return replace(api, moved_to=moved_to(history, reporters), pin=pin, asker_pin=asker_pin)


def _beyond(index: PackageIndex, stated: str | None) -> str | None:
    version = parse_version(stated)
    return version.public if version and Version(version.public) > Version(index.newest.version) else None
