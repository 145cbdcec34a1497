"""The `Setting` and `Pin` operations."""

import ast
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from triage.packages import normalise
from triage.rewrite import statements
from triage.rewrite.arguments import Given
from triage.rewrite.documents import Document, Edit
from triage.rewrite.keywords import changed
from triage.rewrite.operations import Keyword, Pin, Setting
from triage.rewrite.places import covers, modules_for, paths_for
from triage.rewrite.project import Project
from triage.rewrite.shell import Command, commands_of
from triage.rewrite.slots import Slot, as_code, as_word, config_slots, literal
from triage.rewrite.trees import Node

_CASE_PATTERN = re.compile(r"[ \t]*+[^\s();|#]++(?: *\| *[^\s();|]++)*+\)[ \t]*+(?=[^\s;])")


def edits(project: Project, rewrite: Setting) -> Iterator[Edit]:
    if rewrite.kind == "key":
        for document in filter(None, map(project.config, paths_for(project, rewrite, "yaml", "json"))):
            yield from _keys(document, rewrite)
        return
    for document in filter(None, map(project.document, paths_for(project, rewrite, "shell", "notebook"))):
        commands = commands_of(document) if document.kind in ("shell", "notebook") else []
        if rewrite.kind == "flag":
            yield from (edit for command in commands for edit in _flags(command, rewrite))
        elif document.kind == "shell":
            yield from _exported(document, commands, rewrite)
    if rewrite.kind == "variable" and rewrite.value:
        yield from _environ(project, rewrite)


def _changed(slots: list[Slot], name: str, rewrite: Setting) -> Iterator[Edit]:
    change = Keyword(call="", name=name, value=rewrite.value, rename=rewrite.rename, remove=rewrite.remove)
    for slot in slots:
        if slot.name == name and covers(rewrite, slot.document, slot.start, slot.value_span[1]):
            yield from changed(slot, Given(slots), change, {})


def _is_added(rewrite: Setting, slots: list[Slot], name: str) -> bool:
    return bool(rewrite.beside and rewrite.value) and not rewrite.rename and not Given(slots).get(name)


def _flags(command: Command, rewrite: Setting) -> Iterator[Edit]:
    slots, name = command.flags(), rewrite.name.lstrip("-").replace("-", "_")
    yield from _changed(slots, name, rewrite)
    word = next((word for word in command.words if fnmatchcase(word.text, rewrite.beside)), None)
    if word and _is_added(rewrite, slots, name):
        yield command.document.edit(word.end, word.end, f" --{rewrite.name} {as_word(literal(rewrite.value))}")


def _keys(document: Document, rewrite: Setting) -> Iterator[Edit]:
    *outer, name = rewrite.name.split(".")
    for root in document.tree.mappings():
        mapping: Node | None = root
        for key in outer:
            mapping = mapping and mapping.get(key)
        slots = config_slots(document, mapping) if mapping else []
        yield from _changed(slots, name, rewrite)
        beside = next((slot for slot in slots if fnmatchcase(slot.name, rewrite.beside)), None)
        if beside and _is_added(rewrite, slots, name):
            column = beside.start - document.line_at(beside.start)[0]
            gap = f"\n{document.indent_at(beside.start).ljust(column)}"
            gap = gap if beside.syntax == "block" else f",{gap if document.starts_line(beside.start) else ' '}"
            text = f"{document.written(name)}: {document.written(literal(rewrite.value))}{gap}"
            yield document.edit(beside.start, beside.start, text)


def _exported(document: Document, commands: list[Command], rewrite: Setting) -> Iterator[Edit]:
    commands = [item for item in commands if covers(rewrite, document, item.words[0].start, item.words[-1].end)]
    words = [word for command in commands for word in command.words if word.text.startswith(f"{rewrite.name}=")]
    value = as_word(literal(rewrite.value)) if rewrite.value else rewrite.word
    for word in words:
        old = document.text[word.start + len(rewrite.name) + 1 : word.end]
        line = document.text[slice(*document.line_at(word.start))].strip().removeprefix("export ")
        if not rewrite.remove:
            yield document.edit(word.start, word.end, f"{rewrite.rename or rewrite.name}={value or old}")
        elif line == document.text[word.start : word.end]:
            yield document.without_lines(word.start, word.end)
        else:
            yield document.edit(word.start, word.end + (document.text[word.end : word.end + 1] == " "), "")
    runs = (
        item
        for item in commands
        if any(fnmatchcase(word.text, rewrite.beside or ("*" if rewrite.line else "*.py")) for word in item.words)
    )
    if value and not words and not rewrite.rename and (first := next(runs, None)):
        yield _before(document, first.words[0].start, f"export {rewrite.name}={value}")


def _before(document: Document, command: int, statement: str) -> Edit:
    """Above the chain or pipeline that a command is part of, or after its pattern in a `case`."""
    start = document.line_at(command)[0]
    if pattern := _CASE_PATTERN.match(document.text, start):
        return document.edit(pattern.end(), pattern.end(), f"{statement}; ")
    while start:
        above = document.line_at(start - 1)[0]
        if "#" in (line := document.text[above:start].rstrip()) or not line.endswith(("\\", "&&", "|")):
            break
        start = above
    return document.edit(start, start, f"{document.indent_at(start)}{statement}\n")


def _environ(project: Project, rewrite: Setting) -> Iterator[Edit]:
    """Libraries read variables as they are imported, so it is set before the first import."""
    value = as_code(str(literal(rewrite.value)))
    for module in modules_for(project, rewrite):
        assignments = [node for node in module.nodes(ast.Assign) if isinstance(node.targets[0], ast.Subscript)]
        own = [node for node in assignments if literal(getattr(node.targets[0], "slice", node.value)) == rewrite.name]
        yield from (module.replace(node.value, value) for node in own if literal(node.value) != literal(value))
        imports = [node for node in module.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        imports = [node for node in imports if getattr(node, "module", "") != "__future__"]
        is_script = bool(rewrite.path) or not (project.importers(module.path) or project.paths("shell"))
        if imports and is_script and not own and not module.path.endswith("__init__.py"):
            line = f"os.environ[{as_code(rewrite.name)}] = {value}"
            has_os = ast.unparse(imports[0]) == "import os"
            edit = statements.after(module, imports[0], line) if has_os else None
            yield from filter(None, [edit or statements.before(module, imports[0], f"import os\n{line}")])


def pinned(project: Project, rewrite: Pin) -> Iterator[Edit]:
    name = normalise(re.split(r"[^\w.-]", rewrite.requirement)[0])
    documents = list(filter(None, map(project.document, paths_for(project, rewrite, "requirements"))))
    is_listed = False
    for document in documents:
        for line in re.finditer(
            r"^([\w.-]+)(\[[^\]\n]*\])?(?:[ \t]*,?[ \t]*[<>=!~]=*[ \t]*[\w.*+!]+)*", document.text, re.M
        ):
            if normalise(line[1]) == name:
                is_listed = True
                yield document.edit(*line.span(), line[1] + (line[2] or "") + rewrite.requirement[len(name) :])
    if documents and not is_listed:
        document = min(documents, key=lambda item: len(item.path))
        end, gap = len(document.text), "" if document.text.endswith("\n") or not document.text else "\n"
        yield document.edit(end, end, f"{gap}{rewrite.requirement}\n")
