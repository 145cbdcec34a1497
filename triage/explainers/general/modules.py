"""An import that fails for a reason other than a library's version."""

import re
import shlex
import sys
from pathlib import Path

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash, is_own, place
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import nearest
from triage.packages import COMMON_IMPORTS, providing
from triage.quoting import quoted
from triage.report.parse.python_errors import no_attribute, no_import, no_module, suggestion

rules = Rules("module")
explain = rules.explain

_PROJECT_NAMES = """src utils util models model config configs data dataset lib libs core common scripts train training
    trainer modules helpers tools app main networks losses metrics"""
_INSTALLED = re.compile(r"(?:site|dist)-packages|[/\\][Ll]ib[/\\]python|[/\\]Lib[/\\]")


def _distribution(crash: Crash, module: str) -> str:
    """Only from triage's own tables: a name in a report may belong to anybody on a package index."""
    package = providing(module, crash.case.settings.packages)
    return package.name if package else COMMON_IMPORTS.get(module.partition(".")[0], "")


@rules.on()
def shadowed(crash: Crash) -> Finding | None:
    imported, missing = no_import(crash.message), no_attribute(crash.message)
    module = imported.module if imported else missing.owner if missing and missing.kind == "module" else ""
    parent = found.not_a_package if (found := no_module(crash.message)) else ""
    name = (module or parent).partition(".")[0]
    if not name or not (_distribution(crash, name) or name in sys.stdlib_module_names):
        return None
    own = [frame.path for frame in crash.frames if is_own(frame)] + ([imported.location] if imported else [])
    own += [f"{name}.py"] if (here := crash.local(f"{name}.py")) and here.is_file() else []
    file = next(
        (path for path in own if re.search(rf"(?:^|[/\\]){name}\.py$", path) and not _INSTALLED.search(path)), ""
    )
    if not file:
        return None
    return crash.says(
        f"Your own {quoted(name + '.py')} hides the library {quoted(name)}",
        f"Python looks in the script's folder first, so the import finds {quoted(file)}.",
        "Rename your file",
    )


@rules.on("partially initialized module '{module}'")
def half_imported(crash: Crash, module: str) -> Finding | None:
    if crash.own and not _distribution(crash, module):
        return crash.says(
            f"{quoted(module)} is part of a circular import",
            f"It was still being imported when {place(crash.frames[-1])} imported it back.",
            "Move one of the two imports into the function that uses it, or the shared code into a third module",
        )
    if not crash.in_notebook:
        return None
    return crash.says(
        f"{quoted(module)} is only half imported in this kernel",
        "An earlier import of it failed or was interrupted, or it was reinstalled while the kernel ran.",
        "Restart the kernel, and run the import again",
    )


@rules.on("attempted relative import")
def relative_import(crash: Crash) -> Finding:
    return crash.says(
        "A file with a relative import was run outside its package",
        "`from . import` and `from .. import` work only in a module that is imported as part of a package.",
        "Run it from the project's root with `python -m package.module`, or make the import absolute",
    )


@rules.on()
def pickled_module(crash: Crash) -> Finding | None:
    found = no_module(crash.message)
    if not found or not (crash.through(":find_class", "serialization.py:_l") or "pickle.load" in crash.code):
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
        _distribution(crash, found.module)
        if found and found.module.count(".") <= found.module.startswith("google.")
        else ""
    )
    if not found or not name:
        return None
    paths = (frame.path for frame in crash.frames)
    home = next((match[1] for path in paths if (match := re.match(r"(/.*)/lib/python[\d.]+/site-packages/", path))), "")
    python = str(crash.workspace.python or "") if crash.workspace else ""
    python = python or (f"{home}/bin/python" if home and not home.endswith("/.local") else "python")
    alias = f"It is imported as {quoted(found.module)}." if name != found.module.replace("_", "-").lower() else ""
    if crash.in_notebook:
        where, steps = "the notebook's kernel", f"%pip install {name}"
        other = "If you installed it elsewhere, select that environment as the kernel"
    else:
        where, steps = "the Python that ran this job", shlex.join([python, "-m", "pip", "install", name])
        other = "If you installed it elsewhere, activate that environment first, in the job script too"
    return crash.says(
        f"{quoted(name)} is not installed in {where}",
        f"{alias} Each environment has its own packages, and a bare `pip` may belong to another one.",
        Fix(f"Install {quoted(name)} there", steps=steps),
        other,
        word=found.module,
    )


@rules.on()
def not_on_path(crash: Crash) -> Finding | None:
    found = no_module(crash.message)
    if not found or _distribution(crash, found.module):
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
    in_project = any(f"/{top}/" in frame.path.replace("\\", "/") for frame in crash.frames if is_own(frame))
    fix = Fix("Put the folder that holds it on the path", steps=f'export PYTHONPATH={folder or "."}:"$PYTHONPATH"')
    if folder or in_project or top in _PROJECT_NAMES.split():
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
        f"Install {shown} as the project's requirements or README say, with `python -m pip` in this environment",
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
def not_in_own_module(crash: Crash) -> Finding | None:
    found = no_import(crash.message)
    if not found or not found.location.endswith(".py") or _INSTALLED.search(found.location) or not crash.own:
        return None
    if _distribution(crash, found.module):
        return None
    from triage.explainers.general.code import Code

    file = crash.local(found.location)
    names = Code.of_file(file.read_text(errors="replace")).bound() if file and file.is_file() else set()
    near = nearest(found.name, [*names, suggestion(crash.message)])
    return crash.says(
        f"Your {quoted(found.location, 100)} does not define {quoted(found.name)}",
        "It was renamed, removed or never written there, or another file of that name was imported first.",
        f"Import {quoted(near)}, which it does define" if near else None,
        "Restart the kernel if you have just added it: a module is read only once" if crash.in_notebook else None,
        f"Define {quoted(found.name)} there, or correct the import",
        word=found.name,
    )


@rules.on()
def module_for_member(crash: Crash) -> Finding | None:
    found = no_attribute(crash.message)
    if not found or not crash.own or found.kind == "instance":
        return None
    if (found.owner, found.kind) == ("datetime", "module"):
        cause, fix = "`import datetime` gives the module.", f"Write {quoted('datetime.datetime.' + found.name)}"
    elif found.owner == "datetime.datetime":
        cause, fix = "`from datetime import datetime` gives the class.", "Use `import datetime` for this line"
    else:
        return None
    return crash.says("`datetime` is both a module and a class inside it", cause, fix, word="datetime")
