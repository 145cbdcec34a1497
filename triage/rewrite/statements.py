"""Adding statements, arguments and imports to Python, in the layout of the code around them."""

import ast
import sys

from triage.rewrite.documents import FIRST_ITEM, Edit
from triage.rewrite.modules import Module
from triage.rewrite.names import resolve
from triage.rewrite.project import Project
from triage.rewrite.slots import without_item, without_statement


def before(module: Module, statement: ast.stmt, code: str) -> Edit | None:
    """None where the statement shares its line, as in `if x: y`."""
    first = min([statement, *getattr(statement, "decorator_list", ())], key=lambda node: node.lineno)
    start = module.document.line_starts[first.lineno - 1]
    is_elif = module.code.startswith("elif ", module.span(statement)[0])
    if is_elif or not module.document.starts_line(module.span(statement)[0]):
        return None
    return module.document.edit(start, start, _indented(module, statement, code) + "\n")


def after(module: Module, statement: ast.stmt, code: str) -> Edit | None:
    start, end = module.span(statement)
    if not module.document.starts_line(start):
        return None
    end += len(module.code[end : module.document.line_at(end)[1]].rstrip("\r\n"))
    return module.document.edit(end, end, "\n" + _indented(module, statement, code))


def _indented(module: Module, statement: ast.stmt, code: str) -> str:
    indent = module.document.indent_at(module.span(statement)[0])
    return "\n".join(indent + line if line else "" for line in code.strip("\n").split("\n"))


def with_argument(module: Module, call: ast.Call, text: str) -> Edit:
    """A keyword goes last, on a line of its own if the last argument has one."""
    document, close = module.document, module.span(call)[1] - 1
    if not (items := [*call.args, *call.keywords]):
        return document.edit(close, close, text, (FIRST_ITEM, close))
    start, end = max(map(module.span, items))
    if end > close:  # `f(x for x in y)`
        return document.edit(start, end, f"({module.code[start:end]}, {text})")
    tail = "".join(line.partition("#")[0].ljust(len(line)) for line in module.code[end:close].splitlines(True))
    end += len(tail.rstrip().removesuffix(",").rstrip()) if ")" in tail else 0
    if not document.starts_line(start):
        return document.edit(end, end, f", {text}")
    indent = document.indent_at(start)
    if "," in tail and document.starts_line(close):
        line = document.line_at(close)[0]
        return document.edit(line, line, f"{indent}{text},\n")
    # Before the last keyword, so that the comment after it stays with it.
    if call.keywords and module.span(call.keywords[-1])[0] == start and "#" in module.code[end:close]:
        line = document.line_at(start)[0]
        return document.edit(line, line, f"{indent}{text},\n")
    return document.edit(end, end, f",\n{indent}{text}")


def spelled(project: Project, module: Module, name: str, use: ast.AST) -> tuple[str, list[Edit]]:
    """How to write a library's name at `use`, and the import that this needs."""
    source, _, last = name.rpartition(".")
    for alias in sorted(module.nodes(ast.alias), key=lambda alias: isinstance(module.parents[alias], ast.Import)):
        bound, ref = alias.asname or alias.name.partition(".")[0], resolve(project, module, alias)
        is_visible = ref and not ref.module and ref.name in (name, source) and alias.name != "*"
        if ref and is_visible and _holds(module, bound, alias, use):
            return bound + name.removeprefix(ref.name), []
    if module.reaching(last, use):
        return name, imports(module, f"import {source}", use)
    return last, imports(module, f"from {source} import {last}", use)


def _holds(module: Module, name: str, alias: ast.alias, use: ast.AST) -> bool:
    is_in_time = alias.lineno <= getattr(use, "lineno", 0) or module.scope(use) is not module.scope(alias)
    return is_in_time and alias in (binding.node for binding in module.reaching(name, use))


def imports(module: Module, line: str, use: ast.AST) -> list[Edit]:
    """An import statement, unless the file has it by the time of `use`. It joins one from the same module."""
    wanted = ast.parse(line).body[0]
    assert isinstance(wanted, ast.Import | ast.ImportFrom)
    source, alias = getattr(wanted, "module", None), wanted.names[0]
    for known in module.nodes(ast.alias):
        is_same = (known.name, known.asname) == (alias.name, alias.asname)
        is_same &= getattr(module.parents[known], "module", None) == source
        if is_same and _holds(module, known.asname or known.name.partition(".")[0], known, use):
            return []
    top = next(node for node in (use, *module.ancestors(use)) if module.parents[node] is module.tree)
    earlier = module.tree.body[: module.tree.body.index(top)]  # type: ignore[arg-type]
    present = [node for node in earlier if isinstance(node, ast.Import | ast.ImportFrom)]
    for node in reversed(present):
        if isinstance(node, ast.ImportFrom) and source == node.module and not node.level and node.names[0].name != "*":
            return [with_name(module, node, ast.unparse(alias))]
    real = [node for node in present if getattr(node, "module", "") != "__future__"]
    if real and (source or alias.name).partition(".")[0] in sys.stdlib_module_names:
        edit = before(module, real[0], line)
    else:
        edit = after(module, present[-1], line) if present else None
    return list(filter(None, [edit or before(module, top, line)]))  # type: ignore[arg-type]


def with_name(module: Module, statement: ast.ImportFrom, name: str) -> Edit:
    document, claim = module.document, module.span(statement)
    following = next((alias for alias in statement.names if alias.name > name), None)
    start, end = module.span(following or statement.names[-1])
    is_listed = document.starts_line(start) and module.source(statement).endswith(")")
    gap = f"\n{document.indent_at(start)}" if is_listed else " "
    if following:
        return document.edit(start, start, f"{name},{gap}", claim)
    return document.edit(end, end, f",{gap}{name}", claim)


def without_alias(module: Module, alias: ast.alias) -> Edit:
    statement = module.statement(alias)
    if len(getattr(statement, "names", ())) == 1:
        edit = without_statement(module, statement)
        comments = [line[line.index("#") :] for line in module.source(statement).splitlines() if "#" in line]
        if comments and module.document.starts_line(module.span(statement)[0]):
            edit = module.replace(statement, "  ".join(filter(None, [edit.text, *comments])), edit.claim)
        return module.document.edit(edit.start, edit.end, edit.text, edit.claim or module.span(statement))
    return without_item(module.document, *module.span(alias), claim=module.span(statement))


def uses_of(module: Module, alias: ast.alias) -> list[ast.Name]:
    name = alias.asname or alias.name.partition(".")[0]
    return [
        node for node in module.uses.get(name, ()) if alias in (binding.node for binding in module.reaching(name, node))
    ]
