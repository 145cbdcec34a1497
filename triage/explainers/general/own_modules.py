"""Imports among the reporter's own files that go wrong."""

import re
import sys

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.code import Code
from triage.explainers.general.crash import Crash, place
from triage.explainers.general.modules import INSTALLED, PROJECT_NAMES, distribution_of
from triage.explainers.general.project import module_code
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import nearest
from triage.quoting import quoted
from triage.report.parse.python_errors import no_attribute, no_import, no_module, suggestion

rules = Rules("import")
explain = rules.explain


@rules.on()
def shadowed(crash: Crash) -> Finding | None:
    imported, missing = no_import(crash.message), no_attribute(crash.message)
    module = imported.module if imported else missing.owner if missing and missing.kind == "module" else ""
    parent = found.not_a_package if (found := no_module(crash.message)) else ""
    name = (module or parent).partition(".")[0]
    if not name or not (distribution_of(crash, name) or name in sys.stdlib_module_names):
        return None
    own = [frame.path for frame in crash.frames if frame.is_own] + ([imported.location] if imported else [])
    own += [f"{name}.py"] if (here := crash.local(f"{name}.py")) and here.is_file() else []
    file = next(
        (path for path in own if re.search(rf"(?:^|[/\\]){name}\.py$", path) and not INSTALLED.search(path)), ""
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
    if crash.own and not distribution_of(crash, module):
        return crash.says(
            f"{quoted(module)} is part of a circular import",
            f"It was still being imported when {place(crash.frames[-1])} imported it back.",
            "Move one of the two imports into the function that uses it, or the shared code into a third module",
        )
    imported = no_import(crash.message)
    if imported and not (crash.frames or imported.location or "." in module) and distribution_of(crash, module):
        return crash.says(
            f"A file of yours named {quoted(module + '.py')} probably hides the library",
            "Python looks in the script's folder first. Such a file then imports itself, and finds nothing there yet.",
            "Rename your file. If there is none, paste the whole traceback",
            general=True,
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
def not_in_own_module(crash: Crash) -> Finding | None:
    found = no_import(crash.message)
    if not found or not found.location.endswith(".py") or INSTALLED.search(found.location) or not crash.own:
        return None
    if distribution_of(crash, found.module):
        return None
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
def not_in_module(crash: Crash) -> Finding | None:
    """Of the standard library or of the project. A library's module is a matter of versions."""
    found = no_attribute(crash.message)
    if not found or found.kind != "module" or not crash.own or found.owner == "datetime":
        return None
    module = "os.path" if found.owner in ("posixpath", "ntpath") else found.owner
    code = module_code(crash, module)
    near = nearest(found.name, [*(code.bound() if code else ()), suggestion(crash.message)], 0.7)
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    if not (code or is_standard or (module in PROJECT_NAMES.split() and not distribution_of(crash, module))):
        return None
    holder = crash.line.receiver(found.name)
    return crash.says(
        f"{'Python' if is_standard else 'The project'}'s {quoted(module)} does not define {quoted(found.name)}",
        "It is a typo, or the name belongs to another module or another version of Python."
        if is_standard
        else "It is misspelt, was renamed or never written there, or another file of that name was imported first.",
        edits.replaced(crash, f"Use {quoted(near)}", f"{holder}.{found.name}", f"{holder}.{near}") if near else None,
        "Restart the kernel if you have just added it" if crash.in_notebook and not is_standard else None,
        "Correct the name" if is_standard else f"Define {quoted(found.name)} there, or correct the name",
        word=found.name,
        general=not near,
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
