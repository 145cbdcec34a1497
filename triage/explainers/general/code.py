"""The reporter's code as syntax: a traceback's statement, a whole file, or a notebook's cells. It is never run."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from triage.report import Frame
from triage.syntax import parsed

_N = TypeVar("_N", bound=ast.AST)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LONGEST_LINE = 1000
_MOST_CELLS = 200
Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Code:
    def __init__(self, texts: list[str], whole: bool = False, marked: str = "") -> None:
        self.whole = whole
        """Whether this is all of a file, so that what it lacks is really absent."""
        self.marked = marked
        """The expression that Python underlined."""
        self.parts = [(text, tree) for text in texts if (tree := parse(text))]
        self._texts = {id(node): text for text, tree in self.parts for node in ast.walk(tree)}

    @classmethod
    def of_file(cls, text: str) -> "Code":
        return cls([text], whole=bool(text))

    @classmethod
    def of_report(cls, text: str) -> "Code":
        cells = [block.partition("\n```")[0] for block in text.split("```python\n")[1 : _MOST_CELLS + 1]]
        if not cells:
            fenced = (block.partition("\n") for block in text.split("```", 2 * _MOST_CELLS)[1::2])
            cells = [code for language, _, code in fenced if language.strip() in ("", "py", "python3")]
        return cls([re.sub(r"(?m)^([ \t]*+)[!%].*", r"\1pass", cell) for cell in cells])

    @classmethod
    def of_frame(cls, frame: Frame, source: "Code") -> "Code":
        """A traceback may show only the first line of a statement. The rest comes from the source, or is left out."""
        code = frame.code[:_LONGEST_LINE]
        marked = code[slice(*frame.columns)] if frame.columns else ""
        if code and not parse(code):
            simple = (node for node in source.all(ast.stmt) if not hasattr(node, "body"))
            around = (node for node in simple if node.lineno <= (frame.line or 0) <= (node.end_lineno or 0))
            code = next((text for node in around if code in (text := source.text(node))), code)
        return cls([next((text for text in _completions(code) if parse(text)), "")], marked=marked)

    def all(self, kind: type[_N]) -> Iterator[_N]:
        return (node for _, tree in self.parts for node in ast.walk(tree) if isinstance(node, kind))

    def text(self, node: ast.AST) -> str:
        return ast.get_source_segment(self._texts[id(node)], node) or ""

    def one(self, kind: type[_N], test: Callable[[_N], object] = bool) -> _N | None:
        """The node that Python underlined, or else the only one that passes the test."""
        found = {self.text(node): node for node in self.all(kind) if test(node)}
        return found.get(self.marked) or (next(iter(found.values())) if len(found) == 1 else None)

    def only(self, nodes: Iterable[ast.AST]) -> str:
        """The text that all of these have, as `row` has in `row["a"] + row["b"]`."""
        texts = {self.text(node) for node in nodes}
        return texts.pop() if len(texts) == 1 else ""

    def loops(self) -> list[ast.For | ast.comprehension]:
        return [*self.all(ast.For), *self.all(ast.comprehension)]

    def receiver(self, attribute: str) -> str:
        """What stands before `.attribute`."""
        stored = {target for node in self.all(ast.Assign) for target in node.targets}
        node = self.one(ast.Attribute, lambda node: node.attr == attribute and node not in stored)
        return self.text(node.value) if node else ""

    def call(self, *names: str) -> ast.Call | None:
        return self.one(ast.Call, lambda node: last_name(node.func) in names)

    def definition(self, name: str, owner: str = "") -> Definition | None:
        """The only function of that name, in that class if one is given."""
        holders = (node.body for node in self.all(ast.ClassDef) if node.name == owner)
        nodes = (node for body in holders for node in body) if owner else self.all(ast.stmt)
        found = [node for node in nodes if isinstance(node, Definition) and node.name == name]
        return found[0] if len(found) == 1 else None

    def assigned(self, target: str) -> list[ast.expr]:
        """Every value that `target = value` gives it."""
        assignments = (node for node in self.all(ast.Assign) if last_name(node.targets[0]) == target.split(".")[-1])
        return [node.value for node in assignments if self.text(node.targets[0]) == target]

    def bound(self) -> set[str]:
        """Every name that is assigned, defined, imported or taken as a parameter."""
        return {
            *(node.id for node in self.all(ast.Name) if isinstance(node.ctx, ast.Store)),
            *(node.name for node in self.all(ast.stmt) if isinstance(node, Definition | ast.ClassDef)),
            *((node.asname or node.name).partition(".")[0] for node in self.all(ast.alias)),
            *(node.arg for node in self.all(ast.arg)),
        }


def last_name(node: ast.AST) -> str:
    """`c` for both `c` and `a.b.c`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def literal(node: ast.AST) -> object:
    """A constant's value, a negative number's too. None for anything else."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -value if isinstance(value := literal(node.operand), int) else None
    return node.value if isinstance(node, ast.Constant) else None


def parse(text: str) -> ast.Module | None:
    # An unknown escape, as in a Windows path, may not parse. This keeps every position.
    text = re.sub(r"(?s)\\(.)", lambda found: found[0] if found[1] in "\n\\'\"nt" else f"/{found[1]}", text)
    return parsed(text) if text else None


def _completions(code: str) -> Iterator[str]:
    """Ways to make a statement of one line from a longer one."""
    code = code.removeprefix("el") if code.startswith("elif ") else code.lstrip(")] ").removeprefix("= ")
    opened: list[str] = []
    for character in code:
        if character in _CLOSERS:
            opened.append(_CLOSERS[character])
        elif opened and character == opened[-1]:
            opened.pop()
    closed = f"{code.rstrip(chr(92))}\n{''.join(reversed(opened))}"
    yield from (code, f"{code}\n pass", closed, f"{closed}: pass", f"_({closed})", f"{{{closed}}}", f"_({code}")
