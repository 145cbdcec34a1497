"""A value of the wrong type or length for what the line does with it."""

import ast
import re

from triage.answer import Finding
from triage.explainers.general.code import last_name, literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.nones import none_value
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, kind_of
from triage.quoting import quoted
from triage.report.parse import python_errors as errors

rules = Rules("value")
explain = rules.explain

_CANNOT = {
    "call": "cannot be called",
    "index": "cannot be indexed",
    "iterate": "cannot be looped over or unpacked",
    "assign": "cannot be assigned into",
    "len": "has no length",
    "integer": "cannot be used as an integer",
    "mapping": "cannot be unpacked with `**`",
    "with": "cannot be used in `with`",
}
_ALWAYS_CALLABLE = ("append", "extend", "to", "item", "cpu", "cuda", "float", "detach", "len")
_FUNCTIONS = ("function", "method", "builtin_function_or_method", "type")


def _culprit(crash: Crash, use: str) -> str:
    """The expression that was used in this way, if the line has only one."""
    line = crash.line
    if use == "call":
        call = line.one(ast.Call) or line.one(ast.Call, lambda node: last_name(node.func) not in _ALWAYS_CALLABLE)
        return line.text(call.func) if call else ""
    if use in ("index", "assign"):
        item = line.one(ast.Subscript, lambda node: isinstance(node.ctx, ast.Store) == (use == "assign"))
        return line.text(item.value) if item else ""
    if use in ("len", "integer"):
        call = line.call("len" if use == "len" else "range")
        return line.text(call.args[0]) if call and len(call.args) == 1 else ""
    looped = [node.iter for node in line.loops()]
    unpacked = [node.value for node in line.all(ast.Assign) if isinstance(node.targets[0], ast.Tuple)]
    found = unpacked if "unpack" in crash.message else looped
    if use != "iterate" or len(found) != 1:
        return ""
    [node] = found
    while isinstance(node, ast.Call) and last_name(node.func) in ("enumerate", "tqdm") and node.args:
        node = node.args[0]
    return "" if isinstance(node, ast.Call) and last_name(node.func) == "zip" else line.text(node)


@rules.on("'NoneType' object is not callable")
def optional_import(crash: Crash) -> Finding | None:
    callee = _culprit(crash, "call") if crash.own else ""
    if not callee.startswith(("flash_attn", "_flash_attn")):
        return None
    return crash.says(
        f"{quoted(callee)} is `None`, because flash-attn is not installed or failed to import",
        "The code falls back to `None` when that import fails, and calls it all the same.",
        'Use `attn_implementation="sdpa"` without this patch, or install `flash-attn` for your torch and CUDA',
        word=callee,
    )


@rules.on()
def unsupported(crash: Crash) -> Finding | None:
    found = errors.unsupported(crash.message)
    if not found or not (crash.own or (crash.site and crash.site.package == "tqdm" and "iterable" in crash.site.code)):
        return None
    value, cannot = _culprit(crash, found.use), _CANNOT[found.use]
    if found.type == "NoneType":
        return none_value(crash, value, cannot)
    shown = either(value, "A value on this line")
    cause, fix = (
        "The line expects another kind of value than it was given.",
        f"Check what {either(value, 'it')} is set to",
    )
    if found.use == "call" and found.type == "module":
        cause = "The import gives the module, and what you mean to call is inside it, often under the same name."
        fix = "Call the function or class inside the module, or import that name from it"
    elif found.use == "call":
        cause = "It is a value and not a function, or a variable of the same name has replaced the function."
        cause += " Looping over a dict gives its keys, which are strings." * (found.type == "str")
        fix = "Remove the parentheses (use brackets to index), or rename that variable"
    elif found.type in _FUNCTIONS:
        cause, fix = "It was never called.", f"Call it with parentheses: {quoted(value + '(...)')}"
    elif found.use == "integer" and "float" in found.type:
        cause, fix = "`/` always gives a float, and so does a number such as `1e4`.", "Use `//` or `int(...)`"
    elif "unpack" in crash.message:
        cause, fix = (
            "It is a single value, and the left side names several.",
            "Assign it to one name, or return them all",
        )
    elif found.use == "index" and found.type in ("DataLoader", "generator", "dict_keys", "dict_values", "zip", "map"):
        cause, fix = "It can only be looped over.", f"Use {quoted(f'next(iter({value}))')}, or make a list of it"
    elif found.use == "index" and found.type[0].isupper() and (key := re.search(r"\[['\"](\w+)['\"]\]", crash.code)):
        cause, fix = "It is an object and not a dict.", f"Read it as an attribute, as in {quoted(f'{value}.{key[1]}')}"
    elif found.use == "iterate" and found.type == "int":
        cause, fix = "It is a single number.", f"Loop over {quoted(f'range({value})')}, or pass a list"
    elif found.use == "len" and "Dataset" in found.type:
        cause, fix = "It is a stream, or its class defines no `__len__`.", "Define `__len__`, or give the size yourself"
    elif found.use == "index" and re.search("int|float", found.type):
        cause, fix = "It is a single number, where a list or a dict was expected.", "Drop one level of indexing"
    elif found.type == "tuple":
        cause, fix = "A tuple cannot be changed.", "Make it a list first"
    title = f"{shown} is {kind_of(found.type)}, which {cannot}"
    return crash.says(title, cause, fix, word=value, general=fix.startswith("Check"))


@rules.on()
def indexed_by_name(crash: Crash) -> Finding | None:
    found = errors.bad_index(crash.message)
    if not found or not crash.own:
        return None
    if found.given not in ("", "str"):
        fix = "Index one level at a time, or convert it to a tensor or an array first"
        title = f"A {found.container} is indexed with {kind_of(found.given)}"
        cause = f"A {found.container} takes one integer or one slice. Only tensors and arrays take several at once."
        return crash.says(title, cause, "Use `//` or `int(...)` for the index" if "float" in found.given else fix)
    item = crash.line.one(ast.Subscript, lambda node: isinstance(literal(node.slice), str))
    value = crash.line.text(item.value) if item else ""
    title = f"{either(value, 'The value')} is {kind_of(found.container)}, and the line reads it as a dict"
    if found.container != "string":
        cause = "It holds several items, such as a batch or a list of rows, and a name picks from only one of them."
        return crash.says(title, cause, "Loop over it or pick an item first, or unpack it by position", word=value)
    loops = (*crash.line.loops(), *crash.source.loops())
    over = next((ast.unparse(loop.iter) for loop in loops if value and last_name(loop.target) == value), "")
    return crash.says(
        title,
        f"""Looping over a dict gives its keys, which are strings. So {either(over, "what it comes from")} is probably
        one dict (a batch, or a slice of a dataset) and not a list of rows, or else text that was never parsed.""",
        "Read the column from the dict itself, loop over real rows, or parse the text with `json.loads`",
        word=value,
    )


@rules.on()
def unpacking(crash: Crash) -> Finding | None:
    found = errors.bad_unpacking(crash.message)
    if not found or not crash.site:
        return None
    got = "more" if found.got is None else str(found.got)
    if shape := re.search(r"= *([\w.]+)\.(?:shape|size\(\))(?!\[)|= *(input_shape)", crash.site.code):
        return crash.says(
            f"{either(shape[1], 'The input')} should have {found.expected} dimensions, and has {got}",
            f"{quoted(crash.site.code, 120)} names one value for each dimension.",
            "Remove the extra dimension, such as the one that `return_tensors` gives each example, with `.squeeze`"
            if found.got is None or found.got > found.expected
            else "Add the missing dimension, usually the batch, with `.unsqueeze(0)`",
        )
    if not crash.own:
        return None
    assignment = crash.line.one(ast.Assign, lambda node: isinstance(node.targets[0], ast.Tuple))
    loop = crash.line.one(ast.For)
    if assignment and isinstance(assignment.value, ast.Call):
        source = f"{quoted(crash.line.text(assignment.value.func), 60)} returns"
    else:
        each = f"each item of {quoted(crash.line.text(loop.iter), 60)}" if loop else "the right side"
        source = f"{quoted(crash.line.text(assignment.value), 60) if assignment else each} has"
    return crash.says(
        f"The line unpacks {found.expected} values, but {source} {got}",
        "The names on the left must match what is returned, one for one. A dict unpacks into its keys.",
        "Make the names match the `return` that produces them, or keep the result whole and index it",
    )


@rules.on()
def operands(crash: Crash) -> Finding | None:
    found = errors.bad_operands(crash.message)
    if not found or not crash.own:
        return None
    sides = _sides(crash)
    if "NoneType" in (found.left, found.right):
        return none_value(crash, sides[found.left != "NoneType"], f"cannot be used with {quoted(found.operator)}")
    left, right = (
        f"{either(side, name)} is {kind_of(kind)}" for side, name, kind in zip(sides, _SIDES, found[1:], strict=True)
    )
    if "str" in found[1:] and found.operator == "/" and {found.left, found.right} == {"str"}:
        return crash.says(
            "Two strings are joined with `/`", "Only a `Path` can do that.", "Wrap the first in `Path(...)`"
        )
    fix = "Convert one side, or take the number out of it first"
    if "str" in found[1:]:
        fix = "Convert the text with `float(...)` or `int(...)`, or the other side with `str(...)` to build a string"
    title = f"{quoted(found.operator)} is used between two types that do not combine"
    return crash.says(title, f"Here {left}, and {right}.", fix, general=not any(sides))


_SIDES = ("the left side", "the right side")


def _sides(crash: Crash) -> tuple[str, str]:
    line = crash.line
    pairs = {line.text(node): (node.left, node.right) for node in line.all(ast.BinOp)}
    pairs |= {line.text(node): (node.left, node.comparators[0]) for node in line.all(ast.Compare)}
    pairs |= {line.text(node): (node.target, node.value) for node in line.all(ast.AugAssign)}
    pair = pairs.get(line.marked) or (next(iter(pairs.values())) if len(pairs) == 1 else None)
    return (line.text(pair[0]), line.text(pair[1])) if pair else ("", "")
