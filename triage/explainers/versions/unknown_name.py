"""A name or model type that no release of its package has."""

import difflib
import re
from collections.abc import Iterator

from packaging.version import Version

from triage.answer import Finding, Fix, Location
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.explainers.versions.mixed_files import is_torchs_own
from triage.packages import CORE, named
from triage.releases import resolve
from triage.releases.api import Api
from triage.releases.askers import REMOTE_CODE, likely_asker
from triage.releases.history import history_of
from triage.releases.installed import Installed
from triage.releases.names import public_name
from triage.releases.versions import parse_version
from triage.report.parse import python_errors

_MODEL_ENDINGS = ("ForConditionalGeneration", "ForCausalLM", "Model")


def explain(case: Case) -> Iterator[Finding]:
    api = case.api
    if api and _predates_the_index(api, case):
        title = f"Your {api.package} is older than {api.indexed[0]}"
        cause = f"Every release since then has {wording.subject(api)}."
        fixes = (wording.upgrade_fix(api.package),)
        yield Finding(api.id, title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED, general=True)
    elif api and (stated := _stated_before_the_index(api, case)):
        yield _older_than_the_index(api, stated)
    if api is None or api.spans:
        return
    text = f"The index shows {wording.subject(api)} in no release of {api.package} from {' to '.join(api.indexed)}."
    asker = api.asked_by or (None if api.asker else likely_asker(case.report.text, api.history))
    is_own = api.asker is not None and not api.asked_by
    if api.beyond_index:
        yield _context(api, f"{text} {wording.beyond(api)}")
    elif api.kind == "model-type":
        yield _custom_model(api, text)
    elif api.kind != "attribute" and (moved := _in_models(api)):
        yield _before_the_models_folder(api, moved)
    elif not asker and (meant := _meant(api, case.installed)):
        yield _other_name(api, meant, text)
    elif not api.asker and (renamed := _renamed_before_release(api, case)):
        yield _between_releases(api, renamed, text)
    elif api.history.unseen or (is_torchs_own(api) and not api.asked_by):
        return
    elif asker and asker not in (api.package, REMOTE_CODE):
        yield _askers_bug(api, asker, text, case.installed)
    elif not any(candidate.fits for candidate in case.candidates):
        # A typo is suggested only for a line that is known to be the reporter's.
        own = " So it is not a version problem: look for a typo, a fork, or a folder of the same name."
        if not _has_earlier_releases(api.package):
            yield _context(api, text + own * is_own)
        elif case.report.title and api.kind in ("name", "module") and not case.installed.releases(api.history.index):
            yield _before_the_index(api, text)
        else:
            yield _context(api, text)


def _has_earlier_releases(package: str) -> bool:
    """The core is indexed from 2022, and code for anything older is rare."""
    row = named(package)
    return bool(row and row.since and row.since > 2022)


def _predates_the_index(api: Api, case: Case) -> bool:
    """An installed copy lacks a name that all indexed releases have, and nothing places it among them."""
    index, failure = api.history.index, case.failure
    if api.history.present != index.everything or not _has_earlier_releases(api.package):
        return False
    imported = python_errors.no_import(failure.message)
    if api.kind != "name" and not (api.kind == "module" and python_errors.no_module(failure.message)):
        return False
    paths = (failure.message, *(frame.path for frame in failure.frames if frame.package == api.package))
    is_installed = any("-packages" in path for path in paths) and "partially initialized" not in failure.message
    is_installed = is_installed or bool(imported and not imported.location and not failure.frames)
    is_installed = is_installed or (api.kind == "module" and api.asked_by not in (None, api.package))
    by_itself = api.asked_by == api.package and api.asker is not None and api.word in api.asker.code
    return is_installed and not by_itself and not case.installed.candidates(api.package)


def _stated_before_the_index(api: Api, case: Case) -> str | None:
    """The reporter's version, if it is older than the first indexed release and that release has the name."""
    stated = parse_version(next(iter(case.installed.candidates(api.package)), None))
    is_asked = api.asked_by != api.package and (api.kind != "attribute" or not _is_a_value(api))
    is_asked = is_asked and not re.search("unknown location|partially initialized", case.failure.message)
    is_older = stated and api.spans and not api.first and Version(stated.base_version) < Version(api.indexed[0])
    return stated.public if stated and is_older and is_asked else None


def _is_a_value(api: Api) -> bool:
    return any(item.kind != "def" for item in api.history.definitions)


def _older_than_the_index(api: Api, stated: str) -> Finding:
    first, last = api.spans[0]
    wanted = f"{api.package}>={first}" + (f",<={last}" if last != api.indexed[1] else "")
    cause = (
        f"{wording.opening(wording.subject(api))} is in {api.package} {first}, the first release in the index. "
        f"You state {stated}, whose source was not checked. If that has it, the job ran on another release."
    )
    fix = Fix(f"Upgrade {api.package} to {first} or later", requirements=(wanted,))
    title = f"Your {api.package} is older than {first}"
    return Finding(api.id, title, cause, fixes=(fix,), verification=wording.SOURCE_CHECKED, general=True)


def _before_the_index(api: Api, text: str) -> Finding:
    if api.asker and re.search(rf"(?i)/{re.escape(api.package)}(?:-main)?/(?:scripts|examples)/", api.asker.path):
        cause = f"{text} The script is part of a checkout of {api.package}, and needs the package of the same commit."
        fix = Fix("Update the checkout, and install the package from it", steps="git pull\npip install -e .")
        title = f"This script and the {api.package} that it imports do not belong together"
        return Finding(api.id, title, cause, fixes=(fix,), verification=wording.SOURCE_CHECKED, general=True)
    cause = f"{text} So the code was written for a release before {api.indexed[0]}, or for a fork."
    fix = Fix(f"Install the {api.package} that the project's requirements name, or one from when its code was written")
    title = f"The code was written for another {api.package}"
    return Finding(api.id, title, cause, fixes=(fix,), verification=wording.SOURCE_CHECKED, general=True)


def _renamed_before_release(api: Api, case: Case) -> str | None:
    """A model's code is often used from a pull request, and its classes get other names before it is merged."""
    stem = re.fullmatch(r"transformers\.(\w{4,60}?)(?:Model|For[A-Z]\w+)", api.name) if case.report.title else None
    for name in (f"transformers.{stem[1]}{ending}" for ending in _MODEL_ENDINGS) if stem else ():
        history = history_of(name, case.settings.cache_dir)
        if history and history.present and history.present != history.index.everything:
            return f"`{name}`, which is in {wording.spans(history.index, history.present)}"
    return None


def _between_releases(api: Api, renamed: str, text: str) -> Finding:
    cause = f"{text} The code was probably written for a preview commit or a fork. The released model is {renamed}."
    fixes = (
        Fix("Update the code that imports it, or use the released class"),
        Fix("Install the exact commit of transformers that the project's instructions name", workaround=True),
    )
    title = f"No release of transformers has {wording.subject(api)}"
    return Finding(api.id, title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED, general=True)


def _in_models(api: Api) -> str | None:
    """Before transformers 4.0, which is not indexed, each model's files lay at the top of the package."""
    flat = re.fullmatch(r"transformers\.((?:modeling|tokenization|configuration)_(\w+?)(?:_fast)?)", api.name)
    moved = f"transformers.models.{flat[2]}.{flat[1]}" if flat else ""
    return moved if moved and resolve.resolve(api.history.index, moved) else None


def _before_the_models_folder(api: Api, moved: str) -> Finding:
    cause = f"transformers 4.0 moved {wording.subject(api)} to `{moved}`."
    pin = Fix("Pin transformers below 4", requirements=("transformers<4",), workaround=True)
    fixes = (Fix(f"Import from `{moved}`"), pin)
    title = "The code was written for transformers 3 or earlier"
    return Finding(api.id, title, cause, fixes=fixes, verification=wording.SOURCE_CHECKED)


def _context(api: Api, text: str) -> Finding:
    return Finding(f"history:{api.name}", "History", text, "context")


def _custom_model(api: Api, text: str) -> Finding:
    cause = (
        f"{text} Unless the model is newer than that, another transformers will not help: the type is registered by "
        "the model's own code."
    )
    fixes = (
        Fix("Import the package that the model's authors publish before loading, or load it with their class"),
        Fix("Use a checkpoint that was converted for transformers, often named `-hf`"),
    )
    return Finding(api.id, f"No release of transformers has {wording.subject(api)}", cause, fixes=fixes, general=True)


def _askers_bug(api: Api, asker: str, text: str, installed: Installed) -> Finding:
    who = wording.library(asker, installed)
    upgrade = wording.pin_fix(api.asker_pin) if api.asker_pin else wording.upgrade_fix(asker)
    unseen = "" if api.asked_by else " Your own code does not name it."
    cause = f"{text}{unseen} So this is a bug in {who}, or it was written for a fork or an unreleased {api.package}."
    title = f"{wording.opening(who)} asks for {wording.subject(api)}, which no release of {api.package} has"
    return Finding(api.id, title, cause, fixes=(upgrade,), verification=wording.SOURCE_CHECKED, general=True)


def _other_name(api: Api, meant: str, text: str) -> Finding:
    from triage.explainers.versions.forward import use_name

    is_same = meant.endswith(f".{api.word}")
    cause = f"{text} {'That name is defined as' if is_same else 'The nearest name there is'} `{meant}`."
    location = Location.of(api.asker, api.word) if api.asker else None
    title = f"No release of {api.package} has {wording.subject(api)}"
    return Finding(api.id, title, cause, location=location, fixes=(use_name(api, meant),), general=not is_same)


def _meant(api: Api, installed: Installed) -> str | None:
    """The same name in another module or package of the stack, or else a close one in the same module."""
    if api.kind != "name" or api.asker is None or api.word.startswith("_"):
        return None
    is_telling = "_" in api.word or api.word[1:] != api.word[1:].lower()
    for index in filter(None, map(installed.index, dict.fromkeys([api.package, *CORE]) if is_telling else ())):
        theirs = installed.around(index) or index.bit(index.newest.version)
        if (name := public_name(index, api.word, theirs)) and "._" not in name:
            return name
    index, module = api.history.index, api.name.rpartition(".")[0]
    path = module.replace(".", "/")
    file = index.file(f"{path}/__init__.py") or index.file(f"{path}.py")
    theirs = installed.around(index) or index.bit(index.newest.version)
    close = difflib.get_close_matches(
        api.word, [name for name in (file.facts if file else ()) if name.isidentifier()], 3, 0.88
    )
    return next((f"{module}.{name}" for name in close if resolve.resolve(index, f"{module}.{name}", theirs)), None)
