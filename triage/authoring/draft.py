"""Drafting an entry from a solved thread: a model proposes, the sandbox decides, and a maintainer reviews."""

import tempfile
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from triage.answer import Answer
from triage.authoring.check import check_entries
from triage.authoring.proposals import entry_files
from triage.authoring.scaffold import new_folder
from triage.errors import TriageError
from triage.files import write_atomically
from triage.kb.load import KnowledgeBase
from triage.llm import draft
from triage.llm.draft import Rejected
from triage.packages import CORE
from triage.pipeline import Pipeline
from triage.report import Failure, read_text
from triage.settings import Settings
from triage.verify.observer import SILENT, Observer
from triage.verify.sandbox.command import bubblewrap_problem

ALLOWED = (*CORE, "huggingface-hub", "numpy", "safetensors", "tokenizers")
# An entry is some ten times the length of the replies that `llm_timeout` is set for.
_PATIENCE = 5
_OUTPUT_LINES = 20


@dataclass(frozen=True)
class Solved:
    answer: Answer
    text: str
    """The whole thread, with the replies."""
    url: str | None = None


@dataclass(frozen=True)
class Order:
    """What the maintainer asked for."""

    root: Path
    entry_id: str | None = None
    attempts: int = 3
    also_allowed: Collection[str] = ()


def draft_entry(
    solved: Solved,
    order: Order,
    pipeline: Pipeline,
    observer: Observer = SILENT,
    rejected: Callable[[int, str], None] = lambda number, problem: None,
) -> Path | None:
    """The folder that was written, or None when no attempt passed."""
    failure = solved.answer.failure
    if failure is None:
        raise TriageError(f"{solved.answer.source}: no crash found, so there is nothing to draft an entry from")
    settings = _isolated(pipeline.settings)
    folder = new_folder(order.root, order.entry_id, failure)
    allowed = {*ALLOWED, *map(canonicalize_name, order.also_allowed)}
    last = None
    for number in range(1, order.attempts + 1):
        observer.progress(f"Asking the model (attempt {number} of {order.attempts})")
        question = draft.prompt(solved.text, failure, allowed, last)
        reply = pipeline.model.ask(question, pipeline.model.deadline(_PATIENCE))
        if draft.says_unsolved(reply):
            rejected(number, "The model sees no fix in the thread.")
            return None
        try:
            files = entry_files(draft.read(reply), solved.answer, solved.url, allowed, settings)
            _publish(_tried(files, folder.name, failure, settings, observer), folder)
            return folder
        except Rejected as problem:
            rejected(number, str(problem))
            last = (reply, str(problem))
    return None


def _isolated(settings: Settings) -> Settings:
    """A model wrote this code, and a stranger's text steered it, so no weaker isolation will do."""
    if problem := bubblewrap_problem():
        raise TriageError(f"a draft runs only under full isolation, and {problem}")
    # An existing environment may hold packages that are not allowed, and a cluster has no copy of the draft.
    return settings.model_copy(update={"python": None, "runner": "local", "device": "cpu"})


def _tried(
    files: dict[str, str], entry_id: str, reported: Failure, settings: Settings, observer: Observer
) -> dict[str, str]:
    """The files, with the record of their pass. Raises `Rejected` unless the repro fails rightly and the fix passes."""
    with tempfile.TemporaryDirectory(prefix="triage-draft-") as scratch:
        folder = Path(scratch, entry_id)
        for name, text in files.items():
            write_atomically(folder / name, text)
        kb = KnowledgeBase([Path(scratch)])
        try:
            entry = kb.entry(entry_id)
        except TriageError as error:
            raise Rejected(str(error).replace(f"{folder}/", "")) from None
        [checked] = check_entries([entry], kb, settings, observer, jobs=1)
        for problem, output in checked.problems:
            raise Rejected("\n".join([problem, *output.splitlines()[-_OUTPUT_LINES:]]))
        _check_place(read_text(checked.result.output).failure, reported)
        return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def _check_place(failure: Failure | None, reported: Failure) -> None:
    ours, theirs = failure and failure.library_frame, reported.library_frame
    if not ours:
        raise Rejected("The script fails in its own code. It must fail inside the library.")
    if theirs and theirs.function and (ours.package, ours.function) != (theirs.package, theirs.function):
        raise Rejected(f"The script fails in {ours.function}, but the report in {theirs.function} of {theirs.package}.")


def _publish(files: dict[str, str], folder: Path) -> None:
    """The entry file goes last: without it, a folder is not an entry."""
    try:
        for name in sorted(files, key=lambda name: name.endswith(".toml")):
            write_atomically(folder / name, files[name])
    except OSError as error:
        raise TriageError(f"{folder}: {error.strerror}") from None
