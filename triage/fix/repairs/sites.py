"""A place in the user's code, and the edits that can be made there. An edit that can't be made is an empty list."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from triage.rewrite import statements
from triage.rewrite.arguments import given_to
from triage.rewrite.documents import Edit
from triage.rewrite.modules import Module
from triage.rewrite.names import argument, assigned
from triage.rewrite.places import calls_of
from triage.rewrite.project import Project
from triage.rewrite.slots import Slot, without_statement
from triage.rewrite.templates import bracketed, target_of


@dataclass(frozen=True)
class Site:
    project: Project
    module: Module
    node: ast.AST

    @property
    def code(self) -> str:
        return self.module.source(self.node)

    @property
    def statement(self) -> "Site":
        return self.at(self.module.statement(self.node))

    @property
    def target(self) -> str:
        """What a call's result is assigned to."""
        target = target_of(self.module, self.node) if isinstance(self.node, ast.Call) else None
        return self.module.source(target) if target else ""

    @property
    def callee(self) -> str:
        function = getattr(self.node, "func", None)
        return getattr(function, "attr", getattr(function, "id", ""))

    @property
    def function(self) -> "Site":
        """What a call calls."""
        assert isinstance(self.node, ast.Call)
        return self.at(self.node.func)

    @property
    def receiver(self) -> "Site":
        """The object whose method a call calls."""
        return self.at(getattr(self.function.node, "value", self.function.node))

    @property
    def keywords(self) -> list["Site"]:
        """A call's, as they are written in it."""
        return [self.at(node) for node in getattr(self.node, "keywords", ())]

    @property
    def operand(self) -> str:
        """The code, in brackets if something can't be attached to it as it is."""
        return bracketed(self.code)

    @property
    def parent(self) -> "Site":
        return self.at(self.module.parents[self.node])

    @property
    def constant(self) -> object:
        """None unless it is one."""
        return self.node.value if isinstance(self.node, ast.Constant) else None

    @property
    def name(self) -> str:
        """Of a variable, an attribute, a keyword or a definition, or a subscript's key."""
        key = self.node.slice if isinstance(self.node, ast.Subscript) else None
        names = (getattr(self.node, field, None) for field in ("id", "attr", "arg", "name"))
        return next((name for name in (*names, getattr(key, "value", None)) if isinstance(name, str)), "")

    @property
    def is_read(self) -> bool:
        return isinstance(getattr(self.node, "ctx", None), ast.Load)

    @property
    def positionals(self) -> list["Site"]:
        return [self.at(node) for node in self.node.args] if isinstance(self.node, ast.Call) else []

    @property
    def definition(self) -> "Site | None":
        """The function that it is in."""
        function = self.module.enclosing(self.node, ast.FunctionDef)
        return self.at(function) if function else None

    def part(self, field: str) -> "Site":
        return self.at(getattr(self.node, field))

    def followed_by(self, code: str) -> list[Edit]:
        """With an attribute, a call or a subscript attached."""
        return self.replaced(self.operand + code)

    def at(self, node: ast.AST) -> "Site":
        return Site(self.project, self.module, node)

    def within(self, *kinds: type[ast.AST]) -> Iterator["Site"]:
        return (self.at(node) for node in ast.walk(self.node) if isinstance(node, kinds))

    def origin(self) -> "Site":
        """The expression that a variable was given."""
        return self.at(assigned(self.module, self.node)) if isinstance(self.node, ast.expr) else self

    def precedes(self, other: "Site") -> bool:
        return self.module is other.module and self.module.span(self.node) < self.module.span(other.node)

    def is_visible_at(self, other: "Site") -> bool:
        """Whether the variable that this call is assigned to can be used there."""
        if self.module.path != other.module.path or not self.target:
            return False
        if self.target.startswith("self."):
            return self.module.enclosing(self.node, ast.ClassDef) is other.module.enclosing(other.node, ast.ClassDef)
        return self.module.scope(self.node) in other.module.ancestors(other.node)

    def calls(self, pattern: str) -> list["Site"]:
        """In the same file."""
        return [self.at(call) for call in calls_of(self.project, self.module, pattern)]

    def slot(self, name: str) -> Slot | None:
        """A call's keyword, wherever it is written: in the call, a dict or a config file."""
        return given_to(self.project, self.module, self.node).get(name) if isinstance(self.node, ast.Call) else None

    def argument(self, name: str, position: int | None = None) -> "Site | None":
        node = argument(self.node, name, position) if isinstance(self.node, ast.Call) else None
        slot = None if node else self.slot(name)
        if slot and slot.node and slot.module:
            return Site(self.project, slot.module, slot.node)
        return self.at(node) if node else None

    def literal(self, value: object) -> str:
        """As code, with the quotes that the file mostly has."""
        text, code = repr(value), self.module.code
        is_plain = '"' not in text and "\\" not in text
        return text.replace("'", '"') if is_plain and code.count('"') >= code.count("'") else text

    def name_for(self, dotted: str) -> tuple[str, list[Edit]]:
        """How to write a library's name here, and the import that it needs."""
        return statements.spelled(self.project, self.module, dotted, self.node)

    def importing(self, line: str) -> list[Edit]:
        return statements.imports(self.module, line, self.node)

    def replaced(self, code: str) -> list[Edit]:
        return [self.module.replace(self.node, code)] if code != self.code else []

    def deleted(self) -> list[Edit]:
        return [without_statement(self.module, self.module.statement(self.node))]

    def before(self, code: str) -> list[Edit]:
        return list(filter(None, [statements.before(self.module, self.module.statement(self.node), code)]))

    def after(self, code: str) -> list[Edit]:
        statement = self.module.statement(self.node)
        edit = None if isinstance(statement, ast.Return) else statements.after(self.module, statement, code)
        return [edit] if edit else []

    def with_keyword(self, name: str, code: str, position: int | None = None) -> list[Edit]:
        """Set where it is written, or added to the call."""
        assert isinstance(self.node, ast.Call)
        if slot := self.slot(name):
            return slot.set_to(code) or []
        if given := self.argument(name, position):
            return given.replaced(code)
        return [statements.with_argument(self.module, self.node, f"{name}={code}")]
