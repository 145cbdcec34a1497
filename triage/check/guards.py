"""Code that expects a name to be missing: under `try`, or in a branch for some versions."""

import ast
import re
from typing import Literal

from triage.rewrite.modules import Module
from triage.rewrite.names import assigned

_ASKS = re.compile(
    r"(?i:version)|hasattr|getattr|find_spec|signature|_available|TYPE_CHECKING|__dataclass_fields__|co_varnames|"
    r"\bfields\(|\.parameters\b(?!\()|\bdir\(|(?i:\bis_(?:torch|transformers|trl|peft)_|(?:\b|_)(?:is|has)_v\d)"
)
_EXPECTED = {
    "import": "ImportError|ModuleNotFoundError",
    "attribute": "AttributeError|ImportError",
    "call": "TypeError",
}
_SHORT = 12
Kind = Literal["import", "attribute", "call"]


def guard_of(module: Module, node: ast.AST, kind: Kind) -> Literal["guarded", "caught", ""]:
    """`caught` may not crash, but is no fallback: a long block under `except Exception`, or the right of `and`."""
    found: Literal["caught", ""] = ""
    for parent in module.ancestors(node):
        if isinstance(parent, ast.Try) and (node in parent.body or node in parent.handlers):
            names = " ".join(ast.unparse(item.type) if item.type else "Exception" for item in parent.handlers)
            is_broad = bool(re.search(r"\b(?:Base)?Exception\b", names))
            is_short = parent.handlers and parent.handlers[0].lineno - parent.lineno <= _SHORT and len(parent.body) <= 2
            if re.search(_EXPECTED[kind], names) or (is_broad and (kind == "import" or is_short)):
                return "guarded"
            found = "caught" if is_broad else found
        elif _is_branch(module, parent, node):
            return "guarded"
        elif kind == "attribute" and isinstance(parent, ast.BoolOp) and node is not parent.values[0]:
            found = "caught"
        if isinstance(node, ast.stmt) and _follows_exit(module, node):
            return "guarded"
        node = parent
    return found


def _is_branch(module: Module, parent: ast.AST, node: ast.AST) -> bool:
    if isinstance(parent, ast.With):
        return "suppress(" in module.source(parent.items[0].context_expr)
    if isinstance(parent, ast.BoolOp):
        return any(_asks(module, item) for item in parent.values if item is not node)
    return isinstance(parent, ast.If | ast.IfExp) and node is not parent.test and _asks(module, parent.test)


def _asks(module: Module, test: ast.expr) -> bool:
    """Whether a condition is about what is installed, directly or through a variable."""
    names = (assigned(module, node) for node in ast.walk(test) if isinstance(node, ast.Name))
    parts = (node for node in names if isinstance(node, ast.Compare | ast.BoolOp | ast.Call | ast.Attribute))
    # A call's arguments say little: `args = parse(version=...)` is no test of a version.
    texts = (
        ast.unparse(node.func) + "(" if isinstance(node, ast.Call) and node.keywords else ast.unparse(node)
        for node in parts
    )
    return any(_ASKS.search(text.replace("cuda.is_available", "")) for text in (ast.unparse(test), *texts))


def _follows_exit(module: Module, statement: ast.stmt) -> bool:
    """After `if old version: return`, the rest of the block is the other branch."""
    block = module.block(statement)
    earlier = block[: block.index(statement)] if statement in block else []
    exits = (item for item in earlier if isinstance(item, ast.If) and isinstance(item.body[-1], ast.Return))
    return any(_asks(module, item.test) for item in exits)
