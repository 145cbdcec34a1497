"""A package that misses a name of its own: its files are from two releases, or it hid an import error."""

import re
from collections.abc import Iterator
from pathlib import Path

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.files import read_source
from triage.quoting import quoted
from triage.releases import resolve
from triage.releases.api import Api
from triage.report.parse import python_errors

# LLaVA and its forks import every model class inside one `try`, and take them from there with `import *`.
_HIDDEN_CLASS = re.compile(
    r"name '(?P<name>Llava\w{1,30}ForCausalLM)' (?:is not defined|from '(?P<package>\w{0,30}llava\w{0,30})\.model')"
)
_NOT_LOADED = re.compile(r"Could not import module '(\w{1,80})'\. Are this object's requirements")
_IN_EVERY_RELEASE = ("PreTrainedModel", "Trainer", "TrainingArguments", "AutoModel", "AutoTokenizer", "pipeline")
_RESTART = Fix("If you installed anything in this session, restart Python or the notebook's kernel")


def explain(case: Case) -> Iterator[Finding]:
    api = case.api
    found = _two_releases(api, case) if api and api.asked_by == api.package else _swallowed(case)
    yield from filter(None, [found or _replaced_torch(case) or _not_loaded(case)])


def is_torchs_own(api: Api) -> bool:
    """torch's compiler copies names from its compiled core at run time, where the index cannot see them."""
    return api.kind == "name" and api.name.startswith(("torch._dynamo.", "torch._inductor."))


def _replaced_torch(case: Case) -> Finding | None:
    api = case.api
    if not api or api.spans or not is_torchs_own(api) or (api.asker and api.asked_by != "torch"):
        return None
    cause = (
        f"{quoted(api.word)} is internal to torch's compiler, so it is most likely torch that imports it. That fails "
        "when an install replaces torch while Python is running, or leaves files of the earlier release behind."
    )
    fixes = (_RESTART, Fix("Otherwise reinstall torch, with the torchvision and xformers that were built for it"))
    return Finding("mixed:torch", "Files from two releases of torch are mixed", cause, fixes=fixes, general=True)


def _not_loaded(case: Case) -> Finding | None:
    """transformers imports lazily, and reports a failure beneath a name as if the name were missing."""
    failure, api = case.failure, case.api
    wrapped = _NOT_LOADED.search(failure.message[:500])
    imported = python_errors.no_import(failure.message)
    is_installed = imported and imported.module == "transformers" and "-packages" in imported.location
    is_always_there = api and is_installed and api.word in _IN_EVERY_RELEASE
    if not (wrapped or is_always_there) or any(error.message != failure.message for error in failure.chain):
        return None
    name = quoted(wrapped[1] if wrapped else api.word if api else "")
    cause = (
        f"transformers has {name}, but an import beneath it failed. Usually torchvision or another compiled package "
        "was built for another torch, or the install is damaged or was changed while Python was running."
    )
    fixes = (
        Fix("See the real error", steps='python -c "import transformers.modeling_utils, transformers.trainer"'),
        Fix("Reinstall torch and torchvision in one command, then transformers, and restart Python"),
    )
    return Finding("import:not-loaded", f"transformers could not load {name}", cause, fixes=fixes, general=True)


def _two_releases(api: Api, case: Case) -> Finding | None:
    history, installed = api.history, case.installed
    index, theirs = history.index, installed.releases(history.index)
    imports = python_errors.no_import(case.failure.message) or python_errors.no_module(case.failure.message)
    if not (imports and history.present and history.absent) or api.kind not in ("name", "module"):
        return None
    if "(unknown location)" in case.failure.message:  # An empty folder, as for a part that this platform never builds.
        return None
    # A lazy module also says this when the file behind the name failed to load.
    parent = api.name.rpartition(".")[0]
    if any(resolve.defined(index, parent, "_LazyModule", index.everything)):
        return None
    stated = installed.candidates(api.package)
    exact = f"=={index.versions(theirs)[0]}" if len(stated) == 1 and theirs & history.present else ""
    cause = (
        f"One file of {api.package} imports `{api.word}` from another, which lacks it. It is in "
        f"{wording.spans(index, history.present)}. That happens when a package is replaced while Python is running, "
        "or installed over an older copy."
    )
    fixes: tuple[Fix, ...] = (
        _RESTART,
        Fix(
            f"Otherwise remove {api.package} completely and install it again",
            steps=f"pip uninstall -y {api.package}\npip install {api.package}{exact}",
            cost="Repeat the uninstall until pip finds no copy. For a git checkout, pull and install that instead.",
        ),
    )
    imported = python_errors.no_import(case.failure.message)
    if imported and imported.location.endswith(".py") and "-packages" not in imported.location:
        rebuild = Fix("Install the checkout again: a pull does not update its built files", steps="pip install -e .")
        fixes = (rebuild, *fixes)
    title = f"Files from two releases of {api.package} are mixed"
    return Finding(f"mixed:{api.package}", title, cause, fixes=fixes, general=True)


def _swallowed(case: Case) -> Finding | None:
    """A package re-exports a model class that its own subpackage was meant to import."""
    failure = case.failure
    missing = python_errors.no_import(failure.message)
    last = failure.frames[-1] if failure.frames else None
    if hidden := _HIDDEN_CLASS.search(failure.message[:500]) if not case.own_source else None:
        return _hidden_error(quoted(f"{hidden['package'] or 'llava'}/model/__init__.py"), hidden["name"])
    if not (missing and last) or missing.circular or not missing.location.endswith("__init__.py"):
        return None
    is_reexport = last.path.endswith("__init__.py") and last.code.startswith("from .")
    if not is_reexport or case.installed.index(last.package) or not re.search(r"[a-z][A-Z]", missing.name):
        return None
    file = case.workspace.inside(Path(missing.location)) if case.workspace else None
    if file and file.is_file() and "except" not in read_source(file):
        return None
    return _hidden_error(quoted("/".join([*missing.module.split("."), "__init__.py"])), missing.name)


def _hidden_error(path: str, name: str) -> Finding:
    cause = (
        f"The project itself expects {path} to provide {quoted(name)}. Such files often import their classes "
        "inside `try`/`except`, which hides the real error: usually a missing package or another transformers release."
    )
    fix = Fix(f"In {path}, put `raise` in the `except` block and run again to see the real error")
    return Finding("import:swallowed", "An earlier import error was probably hidden", cause, fixes=(fix,))
