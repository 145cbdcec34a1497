"""pandas 3 copies on write, keeps a column's type, and looks rows up only by label."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit

_NO_NUMBERS = r"numpy\.object_|mix of unknown|Unknown label type|unknown is not supported|dtype\('O'\)"


def _column(site: Site) -> str:
    """`frame["name"]` for that, or for `frame.name`."""
    node: Any = site.node
    if isinstance(node, ast.Attribute) and site.at(node.value).code != "self":
        return f"{site.at(node.value).code}[{site.literal(node.attr)}]"
    return site.code if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant | ast.Name) else ""


def _unchained(site: Site) -> str:
    """`frame.loc[mask, "name"]` for the target `frame["name"][mask]`. Any other subscript stays as it is."""
    found = re.fullmatch(r"(.+)\[(['\"].+['\"])\]", _column(site.part("value")))
    is_mask = isinstance(site.part("slice").node, ast.Compare | ast.BinOp | ast.Call)
    is_chained = found and is_mask and not site.is_read and found[2][1:-1] not in ("loc", "iloc", "at", "iat")
    return f"{found[1]}.loc[{site.part('slice').code}, {found[2]}]" if found and is_chained else site.code


def chained_assignment(scene: Scene) -> Iterator[Remedy]:
    """It only warns, and the crash comes later, from the values that were never changed."""
    if "ChainedAssignmentError" not in scene.rehearsal.report.text:
        return
    edits: list[Edit] = []
    for call in scene.nodes(ast.Call):
        slot = call.slot("inplace") if call.keywords and isinstance(call.statement.node, ast.Expr) else None
        if slot and slot.value is True and call.callee in ("replace", "fillna", "clip", "where", "mask", "ffill"):
            given = (*getattr(call.node, "args", ()), *getattr(call.node, "keywords", ()))
            kept = ", ".join(call.at(node).code for node in given if getattr(node, "arg", "") != "inplace")
            code = f"{_column(call.receiver)} = {call.function.code}({kept}).infer_objects()"
            edits += call.replaced(code) if _column(call.receiver) else []
    edits += [edit for site in scene.nodes(ast.Subscript) for edit in site.replaced(_unchained(site))]
    cause = "In pandas 3 a column that is taken from a frame is a copy."
    yield Remedy("fix:chained-assignment", "A change never reaches the frame", cause, "Assign it to the frame", edits)


def _written_column(site: Site) -> str:
    """For `frame.loc[rows, "name"]` as a target."""
    found = re.fullmatch(r"(?s)([\w.]+)\.(?:loc|at)\[.*, *(['\"][^'\"]+['\"]|\w+)\]", _unchained(site))
    return f"{found[1]}[{found[2]}]" if found and not site.is_read else ""


def column_type(scene: Scene) -> Iterator[Remedy]:
    if not (scene.stack and scene.says(r"Invalid value '.*' for dtype")):
        return
    here = scene.stack[0]
    if column := next(filter(None, map(_written_column, here.within(ast.Subscript))), ""):
        block = [here.at(node) for node in getattr(here.module.scope(here.node), "body", ())]
        same = [(top, site) for top in block for site in top.within(ast.Subscript) if _written_column(site) == column]
        yield Remedy(
            "fix:column-type",
            "A value of another type is written into a column",
            "pandas 3 no longer changes the column's type to fit.",
            "Let the column hold anything while it is written to",
            [
                *same[0][0].before(f"{column} = {column}.astype(object)"),
                *(edit for _, site in same for edit in site.replaced(_unchained(site))),
                *same[-1][0].after(f"{column} = {column}.infer_objects()"),
            ],
        )


def replaced_values(scene: Scene) -> Iterator[Remedy]:
    if scene.says(_NO_NUMBERS) and scene.mentions("pandas"):
        calls = (site for site in scene.nodes(ast.Call) if site.callee == "replace" and not site.slot("inplace"))
        given = ((call, call.argument("to_replace", 0)) for call in calls if "infer_objects" not in call.statement.code)
        tables = (
            call
            for call, first in given
            if first and isinstance(first.origin().node, ast.Dict | ast.List | ast.DictComp)
        )
        yield Remedy(
            "fix:replaced-values",
            "The numbers that `replace` puts in are held as objects",
            "pandas 3 no longer works out the column's new type.",
            "Call `infer_objects`",
            [edit for call in tables for edit in call.replaced(f"{call.code}.infer_objects()")],
        )


def item_by_position(scene: Scene) -> Iterator[Remedy]:
    errors = scene.failure.errors if scene.failure and scene.says(r"KeyError: -?\d+") else ()
    frames = (frame for error in errors for frame in error.frames if frame.package == "pandas")
    site = scene.failing_expression if any(frame.path.endswith("series.py") for frame in frames) else None
    if site and (found := re.fullmatch(r"(.+?)(?<!\.loc)\[-?\d+\]", site.code)):
        same = [
            s
            for s in site.at(site.module.scope(site.node)).within(ast.Subscript)
            if re.fullmatch(rf"{re.escape(found[1])}\[-?\d+\]", s.code)
        ]
        yield Remedy(
            "fix:row-label",
            "An item is looked up by its label and not its position",
            "A series takes a number as a label, and this one has no such label.",
            "Use `iloc`",
            [edit for s in same for edit in s.replaced(f"{found[1]}.iloc{s.code.removeprefix(found[1])}")],
        )


def grouping_column(scene: Scene) -> Iterator[Remedy]:
    for call in (
        site for site in scene.nodes(ast.Call) if site.callee == "apply" and site.receiver.callee == "groupby"
    ):
        given, frame = call.receiver.argument("by", 0), call.receiver.receiver
        name = getattr(given.origin().node, "value", None) if given else None
        if isinstance(name, str) and scene.says(rf"(KeyError|no attribute|Column|not in).*'{re.escape(name)}'"):
            yield Remedy(
                "fix:grouping-column",
                "`apply` drops the column that the rows are grouped by",
                "pandas 3 no longer passes it to the function.",
                "Select every column first",
                call.receiver.replaced(f"{call.receiver.code}[list({frame.code})]"),
            )


FOR_FAILURE = (chained_assignment, column_type, replaced_values, item_by_position, grouping_column)
FORESEEN = (chained_assignment,)
