"""What a traceback uses, and whether that still imports once a pin is installed.

A name gets into a plan, and from there into a script, only if the package table or the release index holds it.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from triage.packages import CORE, DISTRIBUTIONS
from triage.releases.history import history_of
from triage.report import Failure
from triage.verify.plan import MOST_IMPORTS
from triage.verify.result import NotRun

if TYPE_CHECKING:
    from triage.verify.executor import Executor

# Small enough to install for one check, and bound to no build of torch.
IMPORTABLE = frozenset(
    {*CORE, "diffusers", "evaluate", "huggingface-hub", "lightning", "pytorch-lightning", "sentence-transformers"}
) - {"torch"}
_FROM_IMPORT = re.compile(r"from ([\w.]+) import \(?([\w, ]+)", re.ASCII)
_MARK = "imports that failed: "
_SCRIPT = """\
import importlib
import json

failed = {{}}
for name, is_module in {names!r}.items():
    try:
        if is_module:
            importlib.import_module(name)
        else:
            parent, _, last = name.rpartition(".")
            getattr(importlib.import_module(parent), last)
    except Exception as error:
        while error.__cause__:
            error = error.__cause__
        # A library's own modules come and go between releases.
        absent = isinstance(error, ModuleNotFoundError) and f"{{name}}.".startswith(f"{{error.name}}.")
        if not (absent and is_module and "." in error.name):
            failed[name] = f"{{type(error).__name__}}: {{error}}".partition(" (/")[0][:200]
print("\\n" + {mark!r} + json.dumps(failed))


def check():
    pass
"""


def package_of(name: str) -> str | None:
    return DISTRIBUTIONS.get(name.partition(".")[0])


def names_used(failure: Failure, cache_dir: Path) -> tuple[str, ...]:
    """What the reporter's own lines import, then the libraries' modules that the traceback passes through."""
    names = [name for name in dict.fromkeys(_mentioned(failure)) if package_of(name) in IMPORTABLE]
    return tuple(name for name in names[:MOST_IMPORTS] if _is_module(name, cache_dir) is not None)


def vetted(names: Iterable[str], cache_dir: Path) -> dict[str, bool]:
    """Those that this runner knows, each with whether it is a module."""
    kinds = {name: _is_module(name, cache_dir) for name in names if package_of(name) in IMPORTABLE}
    return {name: is_module for name, is_module in kinds.items() if is_module is not None}


def failing_imports(names: Mapping[str, bool], executor: "Executor") -> dict[str, str]:
    """The error of each name that does not import."""
    script = _SCRIPT.format(names=dict(names), mark=_MARK)
    executor = replace(executor, job=replace(executor.job, original=script, fresh=True))
    [run] = executor.run([("Importing what the traceback uses", script)])
    listing = re.findall(f"^{_MARK}(.*)", run.output, re.MULTILINE)
    if run.stage != "complete" or not listing:
        executor.doubt(script, run)
        raise NotRun(f"The check of its imports {run.stopped or 'ended early'}.")
    return dict(json.loads(listing[-1]))


def _mentioned(failure: Failure) -> Iterator[str]:
    frames = [frame for error in failure.errors for frame in error.frames]
    for found in (_FROM_IMPORT.match(frame.code.strip()) for frame in frames if frame.package is None):
        if found:
            yield from (f"{found[1]}.{part.split()[0]}" for part in found[2].split(",") if part.strip())
    for frame in frames:
        if frame.module.endswith(".py") and not frame.module.endswith("__main__.py"):
            yield frame.module.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _is_module(name: str, cache_dir: Path) -> bool | None:
    """None for a name that is not known."""
    if name in DISTRIBUTIONS:
        return True
    history = history_of(name, cache_dir)
    known = history and history.present and history.kind in ("module", "name") and history.name == name
    return history.kind == "module" if history and known else None
