"""The user's other files, as far as the failing file imports them."""

import ast
from pathlib import Path

from triage.errors import TriageError
from triage.explainers.general.code import Code
from triage.explainers.general.crash import Crash
from triage.files import read_source

_LARGEST = 500_000
_MOST_IMPORTS = 50


def module_code(crash: Crash, module: str, level: int = 0) -> Code | None:
    """`level` counts the dots of a relative import."""
    here = crash.workspace.file_of(crash.frame) if crash.workspace and crash.frame else None
    if not here or not module:
        return None
    bases = [here.parents[min(level, len(here.parents)) - 1]] if level else [here.parent, Path(), Path("src")]
    stem = module.replace(".", "/")
    for path in (crash.local(base / name) for base in bases for name in (f"{stem}.py", f"{stem}/__init__.py")):
        try:
            if path and path.is_file() and path.stat().st_size < _LARGEST:
                return Code.of_file(read_source(path))
        except (OSError, TriageError):
            continue
    return None


def home_of(crash: Crash, name: str) -> Code:
    """The file that the failing one imports this function or class from, or else the failing one."""
    modules = [
        (node.module or "", node.level)
        for node in crash.source.all(ast.ImportFrom)
        if any(alias.name in (name, "*") for alias in node.names)
    ]
    imported = (alias for node in crash.source.all(ast.Import) for alias in node.names)
    modules += [(alias.name, 0) for alias in imported if f"{alias.asname or alias.name}.{name}" in crash.code]
    codes = (module_code(crash, *module) for module in modules[:_MOST_IMPORTS])
    return next((code for code in codes if code and name in code.bound()), crash.source)
