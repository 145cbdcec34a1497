"""What once was a list, a tensor or an array, and is now a `Column` of datasets or a string array of pandas."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from triage.fix.repairs.origins import source
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site


def _has_type(scene: Scene, kind: str) -> bool:
    frames = scene.crash.frames if scene.crash else ()
    return any(value.type == kind for frame in frames if not frame.own for value in frame.values.values())


def _key(site: Site) -> object:
    return getattr(getattr(site.node, "slice", None), "value", None)


def _inner(site: Site) -> Site:
    node: Any = site.node
    return site.at(node.value)


def _is_dataset(scene: Scene, site: Site) -> bool:
    """As far as the values at the crash show."""
    if isinstance(site.node, ast.Subscript) and isinstance(_key(site), str):
        splits = scene.value(_inner(site).code)
        return bool(splits and splits.type == "DatasetDict")
    if site.callee in ("with_format", "select", "filter", "map", "shuffle"):
        return _is_dataset(scene, site.receiver)
    value = scene.value(site.code)
    return bool(value and value.type == "Dataset")


def lazy_column(scene: Scene) -> Iterator[Remedy]:
    if not scene.stack or not (scene.says(r"(?<!: )\bColumn\b(?! ['\w]+ (doesn|not))") or _has_type(scene, "Column")):
        return
    if scene.says("text input must be|KeyError|doesn't exist|not in the dataset"):
        return
    read = [site for site in scene.nodes(ast.Subscript) if isinstance(getattr(site.node, "ctx", None), ast.Load)]
    columns = [site for site in read if _is_dataset(scene, _inner(site)) and isinstance(_key(site), str)]
    columns = [site for site in columns if _key(site) not in ("train", "validation", "test")]
    held = (source(scene, site) for site, seen in scene.parts(frames=3) if seen.type == "Column")
    columns += [site for site in held if site in read]
    whole = (
        site
        for site in dict.fromkeys(columns)
        if getattr(site.module.parents[site.node], "slice", site.node) is site.node
    )
    yield Remedy(
        "fix:not-a-list",
        "A dataset's column is no longer a list or a tensor",
        "Since datasets 4 it is a `Column`, which reads its values only when it is indexed.",
        "Read all its values",
        [edit for site in whole for edit in site.replaced(f"{site.code}[:]")],
    )


def _values(scene: Scene) -> list[Site]:
    """Each `frame.name.values` and `frame["name"].values`."""
    sites = (site for site in scene.nodes(ast.Attribute) if site.code.endswith(".values"))
    uncalled = (site for site in sites if getattr(site.module.parents[site.node], "func", None) is not site.node)
    return [
        site
        for site in uncalled
        if isinstance(_inner(site).node, ast.Subscript | ast.Attribute) or _inner(site).callee == "astype"
    ]


def string_array(scene: Scene) -> Iterator[Remedy]:
    is_split = scene.says("only integer scalar arrays") and scene.passes_through("_safe_indexing")
    is_arrow = is_split or scene.says("ArrowStringArray|ChunkedArray") or _has_type(scene, "ArrowStringArray")
    is_locked = scene.says("(array|destination) is read-only") and scene.running("shuffle")
    if (is_arrow and not scene.says("text input must be")) or is_locked:
        method = "to_numpy(copy=True)" if is_locked else "to_numpy()"
        yield Remedy(
            "fix:pandas-values",
            "`values` no longer gives an ordinary array",
            "In pandas 3 it is read-only, and for text it is not a NumPy array.",
            "Call `to_numpy`",
            [edit for site in _values(scene) for edit in site.replaced(f"{site.code.removesuffix('values')}{method}")],
        )


def split_frame(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"'numpy.ndarray' object has no attribute|only integers, slices|numpy.ndarray"):
        return
    edits = []
    for call in scene.calls("numpy.split|numpy.array_split"):
        given = call.argument("ary", 0)
        value = scene.value(given.code) if given else None
        if given and (value.type == "DataFrame" if value else re.search(r"\.sample\(frac", given.origin().code)):
            arange, imports = call.name_for("numpy.arange")
            positions = call.code.replace(given.code, f"{arange}(len({given.code.partition('.sample(frac=1')[0]}))", 1)
            edits += [*call.replaced(f"list(map({given.operand}.take, {positions}))"), *imports]
    title, cause = "NumPy splits a data frame into arrays", "pandas 3 removed the method that kept the parts as frames."
    yield Remedy("fix:split-frame", title, cause, "Split the positions, and take those rows", edits)


FOR_FAILURE = (lazy_column, string_array, split_frame)
