"""A project's folder and a library with one name, most often `datasets`. Python imports only one of them."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.packages import DISTRIBUTIONS, WELL_KNOWN
from triage.quoting import quoted
from triage.releases.index import index_of_module
from triage.releases.versions import INSTALLED
from triage.report.parse import python_errors

_SHARED = ("datasets", "evaluate", "tokenizers")


def explain(case: Case) -> Iterator[Finding]:
    message = case.failure.message
    imported, module = python_errors.no_import(message), python_errors.no_module(message)
    # A lazy module, as transformers was, has no location either.
    is_empty = imported and imported.location == "unknown location" and imported.module in WELL_KNOWN - {"transformers"}
    if imported and (imported.module in _SHARED or is_empty) and not imported.circular:
        name, word, location = imported.module, imported.name, imported.location
    elif module and module.module.partition(".")[0] in _SHARED and module.module.count(".") == 1:
        (name, word), location = module.module.split("."), ""
    else:
        return
    index = index_of_module(name, case.installed.cache_dir)
    is_librarys = bool(
        index and (index.homes(word) or index.file(f"{name}/{word}.py") or index.holds(f"{name}/{word}"))
    )
    is_folder = location == "unknown location" or (location.endswith("__init__.py") and not INSTALLED.search(location))
    is_folder = is_folder or bool(imported and not location and _has_always_had_it(case))
    if is_librarys and is_folder and not re.search(rf"src[/\\]{name}[/\\]", location):
        cause = (
            f"{quoted(word)} belongs to the library, and the `{name}` that Python imported is some other folder. "
            "Even one with no `__init__.py`, such as a git checkout's top folder or what an uninstall left, is taken "
            "if the library is not installed, or is installed with `-e`."
        )
        fixes = (
            Fix(f"Run from a folder that has no `{name}` in it, or rename that folder and the imports that mean it"),
            Fix("Install the library if it is missing", steps=f"python -m pip install {DISTRIBUTIONS[name]}"),
        )
        title = f"A folder named `{name}` hides the library"
        yield Finding(f"same-name:{name}", title, cause, fixes=fixes)
    elif index and not is_librarys and _means_the_projects(case, module is not None, location):
        cause = (
            f"No release of Hugging Face's `{name}` has {quoted(word)}, so the code means the project's own folder. "
            "An installed package wins over a folder that has no `__init__.py`, or that is not first on the path."
        )
        fixes = (
            Fix(f"Add an empty `{name}/__init__.py`, and run from the project's root with `PYTHONPATH=.`"),
            Fix("If the code needs the library too, rename the folder"),
        )
        title = f"The installed library probably hides the project's `{name}` folder"
        yield Finding(f"same-name:{name}", title, cause, fixes=fixes, general=True)


def _has_always_had_it(case: Case) -> bool:
    api = case.api
    return bool(api and api.package == "datasets" and api.history.present == api.history.index.everything)


def _means_the_projects(case: Case, is_module: bool, location: str) -> bool:
    """In a log of the reporter's own script, a name that the library lacks is as likely a typo."""
    is_asked_by_project = all(frame.is_own for frame in case.failure.frames[-1:])
    return bool(case.report.title) and is_asked_by_project and (is_module or bool(INSTALLED.search(location)))
