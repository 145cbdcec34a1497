"""An operator between two types that do not combine, or an unpacking with too few or too many names."""

import ast
import re

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.nones import none_value
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import either, kind_of
from triage.quoting import quoted
from triage.report.parse import python_errors as errors

rules = Rules("value")
explain = rules.explain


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
    if "confusion_matrix(" in crash.code and found.expected == 4 and found.got == 1:
        cause = "The labels and the predictions all have the same class, so the matrix is 1 by 1."
        fix = edits.with_keyword(crash, "Name both classes", "confusion_matrix", "labels", "[0, 1]")
        return crash.says("This data has only one class", cause, fix)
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
    elif "tuple" in found[1:]:
        fix = "Take the element that you need from the tuple, and look for a stray comma or a call that returns several"
    elif "list" in found[1:]:
        fix = "Convert the list with `np.array` or `torch.tensor`, or use its `len`, its `sum` or one element"
    elif not any(sides):
        return None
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


@rules.on("bad operand type for unary {sign}: '{kind}'")
def unary(crash: Crash, sign: str, kind: str) -> Finding | None:
    node = crash.line.one(ast.UnaryOp, lambda node: not isinstance(node.operand, ast.Constant)) if crash.own else None
    if not node:
        return None
    value = crash.line.text(node.operand)
    if kind == "NoneType":
        return none_value(crash, value, f"cannot be used with {quoted(sign)}")
    cause = f"{quoted(sign)} applies to a number, an array or a tensor."
    return crash.says(f"{quoted(value)} is {kind_of(kind)}", cause, "Apply it to each value inside", word=value)
