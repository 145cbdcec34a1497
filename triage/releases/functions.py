"""Find a function, or the statement on a line with the conditions that lead to it, in a file's text."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from triage.errors import TriageError
from triage.releases.lines import SCOPES, children, own_lines
from triage.syntax import parse

MODULE = "<module>"
TRY = "try"
_WORDING_LENGTH = 40


@dataclass(frozen=True)
class Statement:
    line: int
    last_line: int
    """Of a compound statement, only the header counts."""
    code: str
    """On one line. A `raise` or `assert` is given without its message, so a rewording is no change."""
    conditions: tuple[str, ...]
    """The `if` tests, `try` blocks and `except` clauses around it in its function, outermost first."""
    raises: bool
    wording: str = ""
    """How its message begins, if it raises one. It finds the same check again after an edit."""


@dataclass(frozen=True)
class Function:
    name: str
    """With its classes, as `Trainer.train`, or `<module>`."""
    line: int
    """Its first, counting decorators."""
    text: str
    node: ast.AST = field(compare=False, repr=False)

    @property
    def statements(self) -> list[Statement]:
        """Its own, without those of the functions and classes inside it."""
        return list(_statements(self.node, ()))

    def statement_at(self, line: int) -> Statement | None:
        return next((item for item in reversed(self.statements) if item.line <= line <= item.last_line), None)


def function_in(text: str, where: str | int) -> Function | None:
    """A bare name such as `train` finds a method too, if it is the only one. Of overloads, the last is taken."""
    found = functions_in(text)
    if isinstance(where, int):
        return next((item for item in reversed(found) if item.line <= where <= _end(item)), None)
    named = [item for item in found if item.name == where] or [
        item for item in found if item.name.endswith(f".{where}")
    ]
    return named[-1] if len({item.name for item in named}) == 1 else None


def functions_in(text: str) -> list[Function]:
    """The module, then each function and class, an outer one before those inside it."""
    try:
        tree = parse(text)
    except SyntaxError:
        raise TriageError("This Python cannot parse the file; it may be written for a newer one.") from None
    return [Function(MODULE, 1, text, tree), *_scopes(tree, "", text.split("\n"))]


def _end(function: Function) -> int:
    return function.line + function.text.count("\n")


def _scopes(parent: ast.AST, prefix: str, lines: list[str]) -> Iterator[Function]:
    for node in children(parent):
        if isinstance(node, SCOPES):
            first = own_lines(node)[0]
            yield Function(prefix + node.name, first, "\n".join(lines[first - 1 : node.end_lineno]), node)
            yield from _scopes(node, f"{prefix}{node.name}.", lines)
        elif not isinstance(node, ast.Expr | ast.Assign):
            yield from _scopes(node, prefix, lines)


def _statements(parent: ast.AST, conditions: tuple[str, ...]) -> Iterator[Statement]:
    for node in children(parent):
        first, last = own_lines(node)
        if first <= last:
            raises = isinstance(node, ast.Raise | ast.Assert)
            yield Statement(first, last, _code(node), conditions, raises, _wording(node) if raises else "")
        if isinstance(node, ast.If):
            test = ast.unparse(node.test)
            yield from _statements(ast.Module(node.body, []), (*conditions, f"if {test}"))
            yield from _statements(ast.Module(node.orelse, []), (*conditions, f"unless {test}"))
        elif isinstance(node, ast.Try) and node.handlers:
            yield from _statements(ast.Module(node.body, []), (*conditions, TRY))
            yield from _statements(ast.Try([], node.handlers, node.orelse, node.finalbody), conditions)
        elif isinstance(node, ast.ExceptHandler):
            yield from _statements(node, (*conditions, _code(node)))
        elif not isinstance(node, SCOPES):
            yield from _statements(node, conditions)


def _wording(node: ast.AST) -> str:
    texts = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str))
    return max(texts, key=len, default="")[:_WORDING_LENGTH]


def _code(node: ast.AST) -> str:
    match node:
        case ast.Raise(exc=ast.Call(func=kind)):
            return f"raise {ast.unparse(kind)}(...)"
        case ast.Assert(test=test):
            return f"assert {ast.unparse(test)}"
        case ast.If(test=test) | ast.While(test=test):
            return f"{type(node).__name__.lower()} {ast.unparse(test)}"
        case ast.For(target=target, iter=items):
            return f"for {ast.unparse(target)} in {ast.unparse(items)}"
        case ast.With(items=items):
            return f"with {', '.join(map(ast.unparse, items))}"
        case ast.ExceptHandler(type=kind):
            return f"except {ast.unparse(kind)}" if kind else "except"
    return ast.unparse(node).partition("\n")[0]
