"""The statement of a listed package at which a crash happened, in the reporter's release."""

from dataclasses import dataclass

from triage import packages
from triage.explainers.case import Case
from triage.releases.functions import Function, Statement, functions_in
from triage.releases.index import PackageIndex
from triage.releases.lines import code_hash, line_at
from triage.releases.source import Library
from triage.releases.versions import INSTALLED
from triage.report import Frame

# These raise on behalf of whichever line called them.
_GO_BETWEENS = ("__getattr__", "__getattribute__", "__getitem__", "__setattr__", "_get_module")
_TELLING = 8
"""Letters in a line. A shorter one is too common to be found by its text."""


@dataclass(frozen=True)
class UpstreamSite:
    version: str
    exact: bool
    """It is the reporter's release, and not only one that has this line."""
    function: Function
    statement: Statement


def raising_frame(case: Case) -> tuple[packages.Package, Frame] | None:
    """The deepest frame of a listed package, unless the reporter's own code lies deeper.

    torch runs what other libraries ask of it, so its frame counts only if it raises by itself.
    """
    for frame in reversed(case.failure.frames):
        row = packages.providing(frame.module, case.settings.packages) if frame.module else None
        if frame.package is None and row is None:
            return None
        if row is None or frame.package == "python" or not (row.repository or row in case.settings.packages):
            continue
        passes_on = row.name == "torch" and not frame.code.startswith(("raise ", "assert "))
        if frame.line and not passes_on and frame.function not in _GO_BETWEENS:
            return row, frame
    return None


def is_innermost(case: Case, frame: Frame) -> bool:
    """Otherwise its line only called the code that failed."""
    deeper = case.failure.frames[::-1][: case.failure.frames[::-1].index(frame)]
    return all(item.function in _GO_BETWEENS or item.path.startswith("<frozen ") for item in deeper)


def site_of(case: Case, library: Library, package: str, frame: Frame) -> UpstreamSite | None:
    """None if the published line is not the one that the traceback shows."""
    index, known = library.index(package), case.versions.get(package)
    candidates = [item for item in (known.candidates if known else ()) if index is None or index.bit(item)]
    if not candidates and index and frame.code:
        version = _newest_with_line(index, frame)
    else:
        version = candidates[-1] if candidates else None
    function = library.function(package, version, frame.module, frame.line or 0) if version else None
    if not (version and function and frame.line):
        return _between_releases(case, library, index, frame) if index else None
    statement = function.statement_at(frame.line)
    published = function.text.split("\n")[frame.line - function.line]
    if frame.code:
        agrees = _letters(published).startswith(_letters(frame.code))
    else:
        agrees = function.name.rpartition(".")[2] == frame.function.rpartition(".")[2]
    if statement and agrees:
        return UpstreamSite(version, len(candidates) == 1, function, statement)
    return _between_releases(case, library, index, frame) if index else None


def _between_releases(case: Case, library: Library, index: PackageIndex, frame: Frame) -> UpstreamSite | None:
    """A checkout has the lines of the releases on either side of it, under other numbers."""
    if case.installed.releases(index) and INSTALLED.search(frame.path):
        return None
    around = index.versions(case.installed.around(index))[-2:] if len(_letters(frame.code)) >= _TELLING else ()
    for version in around:
        functions = functions_in(library.file(index.package, version, frame.module) or "")
        found = [
            UpstreamSite(version, False, function, statement)
            for function in functions
            if function.name.rpartition(".")[2] == frame.function
            for number, line in enumerate(function.text.split("\n"), function.line)
            if _letters(line) == _letters(frame.code) and (statement := function.statement_at(number))
        ]
        if found:
            return found[0] if len(found) == 1 else None
    return None


def _newest_with_line(index: PackageIndex, frame: Frame) -> str | None:
    file, fitting = index.file(frame.module), 0
    for releases, layout in zip(file.variants, file.layouts, strict=True) if file else ():
        line = line_at(layout, frame.line or 0) if layout else None
        if line and line.code_hash == code_hash(frame.code) and line.owner == frame.function:
            fitting |= releases
    return index.versions(fitting)[-1] if fitting else None


def _letters(code: str) -> str:
    """Markdown eats punctuation, and terminals cut long lines."""
    return "".join(filter(str.isalnum, code))
