"""A named value, wherever it is written: as a keyword, a key of a dict or a config file, or a flag."""

import ast
import json
import re
import shlex
from dataclasses import dataclass
from typing import Literal

from triage.rewrite.documents import Document, Edit
from triage.rewrite.modules import Module
from triage.rewrite.trees import Node

Syntax = Literal["keyword", "dict", "item", "flow", "block", "flag"]
_AFTER = re.compile(r"(?:\s|#[^\n]*)*+,")


@dataclass(frozen=True)
class Slot:
    document: Document
    syntax: Syntax
    """`item` is `options["name"] = value`. `flow` and `block` are the two ways to write a mapping in a config."""
    name: str
    name_span: tuple[int, int]
    value_span: tuple[int, int]
    start: int
    value: object = ...
    """`...` unless it is a literal."""
    module: Module | None = None
    node: ast.expr | None = None

    @property
    def code(self) -> str | None:
        """The value as Python."""
        if self.node:
            return self.document.text[slice(*self.value_span)]
        return None if self.value is ... else as_code(self.value)

    def renamed(self, name: str) -> Edit:
        return self.document.edit(*self.name_span, name)

    def set_to(self, code: str) -> list[Edit] | None:
        """None if this file's syntax cannot say it."""
        start, end = self.value_span
        if code == self.code:
            return []
        if self.node:
            return [self.document.edit(start, end, code)]
        if (value := literal(code)) is ...:
            return None
        text = as_word(value) if self.syntax == "flag" else self.document.written(value)
        return [self.document.edit(start, end, f" {text}" if start == end else text)]

    def removed(self) -> Edit:
        document, text, end = self.document, self.document.text, self.value_span[1]
        if self.syntax == "item" and self.module and self.node:
            return without_statement(self.module, self.module.statement(self.node))
        if self.syntax == "block":
            if document.starts_line(self.start):
                return document.without_lines(self.start, end)
            return document.edit(self.start, len(text) - len(text[end:].lstrip()), "")
        if self.syntax == "flag":
            before = re.search(r"(?:[ \t]|\\\r?\n)*\Z", text[max(self.start - 200, 0) : self.start])
            return document.edit(self.start - len(before[0] if before else ""), end, "")
        return without_item(document, self.start, end)


def without_item(document: Document, start: int, end: int, claim: object = None) -> Edit:
    """Remove one item of a list with commas."""
    text = document.text
    comma = _AFTER.match(text, end)
    stop = comma.end() if comma else end
    rest = text[stop : document.line_at(stop)[1]].strip()
    is_alone = document.starts_line(start) and (not rest or rest.startswith("#"))
    if is_alone and (comma or document.kind != "json"):
        return document.without_lines(start, stop, claim)
    if comma and rest and not rest.startswith(("#", ")", "}")):
        return document.edit(
            start, stop + len(text[stop : stop + 80]) - len(text[stop : stop + 80].lstrip()), "", claim
        )
    before = len(text[:start].rstrip())
    if text[before - 1] != "," or "#" in text[document.line_at(before - 1)[0] : before]:
        return document.edit(start, stop, "", claim)
    return document.edit(before if comma else before - 1, stop, "", claim)


def without_statement(module: Module, statement: ast.stmt) -> Edit:
    start, end = module.span(statement)
    document, block = module.document, module.block(statement)
    rest = module.code[end : document.line_at(end)[1]].strip()
    is_alone = document.starts_line(start) and not rest.startswith(";")
    if not is_alone or (len(block) == 1 and block is not module.tree.body):
        return document.edit(start, end, "pass")
    return document.without_lines(start, end, None if block is module.tree.body else module.span(block[0]))


def keyword_slot(module: Module, keyword: ast.keyword) -> Slot:
    start, end = module.span(keyword)
    name = keyword.arg or ""
    rest = module.code[start + len(name) : end]
    value_span = (end - len(rest.lstrip().removeprefix("=").lstrip()), end)
    node = keyword.value
    return Slot(
        module.document, "keyword", name, (start, start + len(name)), value_span, start, literal(node), module, node
    )


def key_slot(module: Module, syntax: Syntax, key: ast.Constant, value: ast.expr) -> Slot | None:
    (start, end), name = module.span(key), str(key.value)
    first, last = module.span(value)
    # Brackets around a value are not part of its node.
    if module.code[start + 1 : end - 1] != name or "(" in module.code[end:first]:
        return None
    return Slot(
        module.document, syntax, name, (start + 1, end - 1), (first, last), start, literal(value), module, value
    )


def config_slots(document: Document, mapping: Node) -> list[Slot]:
    found = []
    for key, value in mapping.pairs:
        if isinstance(key.value, str) and key.value != "<<":
            quotes = document.text[key.start] in "'\""
            span = (value.start, value.end)
            if value.start < key.end or value.start == value.end:  # An alias, or no value.
                rest = re.compile(r"[ \t]*:[ \t]*?(?: (\*[\w-]+))?").match(document.text, key.end)
                span = (rest.span(1) if rest[1] else (rest.end(), rest.end())) if rest else (key.end, key.end)
            syntax: Syntax = "flow" if mapping.flow else "block"
            found.append(
                Slot(document, syntax, key.value, (key.start + quotes, key.end - quotes), span, key.start, value.value)
            )
    return found


def literal(code: str | ast.expr) -> object:
    """`...` if it is not one."""
    try:
        return ast.literal_eval(code)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ...


def as_code(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def as_word(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(as_word, value))
    return shlex.quote(json.dumps(value) if isinstance(value, dict) else str(value))
