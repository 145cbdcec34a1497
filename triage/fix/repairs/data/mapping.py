"""A `map` that is called the wrong way."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.quoting import quoted

_LIST_FOR_VALUE = (
    r"concatenate str|'list' object has no attribute|list indices must be|\] is not in list|unhashable type: 'list'|"
    r"cannot mix list and non-list|"
    r"instances of 'list' and|not 'list'|for [-+*/]: 'list' and|concatenate list \(not .(str|int).\)"
)


def batched(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("map")
    if call is None:
        return
    given = call.slot("batched")
    if given is None and scene.says(
        r"string indices must be integers|'(int|float)' object is not (iterable|subscriptable)"
    ):
        cause = "The function loops over a column, and without `batched=True` it is given one row."
        yield Remedy(
            "fix:map-batched", "`map` passes single rows", cause, "Pass batches", call.with_keyword("batched", "True")
        )
    if given and given.value is True and scene.says(_LIST_FOR_VALUE) and not _loops_over_rows(scene):
        cause = "The function is written for one row, and with `batched=True` each column is a list."
        yield Remedy(
            "fix:map-batched", "`map` passes batches", cause, "Pass single rows", call.with_keyword("batched", "False")
        )
    if scene.says(r"expected length \d+ but got length \d+") and not call.slot("remove_columns"):
        yield Remedy(
            "batched-map-length",
            "`map` returns another number of rows than it was given",
            "The old columns keep their length, so they no longer fit beside the new ones.",
            "Remove the old columns",
            call.with_keyword("remove_columns", call.literal(list(scene.last("table").get("columns", ())))),
        )


def _loops_over_rows(scene: Scene) -> bool:
    """The failing line is in a loop over a column, so its function is written for batches."""
    site = scene.stack[0]
    loop = site.module.enclosing(site.node, ast.For)
    return bool(loop and site.definition and re.search(r"\w\[['\"]", site.at(loop.iter).code))


def only_element(scene: Scene) -> Iterator[Remedy]:
    """As with SQuAD's answers, whose fields are lists."""
    for site, seen in scene.parts(ast.Name, ast.Subscript) if scene.says(_LIST_FOR_VALUE) else ():
        is_operand = isinstance(site.parent.node, ast.BinOp | ast.Compare)
        is_one = seen.is_a("list") and (seen.length, seen.depth) == (1, 1) and seen.leaf and seen.leaf.is_a("int")
        if is_operand and is_one and isinstance(site.origin().node, ast.Subscript):
            title, cause = f"{quoted(site.code)} is a list", "It holds one number, and is used as that number."
            yield Remedy("fix:only-element", title, cause, "Take its first element", site.origin().followed_by("[0]"))


def text_in_blocks(scene: Scene) -> Iterator[Remedy]:
    """A function that joins every column's lists meets the text that an earlier `map` left in."""
    call, tables = scene.running("map"), scene.rehearsal.records("table")
    if not (call and len(tables) > 1 and scene.says(r'concatenate list \(not "\w+"\) to list')):
        return
    if not re.search(r"\bsum\(|\+=|reduce\(", scene.stack[0].code):
        return
    names = [name for name, column in tables[-1]["columns"].items() if not column["depth"]]
    code = f"{call.receiver.code}.remove_columns({call.literal(names)})"
    title, cause = "Text columns are joined as if they were tokens", "The first `map` kept them beside the token ids."
    yield Remedy("batched-map-length", title, cause, "Remove them first", call.receiver.replaced(code) if names else [])


FOR_FAILURE = (text_in_blocks, only_element, batched)
