"""Which function owns each line of a source file, and whether the line can appear in a traceback.

A line is one character, its mark. A space cannot appear. Any other mark is a hash of how the line begins, so that the
code which a traceback quotes can be compared with a release without shipping that release's source.
"""

import ast
import itertools
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

_HASHES = 94
_SILENT = " "
_FIRST_MARK = 33
# Added to the mark of a line that only continues a statement, such as a plain argument. Python 3.7 blames those.
_CONTINUES = 128
_HASHED_CHARACTERS = 20
_NOT_ALPHANUMERIC = re.compile(r"[^A-Za-z0-9]+")
_CAN_RAISE = re.compile(r"[(\[]|\w\.\w|^\s*[.{]|\s(?:[-+*/%@<>|&]|[<>=!]=|//|\*\*|in|if|and|or|not)\s")
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class SourceLine:
    owner: str
    continues: bool
    code_hash: int


def code_hash(code: str) -> int:
    """Only the first letters and digits count: Markdown eats punctuation, and terminals cut long lines."""
    start = _NOT_ALPHANUMERIC.sub("", code)[:_HASHED_CHARACTERS]
    return zlib.crc32(start.encode()) % _HASHES


def line_at(layout: str, number: int) -> SourceLine | None:
    """A line of the file that `layout_of` described, or None if no traceback can name it."""
    marks, owners = layout.split("\t")
    if not 1 <= number <= len(marks) or marks[number - 1] == _SILENT:
        return None
    continues, hashed = divmod(ord(marks[number - 1]) - _FIRST_MARK, _CONTINUES)
    for run in owners.split(" "):
        owner, _, length = run.partition(":")
        number -= int(length)
        if number <= 0:
            break
    return SourceLine(owner, bool(continues), hashed)


def layout_of(tree: ast.Module, source: list[str]) -> str:
    """The marks, a tab, then runs of `owner:length`. Lengths rather than positions, so that releases compress well."""
    marks = [_SILENT] * len(source)
    owners = ["<module>"] * len(source)

    def visit(parent: ast.AST) -> None:
        for node in children(parent):
            first, last = own_lines(node)
            for index in range(first - 1, last):
                if marks[index] == _SILENT:
                    marks[index] = _mark(source[index], starts=index == first - 1)
            if isinstance(node, SCOPES):
                start, end = _first_line(node.body[0]) - 1, node.end_lineno or 0
                owners[start:end] = [node.name] * (end - start)
            if hasattr(node, "body") or isinstance(node, ast.Match):
                visit(node)

    visit(tree)
    runs = (f"{owner}:{len(list(run))}" for owner, run in itertools.groupby(owners))
    return "".join(marks) + "\t" + " ".join(runs)


def children(node: ast.AST) -> Iterator[ast.AST]:
    """The statements and clauses directly inside a node. Expressions are skipped: walking them is ten times slower."""
    for block in _BLOCKS:
        yield from getattr(node, block, ())


def _first_line(node: ast.AST) -> int:
    if isinstance(node, ast.match_case):
        return node.pattern.lineno
    decorators = getattr(node, "decorator_list", None)
    return int(getattr(decorators[0] if decorators else node, "lineno", 1))


def own_lines(node: ast.AST) -> tuple[int, int]:
    """All of a simple statement, the header of a compound one, and nothing of a docstring."""
    first = _first_line(node)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return first, first - 1
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
        return first, first
    inner = next(children(node), None)
    return first, max(first, _first_line(inner) - 1) if inner else int(getattr(node, "end_lineno", first))


def _mark(text: str, starts: bool) -> str:
    if text.lstrip()[:1] in ("", "#"):
        return _SILENT
    can_raise = starts or _CAN_RAISE.search(text)
    return chr(_FIRST_MARK + code_hash(text) + (0 if can_raise else _CONTINUES))


def marks_of(layout: str, owner: str) -> str:
    """The marks of the lines that functions of this name own, without those that cannot appear."""
    marks, owners = layout.split("\t")
    found, start = [], 0
    for name, _, length in (run.partition(":") for run in owners.split(" ")):
        found.append(marks[start : start + int(length)] if name == owner else "")
        start += int(length)
    return "".join(found).replace(_SILENT, "")
