"""What every repair is given: a failed rehearsal, and the places in the user's code that it is about."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from triage.answer import Location
from triage.fix.frames import source_path
from triage.fix.rehearse import Rehearsal
from triage.fix.repairs.seen import Seen
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit
from triage.rewrite.names import spellings
from triage.rewrite.patterns import matches
from triage.rewrite.places import calls_of
from triage.rewrite.project import Project
from triage.workspace.observed import ObservedCrash, Value

Record = Mapping[str, Any]
_MODELS = "*Model*.from_pretrained|*[a-zA-Z0-9]For[A-Z]*.from_pretrained"
_NOT_MODELS = "peft.Peft*|*Config.from_pretrained|*Tokenizer*.from_pretrained"
_TRAINERS = "transformers.*Trainer|trl.*Trainer"
_ARGUMENTS = "transformers.*TrainingArguments|trl.*Config"
_TOKENIZER = r"(?i)(\w+\.)?_?((?!load|get|build|make|create|init)\w+_)?tok(enizer)?"
LABELS = ("labels", "label", "label_ids")


@dataclass(frozen=True)
class Remedy:
    id: str
    """That of the entry about this fault, or `fix:<case>`."""
    title: str
    cause: str
    action: str
    edits: Sequence[Edit]
    side_effect: str = ""

    def location(self, project: Project) -> Location | None:
        document = project.document(self.edits[0].path)
        if document is None:
            return None
        cell, line = document.place(self.edits[0].start)
        return Location(
            document.path, line, document.text[slice(*document.line_at(self.edits[0].start))].strip(), cell=cell
        )


class Scene:
    def __init__(self, rehearsal: Rehearsal, project: Project, used: set[str]) -> None:
        self.rehearsal, self.project, self.failure = rehearsal, project, rehearsal.failure
        self.used = sorted(used)
        self.modules = {path: module for path in sorted(used) if (module := project.module(path))}
        errors = self.failure.errors if self.failure else ()
        self.message = "\n".join(f"{error.type}: {error.message}" for error in errors)
        # Libraries put backticks around the names in a message from one release to the next.
        self._wordings = tuple(dict.fromkeys((self.message, self.message.replace("`", ""))))

    def says(self, pattern: str) -> re.Match[str] | None:
        return next(filter(None, (re.search(pattern, text) for text in self._wordings)), None)

    def warns(self, name: str) -> Mapping[str, str | int] | None:
        return next((alert.details for alert in self.rehearsal.observed.warnings if alert.name == name), None)

    def passes_through(self, *functions: str) -> bool:
        errors = self.failure.errors if self.failure else ()
        return any(frame.function in functions for error in errors for frame in error.frames)

    def mentions(self, word: str) -> bool:
        return any(word in module.code for module in self.modules.values())

    def names(self, file: str) -> bool:
        """Whether any file that the command uses has that file's name."""
        return any(re.search(rf"(?<![\w.-]){re.escape(file)}(?!\w)", self.project.text(path)) for path in self.used)

    def nodes(self, kind: type[ast.AST]) -> list[Site]:
        return [Site(self.project, module, node) for module in self.modules.values() for node in module.nodes(kind)]

    def last(self, kind: str) -> Record:
        return (self.rehearsal.records(kind) or [{}])[-1]

    def calls(self, pattern: str, unless: str = "") -> list[Site]:
        return [
            Site(self.project, module, call)
            for module in self.modules.values()
            for call in calls_of(self.project, module, pattern)
            if not (unless and matches(unless, spellings(self.project, module, call.func)))
        ]

    def statement_at(self, path: str, line: int | None) -> Site | None:
        """The innermost statement that has the line."""
        module = self.modules.get(source_path(path))
        nodes = (node for node in module.parents if isinstance(node, ast.stmt)) if module and line else ()
        holding = [node for node in nodes if node.lineno <= (line or 0) <= (node.end_lineno or 0)]
        return Site(self.project, module, holding[-1]) if module and holding else None

    @cached_property
    def stack(self) -> list[Site]:
        """The user's statements that were running, innermost first."""
        errors = self.failure.errors if self.failure else ()
        sites = (self.statement_at(frame.path, frame.line) for error in errors for frame in reversed(error.frames))
        return list(filter(None, sites))

    def may_have_run(self, site: Site) -> bool:
        """Unless a statement before it, in the same function, was still running at the crash."""
        here = (item for item in self.stack if item.module is site.module and item.definition == site.definition)
        return bool(self.failure) and not any(item != site.statement and item.precedes(site) for item in here)

    def running(self, *callees: str) -> Site | None:
        """The innermost call to one of these functions or methods that was running."""
        calls = (call for site in self.stack for call in _header(site).within(ast.Call))
        return next((call for call in calls if call.callee in callees), None)

    @cached_property
    def crash(self) -> ObservedCrash | None:
        return self.rehearsal.observed.crash_of(self.failure)

    @property
    def failing_expression(self) -> Site | None:
        """Python names it from 3.11 on."""
        return self._expression_of(self.stack[0]) if self.stack else None

    def _expression_of(self, statement: Site) -> Site | None:
        frames = self.crash.frames if self.crash else ()
        spans = [frame.span for frame in frames if source_path(frame.path) == statement.module.path]
        nodes: list[Any] = [site.node for site in _header(statement).within(ast.expr)]
        placed = {(node.lineno, node.end_lineno, node.col_offset, node.end_col_offset): node for node in nodes[::-1]}
        return next((statement.at(placed[span]) for span in spans if span in placed), None)

    @cached_property
    def inspected(self) -> list[Record]:
        """What the rehearsal evaluated in the frames of this crash, innermost first."""
        crash = (self.crash.process.pid, self.crash.errors[0].type) if self.crash else None
        return [item for item in self.rehearsal.records("inspected") if (item["pid"], item["error"]) == crash]

    def seen(self, site: Site) -> Seen:
        """An expression of a running statement, as it was at the crash."""
        for record in self.inspected:
            if site.code in record["values"] and self.statement_at(record["path"], record["line"]) == site.statement:
                return Seen.of(record["values"][site.code])
        return Seen()

    def parts(self, *kinds: type[ast.AST], frames: int = 1) -> list[tuple[Site, Seen]]:
        """The expressions of the user's innermost running statements, those that were being evaluated first."""
        found: list[Site] = []
        for statement in list(dict.fromkeys(self.stack))[:frames]:
            for whole in filter(None, (self._expression_of(statement), _header(statement))):
                found += whole.within(*(kinds or [ast.expr]))
        return [(site, self.seen(site)) for site in dict.fromkeys(found)]

    def value(self, name: str) -> Value | None:
        """A variable of the user's, as it was at the crash."""
        frames = self.crash.frames if self.crash else ()
        return next((frame.values[name] for frame in frames if frame.own and name in frame.values), None)

    @cached_property
    def models(self) -> list[Site]:
        """Where models are loaded. Those that the rehearsal has loaded, if there are any."""
        found = self.calls(_MODELS, _NOT_MODELS)
        ran = [self.statement_at(item.get("path", ""), item.get("line")) for item in self.rehearsal.records("model")]
        return [site for site in found if site.statement in ran] or found

    @cached_property
    def model(self) -> Record:
        return self.last("trainer").get("model") or self.last("model")

    def model_is(self, *endings: str) -> bool:
        """By the class that was loaded, or else by the one that the code names."""
        names = (
            [self.model["type"]]
            if self.model
            else [
                name.removesuffix(".from_pretrained")
                for site in self.models
                for name in spellings(self.project, site.module, site.node.func)  # type: ignore[attr-defined]
            ]
        )
        return any(name.endswith(endings) for name in names)

    @cached_property
    def tokenizers(self) -> list[Site]:
        return [site for site in self.calls("*Tokenizer*.from_pretrained") if site.target]

    @cached_property
    def tokenizer_calls(self) -> list[Site]:
        """Where the user's tokenizer encodes text."""
        names = {site.target for site in self.tokenizers}
        callees = ((call, call.function.code.removesuffix(".encode")) for call in self.nodes(ast.Call))
        return [call for call, name in callees if name in names or re.fullmatch(_TOKENIZER, name)]

    def tokenizer_at(self, site: Site) -> str:
        """The user's name for the tokenizer there."""
        visible = [made for made in self.tokenizers if made.is_visible_at(site)]
        if chosen := [made for made in visible if made.precedes(site)][-1:] or visible[:1]:
            return chosen[0].target
        scopes = [site.module.scope(site.node), site.module.tree]
        names = [name for scope, name in site.module.bindings if scope in scopes]
        return next((name for name in names if re.fullmatch(r"\w*tokenizer|tok", name)), "")

    @cached_property
    def trainer(self) -> Site | None:
        found = self.calls(_TRAINERS)
        return next((site for site in found if site.statement in self.stack), found[-1] if found else None)

    @cached_property
    def arguments(self) -> Site | None:
        """The call that makes the trainer's arguments."""
        found = self.calls(_ARGUMENTS, "trl.ModelConfig")
        given = self.trainer.argument("args", 1) if self.trainer else None
        first = (site for site in found if site.statement in self.stack or (given and given.origin() == site))
        return next(first, found[-1] if found else None)

    @cached_property
    def columns(self) -> Mapping[str, Record]:
        """Those of the rows that were being trained on."""
        loaders = self.rehearsal.records("loader")
        found: Mapping[str, Record] = (self.last("trainer") or (loaders or [{}])[-1]).get("columns", {})
        return found

    @property
    def label(self) -> tuple[str, Record]:
        """The column that the model is trained to predict."""
        numbered = [name for name, column in self.columns.items() if name.isdecimal() and not column["depth"]]
        own = () if self.last("trainer") else ("targets", "target", *numbered[-1:])
        name = next((name for name in (*LABELS, *own) if name in self.columns), "")
        return name, self.columns.get(name, {})


def _header(site: Site) -> Site:
    """Of a compound statement, the part that is evaluated on its first line."""
    parts = (getattr(site.node, name, None) for name in ("iter", "test"))
    opened = (item.context_expr for item in getattr(site.node, "items", ()))
    return site.at(next(filter(None, (*parts, *opened)), site.node))
