"""A module's calls, as the rules about known mistakes ask for them."""

import ast
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from triage.check.problem import Problem, Severity
from triage.check.scan import Advice, Fault, Scan, pinned
from triage.rewrite import Rewrite
from triage.rewrite.arguments import Given, given_to
from triage.rewrite.modules import Module
from triage.rewrite.names import argument, assigned, spellings
from triage.rewrite.patterns import matches
from triage.rewrite.slots import literal


@dataclass(frozen=True)
class CallSite:
    scan: Scan
    module: Module
    node: ast.Call

    @cached_property
    def names(self) -> list[str]:
        return spellings(self.scan.project, self.module, self.node.func)

    @cached_property
    def given(self) -> Given:
        return given_to(self.scan.project, self.module, self.node)

    def value(self, *names: str, default: object = None) -> object:
        """The first of these keywords that is given, as a literal. `...` if that can't be known."""
        slot = next(filter(None, map(self.given.get, names)), None)
        if slot is None:
            return default if self.given.complete else ...
        return literal(assigned(slot.module, slot.node)) if slot.module and slot.node else slot.value

    def code(self, *names: str) -> str:
        slot = next(filter(None, map(self.given.get, names)), None)
        return slot.module.source(assigned(slot.module, slot.node)) if slot and slot.module and slot.node else ""

    def made(self, name: str, position: int | None = None) -> "CallSite | None":
        """The call whose result is passed for a parameter."""
        value = argument(self.node, name, position)
        made = assigned(self.module, value) if value else None
        return CallSite(self.scan, self.module, made) if isinstance(made, ast.Call) else None

    def report(
        self, identity: str, name: str, title: str, cause: str, advice: Advice, severity: Severity = "warning"
    ) -> list[Problem]:
        """At the keyword `name`, if the call has it."""
        slot = self.given.get(name)
        span = slot.name_span if slot and slot.module is self.module else self.module.span(self.node.func)
        return self.scan.in_code(
            self.module, self.node, Fault(identity, name, title, cause, advice, severity), span=span
        )

    def here(self, *rewrites: Rewrite) -> tuple[Rewrite, ...]:
        return pinned(rewrites, self.module.document, self.module.span(self.node)[1] - 1)


class Calls:
    def __init__(self, scan: Scan, module: Module) -> None:
        self.scan, self.module = scan, module
        self._by_word: dict[str, list[CallSite]] = defaultdict(list)
        for node in module.nodes(ast.Call):
            self._by_word[getattr(node.func, "attr", None) or getattr(node.func, "id", "")].append(
                CallSite(scan, module, node)
            )

    def named(self, *words: str) -> list[CallSite]:
        """By the last word of the callee as it is written."""
        return [call for word in words for call in self._by_word.get(word, ())]

    def to(self, pattern: str) -> list[CallSite]:
        return [call for call in self._of_classes if matches(pattern, call.names)]

    @cached_property
    def _of_classes(self) -> list[CallSite]:
        words = (word for word in self._by_word if word[:1].isupper() or word == "from_pretrained")
        return self.named(*words)
