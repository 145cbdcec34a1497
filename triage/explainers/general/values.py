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
        items = [node for node in line.all(ast.Subscript) if isinstance(node.ctx, ast.Store) == (use == "assign")]
        item = line.one(ast.Subscript, lambda node: node in items)
        return line.text(item.value) if item else line.only(node.value for node in items)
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
        return None if value.endswith(".from_pretrained") else none_value(crash, value, cannot)
    if found.type == "type" and re.search(r"\b(?:list|dict|tuple|set|type)\[", crash.code):
        cause = "Annotations such as `list[int]` need Python 3.9, and this one is older."
        return crash.says("This Python is too old for the code", cause, "Upgrade it, or use `typing.List` and the like")
    shown = either(value, "A value on this line")
    cause, fix = (
        "The line expects another kind of value than it was given.",
        f"Check what {either(value, 'it')} is set to",
    )
    if found.use == "call" and found.type == "module":
        cause = "The import gives the module, and what you mean to call is inside it, often under the same name."
        fix = "Call the function or class inside the module, or import that name from it"
    elif found.use == "call" and value[:1].isdigit():
        cause, fix = "A number stands right before a parenthesis.", "Add the missing operator or comma"
    elif found.use == "call":
        cause = "It is a value and not a function, or a variable of the same name has replaced the function."
        cause += " Looping over a dict gives its keys, which are strings." * (found.type == "str")
        fix = "Remove the parentheses (use brackets to index), or rename that variable"
    elif found.type in _FUNCTIONS:
        cause, fix = "It was never called.", f"Call it with parentheses: {quoted(value + '(...)')}"
    elif found.use == "integer" and "float" in found.type:
        cause, fix = "`/` always gives a float, and so does a number such as `1e4`.", "Use `//` or `int(...)`"
    elif found.use == "integer" and found.type == "str":
        cause = "A flag without `type=int`, an environment variable and a quoted value in a config are all strings."
        fix = "Add `type=int` to its `add_argument`, or convert it with `int(...)`"
    elif found.use == "integer" and found.type in ("list", "tuple") and "range(" in crash.code:
        cause, fix = "`range` takes a count.", f"Use {quoted(f'range(len({value}))')}, or loop over it directly"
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
    elif found.type == "tuple" and found.use == "assign":
        cause, fix = "A tuple cannot be changed.", "Make it a list first"
    title = f"{shown} is {kind_of(found.type)}, which {cannot}"
    is_vague = fix.startswith("Check")
    return None if is_vague and not value else crash.says(title, cause, fix, word=value, general=is_vague)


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
    by_name = (node.value for node in crash.line.all(ast.Subscript) if isinstance(literal(node.slice), str))
    value = crash.line.text(item.value) if item else crash.line.only(by_name)
    title = f"{either(value, 'The value')} is {kind_of(found.container)}, and the line reads it as a dict"
    if found.container == "tuple" and re.search(r"out|result|pred", value):
        cause = "The model or function returns a tuple, as a transformers model does with `return_dict=False`."
        return crash.says(title, cause, "Take the item by position, or pass `return_dict=True`", word=value)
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
