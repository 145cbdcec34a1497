"""Checking a project's files one at a time, and fixing them until nothing changes."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from triage.answer import Finding
from triage.check.config import config_for
from triage.check.files import Files, write
from triage.check.libraries import Libraries, targeted, versions_for
from triage.check.problem import Problem
from triage.check.rules import (
    attributes,
    commands,
    environment,
    folders,
    imports,
    keywords,
    models,
    overrides,
    spawn,
    training,
)
from triage.check.rules.calls import Calls
from triage.check.scan import Scan
from triage.check.workers import shared_out
from triage.errors import TriageError
from triage.packages import CORE
from triage.rewrite.apply import merge
from triage.rewrite.documents import kind_of
from triage.rewrite.project import Project
from triage.workspace.interpreter import active_python, describe

_IN_CODE = (imports.check, attributes.check, keywords.check, overrides.check, commands.in_code, environment.check)
_MOST_ROUNDS = 25
_IGNORE = re.compile(r"#\s*triage:\s*ignore\b(?:\[([^\]]*)\])?")
_OPTION = re.compile(r"learning_rate|per_device_|output_dir|num_train_epochs")


@dataclass(frozen=True)
class Checked:
    problems: tuple[Problem, ...]
    skipped: Mapping[str, str]
    """Files and cells that could not be read, with the reason."""
    notes: tuple[str, ...]
    files: Files
    libraries: Libraries
    ignore: tuple[str, ...] = ()
    changed: Mapping[str, str] | None = None
    """After `fix`: the new text of each file, by path. `problems` are then those that remain."""
    applied: tuple[Problem, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(problem.finding for problem in self.problems)

    def fix(self, review: bool = False, warnings: bool = True) -> "Checked":
        """With the safe fixes made, in memory. One fix can uncover the next fault, so it checks again until none is."""
        wanted = ("safe", "review") if review else ("safe",)
        changed, applied, problems = dict(self.changed or {}), list(self.applied), self.problems
        for _ in range(_MOST_ROUNDS):
            chosen = [
                item for item in problems if item.applicability in wanted and (warnings or item.severity == "error")
            ]
            # Safe fixes go first, so that one for review never takes the place of one.
            chosen.sort(key=lambda item: (item.location.path, item.applicability != "safe"))
            sources: Mapping[str, str] = ChainMap(changed, self.files)  # type: ignore[arg-type]
            texts, taken = merge(Project(sources), [problem.edits for problem in chosen])
            if not texts:
                break
            changed |= texts
            applied += (chosen[position] for position in taken)
            problems = problems_in(
                Project(sources),
                self.libraries,
                self.ignore,
                self._affected(problems, texts),
                problems,
                root=self.files.root,
            )
        return replace(self, problems=problems, changed=changed, applied=tuple(applied))

    def _affected(self, problems: Iterable[Problem], texts: Mapping[str, str]) -> set[str]:
        """The changed files, and those whose check reached into one."""
        reaching = (
            item
            for item in problems
            if any(path in texts for path in (item.location.path, *(e.path for e in item.edits)))
        )
        return {*texts, *(problem.found_in for problem in reaching)}

    def contents(self) -> dict[Path, bytes]:
        """What `write` would write."""
        return {self.files.root / path: self.files.encoded(path, text) for path, text in (self.changed or {}).items()}

    def write(self) -> None:
        write(self.contents())


def check(
    paths: Sequence[Path] = (),
    *,
    root: Path | None = None,
    python: Path | None = None,
    targets: Sequence[str] = (),
    cache_dir: Path | None = None,
    ignore: Sequence[str] = (),
    processes: int = 1,
) -> Checked:
    """Paths count from `root`, the working directory by default. `targets` are requirements, such as `trl==1.0`.

    With neither `python` nor `targets`, `[tool.triage]` decides, and then the active environment. More than one
    process is forked, which is not safe in a program that has threads.
    """
    if cache_dir is None:
        from triage.settings import load_settings

        cache_dir = load_settings().cache_dir
    root = (root or Path.cwd()).absolute()
    first = (root / paths[0]).resolve() if len(paths) == 1 else root
    config = config_for(first if first.is_dir() else first.parent)
    files = Files(paths or [root], root, config.exclude, config.folder)
    libraries = _libraries(python, targets or (() if python else config.target), cache_dir)
    project, ignored = Project(files), (*ignore, *config.ignore)
    problems = problems_in(project, libraries, ignored, processes=processes, root=root)
    notes = [] if any(name in libraries.versions for name in CORE) or targets else [_NOTHING_INSTALLED]
    skipped = {
        path: why for path, why in sorted(project.unreadable.items()) if why != "too large" or kind_of(path) != "json"
    }
    return Checked(problems, skipped, tuple(notes), files, libraries, ignored)


_NOTHING_INSTALLED = "This environment has none of the training libraries. Give `--python` or `--target`."


def _libraries(python: Path | None, targets: Sequence[str], cache_dir: Path) -> Libraries:
    versions = versions_for(targets, cache_dir)
    if targets and not python:
        return targeted(versions, cache_dir)
    python = python or active_python()
    if python is None:
        raise TriageError("there is no python on PATH; give --python or --target")
    installed = describe(python / "bin" / "python" if python.is_dir() else python, isolated=False)
    return Libraries({**installed.versions, **versions}, cache_dir, installed.paths[2:])


def problems_in(
    project: Project,
    libraries: Libraries,
    ignore: Sequence[str] = (),
    paths: Iterable[str] | None = None,
    known: Sequence[Problem] = (),
    processes: int = 1,
    root: Path | None = None,
) -> tuple[Problem, ...]:
    """`known` problems stay, unless they were found from one of these paths."""
    scan, paths = Scan(project, libraries, root), list(project.sources if paths is None else paths)
    again = set(paths)
    found = [problem for problem in known if problem.found_in not in again]

    def in_files(part: Sequence[str]) -> tuple[list[Problem], dict[str, str]]:
        problems = (replace(problem, found_in=path) for path in part for problem in _in_file(scan, path))
        return [problem for problem in problems if not _is_ignored(problem, ignore)], project.unreadable

    for problems, unreadable in shared_out(in_files, paths, processes):
        found += problems
        project.unreadable |= unreadable
    # A key that a call is seen to take is an error, where the file by itself only looked suspect.
    ranked = sorted(found, key=lambda item: (item.severity == "error", item.found_in != item.location.path))
    ordered = [problem for _, problem in sorted({problem.key: problem for problem in ranked}.items())]
    firsts = {problem.finding.id: problem for problem in reversed(ordered) if problem.once}
    return tuple(problem for problem in ordered if not problem.once or firsts[problem.finding.id] is problem)


def _in_file(scan: Scan, path: str) -> Iterator[Problem]:
    project, kind = scan.project, kind_of(path)
    document = project.document(path)
    if document is None:
        return
    try:
        if module := project.module(path):
            project.unreadable |= {f"{path}, cell {number}": "not valid Python" for number in module.bad_cells}
            yield from (problem for rule in _IN_CODE for problem in rule(scan, module))
            calls = Calls(scan, module)
            if "transformers" in scan.libraries.versions or "trl" in scan.libraries.versions:
                yield from (*training.check(calls), *models.check(calls), *folders.check(calls))
            if "torch" in scan.libraries.versions:
                yield from spawn.check(calls)
        if kind in ("shell", "notebook"):
            yield from commands.in_commands(scan, document)
        elif kind in ("yaml", "json") and _OPTION.search(document.text) and project.config(path):
            yield from commands.in_config(scan, document)
    except RecursionError:
        project.unreadable[path] = "too deeply nested"
    except TriageError:
        raise
    except Exception as error:
        project.unreadable[path] = f"the check failed with {type(error).__name__}, which is a bug in triage"


def _is_ignored(problem: Problem, ignore: Sequence[str]) -> bool:
    comments = [_IGNORE.search(line) for line in (problem.location.code, problem.line_above)]
    listed = [*ignore, *(word.strip() for item in comments if item for word in (item[1] or "*").split(","))]
    return any(
        glob in names or any(fnmatchcase(name, glob) for name in names)
        for glob in listed
        for names in [(problem.finding.id, problem.name)]
    )
