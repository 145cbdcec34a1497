"""One Python file or notebook: its syntax tree, and which assignments a name can have come from."""

import ast
import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from triage.rewrite import notebooks
from triage.rewrite.documents import Document, Edit
from triage.syntax import parse, parsed

Function = ast.FunctionDef | ast.AsyncFunctionDef
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = {ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS}
_N = TypeVar("_N", bound=ast.AST)


@dataclass(frozen=True)
class Binding:
    node: ast.AST
    """An assignment's target, an import's alias, a parameter, a class or a function."""
    value: ast.expr | None = None
    position: int | None = None
    """Its place in the tuple that `value` is unpacked into."""


class Module:
    def __init__(self, document: Document) -> None:
        """Raises SyntaxError. A notebook's cell that does not parse is left out, and listed in `bad_cells`."""
        self.document, self.path = document, document.path
        self.bad_cells: list[int] = []
        self.code, self.tree = self._parse()
        self._is_ascii = self.code.isascii()
        self.parents: dict[ast.AST, ast.AST] = {}
        self._nodes: dict[type, list[Any]] = defaultdict(list)
        self.bindings: dict[tuple[ast.AST, str], list[Binding]] = defaultdict(list)
        self._blocks: dict[ast.AST, list[ast.stmt]] = {}
        self.resolved: dict[ast.AST, Any] = {}
        self.mappings: dict[ast.AST, Any] = {}
        self._walk()
        self._bind()

    def nodes(self, kind: type[_N]) -> list[_N]:
        """In no particular order."""
        return self._nodes[kind]

    def span(self, node: Any) -> tuple[int, int]:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def source(self, node: ast.AST) -> str:
        return self.code[slice(*self.span(node))]

    def replace(self, node: ast.AST, text: str, claim: object = None) -> Edit:
        return self.document.edit(*self.span(node), text, claim)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    @cached_property
    def call_lines(self) -> list[tuple[ast.Call, int, int]]:
        """Each call with the first and last line of its simple statement, or its own in a compound one's header."""
        pairs = ((call, self.statement(call)) for call in self.nodes(ast.Call))
        wholes = ((call, call if hasattr(statement, "body") else statement) for call, statement in pairs)
        return [(call, whole.lineno, whole.end_lineno or whole.lineno) for call, whole in wholes]

    def block(self, statement: ast.AST) -> list[ast.stmt]:
        if statement not in self._blocks:
            for name in ("body", "orelse", "finalbody"):
                block = getattr(self.parents[statement], name, None)
                self._blocks |= dict.fromkeys(block, block) if isinstance(block, list) else {}
        return self._blocks.get(statement, [])

    def scope(self, node: ast.AST) -> ast.AST:
        while node in self.parents:
            node, child = self.parents[node], node
            # Decorators, bases and defaults are evaluated outside what they belong to.
            if type(node) in _SCOPES and not (isinstance(node, Function | ast.ClassDef) and _is_header(child)):
                break
        return node

    def enclosing(self, node: ast.AST, kind: type[_N]) -> _N | None:
        return next((item for item in self.ancestors(node) if isinstance(item, kind)), None)

    def reaching(self, name: str, use: ast.AST) -> list[Binding]:
        """The bindings that may hold when `use` is evaluated."""
        scope = own = self.scope(use)
        while True:
            found = self.bindings.get((scope, name), [])
            if len(found) == 1 and not isinstance(scope, ast.ClassDef):
                return found
            if found and scope is own and not isinstance(scope, _COMPREHENSIONS):
                if (before := self._latest(found, use)) or not isinstance(scope, ast.ClassDef):
                    return before or found
            elif found and (scope is own or not isinstance(scope, ast.ClassDef)):
                return found
            if scope is self.tree:
                return []
            scope = self.scope(scope)

    def dominates(self, earlier: ast.AST, later: ast.AST) -> bool:
        """Whether a statement that comes first has always run by the time `later` does."""
        while isinstance(self.parents[earlier], ast.With):
            earlier = self.parents[earlier]
        parent = self.parents[earlier]
        while later in self.parents and self.parents[later] is not parent:
            later = self.parents[later]
        return later in self.parents and self.block(later) is self.block(earlier)

    @cached_property
    def uses(self) -> dict[str, list[ast.Name]]:
        """Where each name is read."""
        found = defaultdict(list)
        for name in self.nodes(ast.Name):
            if type(name.ctx) is ast.Load:
                found[name.id].append(name)
        return dict(found)

    def excludes(self, one: ast.AST, other: ast.AST) -> bool:
        """Whether two nodes lie in opposite branches of an `if`."""
        mine = {self.parents[node]: node for node in (one, *self.ancestors(one)) if node in self.parents}
        while other in self.parents and self.parents[other] not in mine:
            other = self.parents[other]
        parent = self.parents.get(other)
        return (
            isinstance(parent, ast.If)
            and parent.test not in (other, mine[parent])
            and self.block(other) is not self.block(mine[parent])
        )

    def repeats(self) -> int:
        """How many calls pass a keyword twice, which parses but does not compile."""
        keywords = ([item.arg for item in call.keywords if item.arg] for call in self.nodes(ast.Call))
        return sum(len(names) != len(set(names)) for names in keywords)

    def _latest(self, bindings: list[Binding], use: Any) -> list[Binding]:
        found: list[Binding] = []
        for binding in reversed(bindings[: bisect.bisect_right(bindings, use.lineno, key=_line)]):
            statement: Any = self.statement(binding.node)
            done: Any = binding.node if hasattr(statement, "body") else statement
            if (done.end_lineno, done.end_col_offset) <= (use.lineno, use.col_offset):
                if not isinstance(statement, ast.For) and self.dominates(statement, use):
                    return [*found, binding]
                found += [] if self.excludes(statement, use) else [binding]
        return found

    def _parse(self) -> tuple[str, ast.Module]:
        if self.document.kind != "notebook":
            return self.document.text, parse(self.document.text)
        cells = {cell.number: notebooks.as_python(cell.source) for cell in self.document.cells}
        try:
            code = "".join(f"{source}\n" for source in cells.values())
            return code, parse(code)
        except SyntaxError:
            self.bad_cells = [number for number, source in cells.items() if not parsed(source)]
        cells |= {number: notebooks.blank(cells[number]) for number in self.bad_cells}
        code = "".join(f"{source}\n" for source in cells.values())
        return code, parse(code)

    def _offset(self, line: int, column: int) -> int:
        start = self.document.line_starts[line - 1]
        return start + (column if self._is_ascii else len(self.code[start : start + column].encode()[:column].decode()))

    def _walk(self) -> None:
        parents, nodes = self.parents, self._nodes
        waiting: list[ast.AST] = [self.tree]
        for node in waiting:
            kind = type(node)
            nodes[kind].append(node)
            if kind is ast.Name or kind is ast.Constant:
                continue
            for name in node._fields:
                value = getattr(node, name, None)
                for child in value if type(value) is list else (value,):
                    if isinstance(child, ast.AST) and child._fields:
                        parents[child] = node
                        waiting.append(child)

    def _bind(self) -> None:
        shared = {(self.scope(node), name) for node in self.nodes(ast.Global) for name in node.names}
        for name in self.nodes(ast.Name):
            if type(name.ctx) is ast.Store:
                scope = self.scope(name)
                self.bindings[self.tree if (scope, name.id) in shared else scope, name.id].append(self._assigned(name))
        for attribute in self.nodes(ast.Attribute):
            is_own = type(attribute.ctx) is ast.Store and getattr(attribute.value, "id", "") == "self"
            if is_own and (owner := self.enclosing(attribute, ast.ClassDef)):
                self.bindings[owner, f"self.{attribute.attr}"].append(self._assigned(attribute))
        for alias in self.nodes(ast.alias):
            self.bindings[self.scope(alias), alias.asname or alias.name.partition(".")[0]].append(Binding(alias))
        for parameter in self.nodes(ast.arg):
            self.bindings[self.parents[self.parents[parameter]], parameter.arg].append(Binding(parameter))
        for kind in (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef):
            for definition in self._nodes[kind]:
                self.bindings[self.scope(definition), definition.name].append(Binding(definition))
        for bindings in self.bindings.values():
            bindings.sort(key=_line)

    def _assigned(self, target: ast.expr) -> Binding:
        parent = self.parents[target]
        if isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            return Binding(target, parent.value)
        if isinstance(parent, ast.Tuple) and isinstance(statement := self.parents[parent], ast.Assign):
            position, value = parent.elts.index(target), statement.value
            if isinstance(value, ast.Tuple) and len(value.elts) == len(parent.elts):
                return Binding(target, value.elts[position])
            return Binding(target, value, position)
        return Binding(target)


def _line(binding: Binding) -> int:
    return getattr(binding.node, "lineno", 0)


def _is_header(child: ast.AST) -> bool:
    return not isinstance(child, ast.stmt)
