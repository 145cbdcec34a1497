"""The job ran in another environment than the one that the reporter set up."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix, Role
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.quoting import one_of, quoted
from triage.releases.history import MODEL_TYPE_PREFIX, History, history_of
from triage.report.parse import python_errors

_LAUNCHERS = {
    "torchrun": "python -m torch.distributed.run",
    "accelerate": "python -m accelerate.commands.accelerate_cli",
    "deepspeed": "python -m deepspeed.launcher.runner",
}
_LAUNCHER = re.compile(rf'File "([^"\n]{{0,300}})/bin/({"|".join(_LAUNCHERS)})"')
_BINARY = re.compile(r"of binary: (/\S{1,300})")
_SITE = re.compile(r"(.{0,300}?)[/\\](?:local/)?[Ll]ib(?:64)?[/\\](?:python(3\.\d+)[/\\])?(?:site|dist)-packages")
_PROMPT = re.compile(r"^\((?!base\))([\w.-]{1,40})\) [^\n$#>]{0,200}[$#>]", re.MULTILINE)
_MISMATCHES = ("ImportError", "ModuleNotFoundError", "AttributeError", "TypeError")
_PYTHON_2 = re.compile(r"No module named [\w.]{1,100}")


def explain(case: Case) -> Iterator[Finding]:
    yield from _python_2(case)
    found = _other_launcher(case) or _two_folders(case) or _not_the_stated_release(case)
    yield from filter(None, [found])


def _other_launcher(case: Case) -> Finding | None:
    """A launcher starts its workers with its own Python, whichever environment is active."""
    text = case.report.text
    missing = python_errors.no_module(case.failure.message)
    if not missing or "." in missing.module or not (launcher := _LAUNCHER.search(text)):
        return None
    folder, name = launcher.groups()
    binary, active = _BINARY.search(text), _PROMPT.search(text)
    elsewhere = active and f"/{active[1]}/" not in f"{folder}/" and not folder.endswith("venv")
    if not (folder.endswith("/.local") or elsewhere):
        return None
    started = f"It started the job with {quoted(binary[1])}, which" if binary else "Its Python"
    cause = (
        f"The `{name}` that ran is {quoted(f'{folder}/bin/{name}')}, so it belongs to another Python than the "
        f"environment that you installed into. {started} has no {quoted(missing.module)}."
    )
    fixes = (
        Fix(f"Start the job with the environment's own Python: write `{_LAUNCHERS[name]}` for `{name}`"),
        Fix(
            f"If a framework starts `{name}` for you, give the environment its own, and check that it comes first",
            steps=f"export PYTHONNOUSERSITE=1\npython -m pip install {_package(name)}\nhash -r; which {name} python",
            cost="Packages in `~/.local` are no longer seen, so install what you need in the environment.",
        ),
    )
    return Finding("environment:launcher", f"`{name}` ran the job in the wrong environment", cause, fixes=fixes)


def _package(launcher: str) -> str:
    return "torch" if launcher == "torchrun" else launcher


def _two_folders(case: Case) -> Finding | None:
    """It is the cause if the two packages that disagree come from different folders."""
    failure = case.failure
    places = [(frame.package, frame.path) for frame in failure.frames if frame.package not in (None, "python")]
    if imported := python_errors.no_import(failure.message):
        places.append((imported.module.partition(".")[0], imported.location))
    sites = [(package, found) for package, path in places if (found := _SITE.match(path)) and found[1]]
    if len(sites) < 2 or any(package == "ray" for package, _ in sites):
        return None
    package, last = sites[-1]
    other = next(((name, site) for name, site in reversed(sites) if _differ(site, last)), None)
    if other is None or not package or not other[0]:
        return None
    pythons = bool(last[2] and other[1][2] and last[2] != other[1][2])
    neighbour = next((name for name, _ in reversed(sites) if name != package), None)
    is_cause = failure.type in _MISMATCHES and (pythons or (imported is not None and neighbour == other[0]))
    role: Role = "cause" if is_cause else "context"
    cause = (
        f"{quoted(package, 40)} was loaded from {quoted(last[0])} and {quoted(other[0], 40)} from "
        f"{quoted(other[1][0])}. One of those belongs to another environment, so pip never checked that they fit."
    )
    fix = Fix(
        "Use only the active environment, then install there whatever is reported missing",
        steps="export PYTHONNOUSERSITE=1\nunset PYTHONPATH",
        cost="Packages in `~/.local` and on `PYTHONPATH` are no longer seen.",
    )
    return Finding("environment:two-folders", "Packages from two environments are mixed", cause, role, fixes=(fix,))


def _differ(one: re.Match[str], other: re.Match[str]) -> bool:
    """A notebook shortens the home folder, and a reporter the start of a path, so only the last parts are compared."""
    ends = [re.split(r"[/\\]", site[1])[-1].lower() for site in (one, other)]
    return ends[0] != ends[1] and all(re.fullmatch(r"\.?\w[\w.-]*", end) and ".." not in end for end in ends)


def _not_the_stated_release(case: Case) -> Finding | None:
    """The stated release has what the error misses, so it is not the one that ran."""
    history, what = _missed(case)
    known = case.versions.get(history.index.package) if history else None
    if not (history and known and known.stated) or known.installed:
        return None
    index, package = history.index, history.index.package
    ran = index.bits_of(known.inferred)
    if not index.bit(known.stated) & history.present or not history.absent & (ran or -1):
        return None
    # With no line numbers to go by, a release from before a removal may be one that the reporter says used to work.
    is_plain = history.kind in ("model-type", "keyword") or _is_new(history, known.stated)
    if not ran and (history.removed or not is_plain):
        return None
    lines = f" The line numbers fit {package} {one_of(known.inferred)}." if ran else ""
    stated = index.versions(index.bit(known.stated))[0]
    cause = (
        f"{package} {stated} has {what}, so the job loaded another {package}.{lines} It ran in a different "
        "environment, or in a process that was started before the install."
    )
    launcher = next(
        (name for name in _LAUNCHERS if re.search(rf"\b{name}\b(?! *[=:<>\d-]| version)", case.report.text)), ""
    )
    fixes = [
        Fix(
            f"Install {package} with the Python that runs the job, then restart it",
            steps=f"python -m pip install {package}=={stated}",
            cost="In a notebook, use `%pip` and restart the kernel.",
        )
    ]
    if launcher == "torchrun":
        fixes.append(Fix(f"If `which torchrun` is outside the environment, write `{_LAUNCHERS[launcher]}` for it"))
    return Finding(f"environment:{package}", f"The job did not run on {package} {stated}", cause, fixes=tuple(fixes))


def _missed(case: Case) -> tuple[History | None, str]:
    api = case.api
    if api and api.asked_by != api.package and (api.kind != "attribute" or api.explains):
        return api.history, wording.subject(api)
    key = python_errors.subject(case.failure.message) if case.failure.type == "KeyError" else ""
    if not case.failure.frames and re.search(r"\d", key):
        return history_of(MODEL_TYPE_PREFIX + key, case.settings.cache_dir), f"the model type {quoted(key)}"
    return None, ""


def _is_new(history: History, stated: str) -> bool:
    """An old name is more likely missing because its module failed to load than because of a very old release."""
    index = history.index
    first, theirs = index.listed(history.present)[0].date, index.listed(index.bit(stated))[0].date
    return bool(first and theirs and (theirs - first).days < 365)


def _python_2(case: Case) -> Iterator[Finding]:
    """A title may have lost its quotation marks to the reporter's typing."""
    failure = case.failure
    is_worded_so = failure.type == "ImportError" and _PYTHON_2.fullmatch(failure.message)
    if is_worded_so and failure.message not in case.report.title and not case.installed.python:
        cause = "Only Python 2 words the error this way. A bare `python`, or a launcher that calls one, started it."
        fix = Fix("Activate your environment, so that `python` is its Python 3", steps="python --version")
        yield Finding("python:2", "This ran under Python 2", cause, fixes=(fix,))
