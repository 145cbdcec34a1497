"""An import that fails for a reason other than a library's version."""

import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import nearest
from triage.packages import COMMON_IMPORTS, DISTRIBUTIONS, providing
from triage.quoting import quoted
from triage.report.parse.python_errors import no_attribute, no_import, no_module, suggestion

rules = Rules("module")
explain = rules.explain

PROJECT_NAMES = """src utils util models model config configs data dataset lib libs core common scripts train training
    trainer modules helpers helper tools app main networks losses metrics logs prompt prompts constants settings
    dataloader data_utils data_loader preprocess preprocessing evaluation inference arguments layers"""
_CONDA_FAILED = re.compile(r"Run 'conda init' before 'conda activate'|not been properly configured to use 'conda act")
# torch prints this and carries on, as it does in every isolated build.
_TORCHS_WARNING = re.compile(r"(?i)Failed to initialize NumPy: No module named")
INSTALLED = re.compile(r"(?:site|dist)-packages|[/\\][Ll]ib[/\\]python|[/\\]Lib[/\\]")


def distribution_of(crash: Crash, module: str) -> str:
    """Only from triage's own tables: a name in a report may belong to anybody on a package index."""
    package = providing(module, crash.case.settings.packages)
    return package.name if package else COMMON_IMPORTS.get(module.partition(".")[0], "")


@rules.on("before 'conda activate'", "not been properly configured to use 'conda activate'")
def conda_not_activated(crash: Crash) -> Finding:
    return crash.says(
        "`conda activate` failed, so the job ran outside its environment",
        "A job script does not read `~/.bashrc`, where `conda init` puts its setup. Packages are then not installed.",
        Fix(
            "Put this before `conda activate` in the script",
            steps='source "$(conda info --base)/etc/profile.d/conda.sh"',
        ),
    )


@rules.on()
def pickled_module(crash: Crash) -> Finding | None:
    found = no_module(crash.message)
    if not found or not (crash.through(":find_class", "torch/serialization.py:") or "pickle.load" in crash.code):
        return None
    return crash.says(
        f"The file was pickled with objects from {quoted(found.module)}, which cannot be imported here",
        "A pickle stores where each class lives, so loading needs the same modules as saving did.",
        "Put that code on `PYTHONPATH` or install that version; next time, save only the `state_dict`",
    )


@rules.on()
def not_installed(crash: Crash) -> Finding | None:
    found = no_module(crash.message)
    name = (
        distribution_of(crash, found.module)
        if found and found.module.count(".") <= found.module.startswith("google.")
        else ""
    )
    if not found or not name or (not crash.frames and _TORCHS_WARNING.search(crash.case.report.text)):
        return None
    alias = f"It is imported as {quoted(found.module)}." if name != found.module.replace("_", "-").lower() else ""
    return _install(crash, f"{quoted(name)} is not installed in", alias, name)


@rules.on(
    "The '{words}' distribution was not found",
    "pip install {words}",
    "requires the {words} library but it was not found",
    "requires {words} to be installed",
    types="ImportError ModuleNotFoundError RuntimeError ValueError PackageNotFoundError DependencyNotInstalled",
)
def optional_dependency(crash: Crash, words: str) -> Finding | None:
    """The library says what to install, but not where, nor that it has to be imported anew."""
    wanted = re.match(r"(?:-U |--upgrade )?['\"]?([A-Za-z][\w-]*)(\[[\w,-]+\])?(?:['\"`.>=]|$)", words)
    name = distribution_of(crash, wanted[1].lower().replace("-", "_")) if wanted else ""
    if (
        not wanted
        or not name
        or crash.own
        or not re.search(r"[Nn]eed|require|not installed|[Pp]lease install", crash.message)
    ):
        return None
    if wanted[2] and crash.site and crash.site.package == name:
        why = "The library itself is there, and the extra brings the optional packages that this feature needs."
        return replace(
            _install(crash, f"The extra {quoted(name + wanted[2])} is not installed in", why, name + wanted[2]),
            general=True,
        )
    why = "The library looks for it once, when it is imported, so restart Python after installing."
    return replace(
        _install(crash, f"{quoted(name)} is missing or too old in", why, name + (wanted[2] or ""), "--upgrade"),
        general=True,
    )


def _install(crash: Crash, title: str, remark: str, name: str, *flags: str) -> Finding:
    paths = (frame.path for frame in crash.frames)
    home = next((match[1] for path in paths if (match := re.match(r"(/.*)/lib/python[\d.]+/site-packages/", path))), "")
    python = str(crash.workspace.python or "") if crash.workspace else ""
    python = python or (f"{home}/bin/python" if home and not home.endswith("/.local") else "python")
    if crash.in_notebook:
        where, steps = "the notebook's kernel", shlex.join(["%pip", "install", *flags, name])
        other = "If you installed it elsewhere, select that environment as the kernel"
    else:
        where, steps = "the Python that ran this job", shlex.join([python, "-m", "pip", "install", *flags, name])
        other = "If you installed it elsewhere, activate that environment first, in the job script too"
    if _CONDA_FAILED.search(crash.case.report.text):
        return conda_not_activated(crash)
    return crash.says(
        f"{title} {where}",
        f"{remark} Each environment has its own packages, and a bare `pip` may belong to another one.",
        Fix(f"Install {quoted(name)} there", steps=steps),
        other,
    )


@rules.on()
def not_on_path(crash: Crash) -> Finding | None:
    found = no_module(crash.message)
    if not found or distribution_of(crash, found.module):
        return None
    top, shown = found.module.partition(".")[0], quoted(found.module)
    if top in sys.stdlib_module_names or top in ("distutils", "imp", "cgi"):
        return None
    if found.module != top:
        parent, _, child = found.module.rpartition(".")
        return crash.says(
            f"{quoted(parent)} was found, but it has no {quoted(child)}",
            f"The file is missing or renamed, or another package or version called {quoted(top)} is found first.",
            Fix("See which one is imported", steps=shlex.join(["python", "-c", f"import {top}; print({top})"])),
            word=found.module,
            general=True,
        )
    folder = _folder_with(crash, top)
    known = (*COMMON_IMPORTS, *DISTRIBUTIONS)
    if not folder and len(top) > 5 and (near := nearest(top, known, 0.92)):
        cause = "An import name must be spelled exactly, capitals included."
        return crash.says(f"The library is imported as {quoted(near)}, and not as {shown}", cause, "Correct the import")
    in_project = any(f"/{top}/" in frame.path.replace("\\", "/") for frame in crash.frames if frame.is_own)
    fix = Fix("Put the folder that holds it on the path", steps=f'export PYTHONPATH={folder or "."}:"$PYTHONPATH"')
    if folder or in_project or top in PROJECT_NAMES.split():
        return crash.says(
            f"{shown} is the project's own code, and is not on the import path",
            "Python searches the script's or notebook's folder, and not the project's root. Do not `pip install` it.",
            fix,
            "Run it from the project's root with `python -m`, or add the root to `sys.path`",
            word=top,
        )
    return crash.says(
        f"{shown} is not installed in this environment, and is not on the import path",
        "If it is a library, its distribution may have another name. If it is a project's code, Python cannot see it.",
        f"Install {shown} here as its own page or the project's requirements say, with `python -m pip`",
        fix,
        word=top,
        general=True,
    )


def _folder_with(crash: Crash, name: str) -> str:
    for folder in (".", "src") if crash.workspace else ():
        if any((path := crash.local(Path(folder, item))) and path.exists() for item in (name, f"{name}.py")):
            return folder
    return ""


@rules.on()
def not_in_installed_version(crash: Crash) -> Finding | None:
    """For a library whose releases are not indexed."""
    imported, missing, module = no_import(crash.message), no_attribute(crash.message), no_module(crash.message)
    if imported and INSTALLED.search(imported.location) and not imported.circular:
        parent, name = imported.module, imported.name
    elif missing and missing.kind == "module" and not missing.circular:
        parent, name = missing.owner, missing.name
    else:
        is_shadowed = "is not a package" in crash.message  # By a file or a stub, whatever release is installed.
        parent, _, name = module.module.rpartition(".") if module and not is_shadowed else ("", "", "")
    library = distribution_of(crash, parent) if parent else ""
    if not library or crash.case.api:
        return None
    near = suggestion(crash.message)
    return crash.says(
        f"The installed {quoted(library)} has no {quoted(f'{parent}.{name}')}",
        "The code was written for an older or a newer version of it, or the name is misspelt.",
        f"Use {quoted(near)}, if that is what you meant" if nearest(name, [near], 0.85) else None,
        Fix(
            "Install the version that the code was written for, or update the code",
            steps=shlex.join(["python", "-m", "pip", "show", library]),
        ),
        word=name,
        general=True,
    )
