"""Drafting an entry from a thread: a model proposes, the sandbox decides, and a maintainer reviews."""

import contextlib
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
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
from triage.verify.sandbox.bubblewrap import bubblewrap_problem

ALLOWED = (*CORE, "huggingface-hub", "numpy", "safetensors", "tokenizers")
# An entry is some ten times the length of the replies that `llm_timeout` is set for.
_PATIENCE = 5
_OUTPUT_LINES = 20


@dataclass(frozen=True)
class Subject:
    answer: Answer
    text: str
    """The whole thread, with the replies."""
    url: str | None = None
    evidence: str = ""
    """What triage found out, for a thread that shows no fix."""


@dataclass(frozen=True)
class Order:
    """What the maintainer asked for."""

    root: Path
    entry_id: str | None = None
    attempts: int = 3
    also_allowed: Collection[str] = ()


def draft_entry(
    subject: Subject,
    order: Order,
    pipeline: Pipeline,
    observer: Observer = SILENT,
    rejected: Callable[[int, str], None] = lambda number, problem: None,
) -> Path | None:
    """The folder that was written, or None when no attempt passed."""
    failure = subject.answer.failure
    if failure is None:
        raise TriageError(f"{subject.answer.source}: no crash found, so there is nothing to draft an entry from")
    settings = isolated(pipeline.settings)
    folder = new_folder(order.root, order.entry_id, failure)
    allowed = allowed_with(order.also_allowed)
    last = None
    for number in range(1, order.attempts + 1):
        observer.progress(f"Asking the model (attempt {number} of {order.attempts})")
        reply = ask(subject, allowed, last, pipeline)
        try:
            files = files_from(reply, subject, allowed, settings)
            _publish(tried(files, folder.name, raised_in(failure), settings, observer), folder)
            return folder
        except Rejected as problem:
            rejected(number, str(problem))
            last = (reply, str(problem))
        if draft.says_unsolved(reply):
            break
    return None


def allowed_with(packages: Collection[str]) -> set[str]:
    return {*ALLOWED, *map(canonicalize_name, packages)}


def ask(subject: Subject, allowed: Collection[str], last: tuple[str, str] | None, pipeline: Pipeline) -> str:
    """`last` is the previous reply and what was wrong with it."""
    assert subject.answer.failure
    question = draft.prompt(subject.text, subject.answer.failure, allowed, last, subject.evidence)
    return pipeline.model.ask(question, pipeline.model.deadline(_PATIENCE))


def files_from(reply: str, subject: Subject, allowed: Collection[str], settings: Settings) -> dict[str, str]:
    """Raises `Rejected` for a reply that may not be run."""
    if draft.says_unsolved(reply):
        raise Rejected("The model sees no fix.")
    return entry_files(draft.read(reply), subject.answer, subject.url, allowed, settings)


def raised_in(failure: Failure) -> tuple[str, str] | None:
    """The library and the function, if the traceback names them."""
    frame = failure.library_frame
    return (frame.package or "", frame.function) if frame and frame.function else None


@contextlib.contextmanager
def staged(files: Mapping[str, str], entry_id: str) -> Iterator[KnowledgeBase]:
    """A knowledge base that has these files as an entry, for as long as the block lasts."""
    with tempfile.TemporaryDirectory(prefix="triage-draft-") as scratch:
        for name, text in files.items():
            write_atomically(Path(scratch, entry_id, name), text)
        yield KnowledgeBase([Path(scratch)])


def isolated(settings: Settings) -> Settings:
    """A model wrote this code, and a stranger's text steered it, so no weaker isolation will do."""
    if problem := bubblewrap_problem():
        raise TriageError(f"a draft runs only under full isolation, and {problem}")
    # An existing environment may hold packages that are not allowed, and a cluster has no copy of the draft.
    return settings.model_copy(update={"python": None, "runner": "local", "device": "cpu"})


def tried(
    files: Mapping[str, str], entry_id: str, reported: tuple[str, str] | None, settings: Settings, observer: Observer
) -> dict[str, str]:
    """The files, with the record of their pass. Raises `Rejected` unless the repro fails rightly and the fix passes."""
    with staged(files, entry_id) as kb:
        folder = kb.folders[entry_id]
        try:
            entry = kb.entry(entry_id)
        except TriageError as error:
            raise Rejected(str(error).replace(f"{folder}/", "")) from None
        [checked] = check_entries([entry], kb, settings, observer, jobs=1)
        for problem, output in checked.problems:
            raise Rejected("\n".join([problem, *output.splitlines()[-_OUTPUT_LINES:]]))
        _check_place(read_text(checked.result.output).failure, reported)
        return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}


def _check_place(failure: Failure | None, reported: tuple[str, str] | None) -> None:
    ours = failure.library_frame if failure else None
    if not ours:
        raise Rejected("The script fails in its own code. It must fail inside the library.")
    if reported and (ours.package, ours.function) != reported:
        raise Rejected(f"The script fails in {ours.function}, but the report in {reported[1]} of {reported[0]}.")


def _publish(files: dict[str, str], folder: Path) -> None:
    """The entry file goes last: without it, a folder is not an entry."""
    try:
        for name in sorted(files, key=lambda name: name.endswith(".toml")):
            write_atomically(folder / name, files[name])
    except OSError as error:
        raise TriageError(f"{folder}: {error.strerror}") from None
