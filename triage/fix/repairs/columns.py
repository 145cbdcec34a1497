"""A column or a split that the data does not have, and a `map` that is called the wrong way."""

import ast
import difflib
from collections.abc import Iterator, Mapping

from triage.fix.repairs.common import setting_changed
from triage.fix.repairs.scene import LABELS, Record, Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit
from triage.rewrite.slots import literal

_MISSING = (
    r"KeyError: ['\"]([^'\"\n]{1,60})['\"]$|Column '?([\w .-]{1,60}?)'? (?:doesn't exist|not in the dataset)|"
    r"Original column name (\S{1,60}) not in|Unknown split \"([^\"]{1,60})\"|"
    r"'DataFrame' object has no attribute '(\w+)'"
)
_HELD_OUT = ("validation", "valid", "val", "dev", "eval", "test")
_SYNONYMS = (
    ("text", "sentence", "content", "review", "document", "body", "tweet", "comment", "message", "article", "dialogue"),
    (*LABELS, "target", "class", "category", "sentiment", "intent", "topic", "rating", "stars", "score"),
    ("output", "response", "answer", "completion", "target"),
    ("instruction", "prompt", "question", "query", "input"),
    ("summary", "highlights", "abstract", "target", "headline"),
    ("input", "context"),
    ("tokens", "words"),
    ("ner_tags", "tags", "labels"),
)


def missing_name(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(f"(?m){_MISSING}")
    wanted = next(filter(None, found.groups()), "") if found else ""
    if (
        not wanted
        or not scene.stack
        or (scene.trainer and scene.stack[0] == scene.trainer.statement and scene.passes_through("map"))
    ):
        return
    present = _names_beside(scene, wanted)
    if "train" in present or scene.says("Unknown split"):
        yield from _split(scene, wanted, present)
        return
    # A column that the code reads somewhere has its own part to play.
    unused = [name for name in present if not _uses(scene, name) and name not in ("input_ids", "attention_mask")]
    for name in _nearest(wanted, unused or present, scene.last("table").get("columns", {}))[:1]:
        cause = f"The data has {', '.join(map(quoted, present[:12]))}."
        effect = f"Check that {quoted(name)} is the column that you meant."
        edits = _renamed(scene, wanted, name)
        yield Remedy("fix:column", f"There is no column {quoted(wanted)}", cause, f"Use {quoted(name)}", edits, effect)


def _names_beside(scene: Scene, wanted: str) -> list[str]:
    """The keys of the thing that was asked."""
    if listed := scene.says(r"(?:columns in the dataset|Should be one of):? (\[[^\]]*\])"):
        return list(ast.literal_eval(listed[1]))
    for site in scene.stack[0].within(ast.Subscript, ast.Attribute):
        holder = site.node.value  # type: ignore[attr-defined]
        key = site.at(site.node.slice).origin().node if isinstance(site.node, ast.Subscript) else None
        is_asked = getattr(site.node, "attr", None) == wanted or (key and getattr(key, "value", wanted) == wanted)
        value = scene.value(holder.id) if is_asked and isinstance(holder, ast.Name) else None
        if value and value.items and wanted not in value.items:
            return list(value.items)
    return list(scene.last("table").get("columns", ())) if scene.passes_through("map") else []


def _nearest(wanted: str, names: list[str], columns: Mapping[str, Record]) -> list[str]:
    by_lower = {name.lower().strip(): name for name in names}
    close = difflib.get_close_matches(wanted.lower(), by_lower, 1, 0.75)
    close += [name for name in by_lower if wanted.lower() in name.split("_") or name in wanted.lower().split("_")]
    close += [name for group in _SYNONYMS if wanted.lower() in group for name in group if name in by_lower]
    texts = [name for name in names if columns.get(name, {}).get("kind") == "str" and name not in LABELS]
    wordiest = sorted(texts, key=lambda name: -columns[name]["characters"]) if wanted.lower() in _SYNONYMS[0] else []
    return [*(by_lower[name] for name in close), *wordiest, *(names if len(names) == 1 else ())]


def _uses(scene: Scene, name: str) -> list[Site]:
    read = (site for site in scene.nodes(ast.Constant) if site.node.value == name)  # type: ignore[attr-defined]
    return [site for site in read if isinstance(getattr(site.module.parents[site.node], "ctx", None), ast.Load)]


def _renamed(scene: Scene, old: str, new: str) -> list[Edit]:
    """On the failing line and wherever else the column is read. Failing that, where a setting names it."""
    here = [site for site in scene.stack[0].within(ast.Constant) if site.node.value == old]  # type: ignore[attr-defined]
    is_made = any(
        f'"{old}"] =' in m.code.replace("'", '"') or f'"{old}":' in m.code.replace("'", '"')
        for m in scene.modules.values()
    )
    sites = [*here, *([] if is_made and here else _uses(scene, old))]
    edits = [
        edit
        for site in sites
        for edit in site.replaced(site.code.replace(old, new) if new.isidentifier() else repr(new))
    ]
    for site in scene.stack[0].within(ast.Attribute):
        if site.node.attr == old:  # type: ignore[attr-defined]
            edits += site.replaced(f"{site.at(site.node.value).code}[{site.literal(new)}]")  # type: ignore[attr-defined]
    return list(dict.fromkeys(edits)) or setting_changed(scene, old, new)


def _split(scene: Scene, wanted: str, present: list[str]) -> Iterator[Remedy]:
    title, cause = f"There is no split {quoted(wanted)}", f"The dataset has {', '.join(map(quoted, present))}."
    for name in [name for name in _HELD_OUT if name in present and wanted in _HELD_OUT][:1]:
        effect = "If you also report results on that split, they are no longer independent."
        yield Remedy("fix:split", title, cause, f"Use {quoted(name)}", _renamed(scene, wanted, name), effect)
    loads = [site for site in scene.calls("datasets.load_dataset") if site.target and not site.argument("split")]
    if present == ["train"] and wanted in _HELD_OUT and len(loads) == 1:
        site = loads[0]
        code = f"{site.target} = {site.target}[{site.literal('train')}].train_test_split(test_size=0.1, seed=42)"
        edits = [*site.after(code), *(_renamed(scene, wanted, "test") if wanted != "test" else [])]
        yield Remedy("fix:split", title, cause, "Hold out a tenth of the rows", edits, "Those rows are not trained on.")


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
    if (
        given
        and given.value is True
        and scene.says(r"concatenate str|'list' object has no attribute|list indices must be")
    ):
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


def absent_columns(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(
        r"(?:Column to remove|Column name|Columns) (\[[^\]]*\]) not in the dataset.*dataset: (\[[^\]]*\])"
    )
    if not found or not scene.stack:
        return
    absent, present = (list(map(str, ast.literal_eval(part))) for part in found.groups())
    for call in (
        call
        for call in scene.stack[0].within(ast.Call)
        if call.callee in ("map", "remove_columns", "set_format", "with_format")
    ):
        given = call.argument("remove_columns") or call.argument("columns") or call.argument("column_names", 0)
        names = literal(given.origin().code) if given else None
        if given and isinstance(names, list | tuple) and {*absent} <= {*names}:
            others = [name for name in present if name not in names]
            near = {
                old: [new for new in _nearest(old, [*others, ""], {}) if new and (new in LABELS) == (old in LABELS)]
                for old in absent
            }
            is_kept = "format" in call.callee
            near = {
                old: [new for new in news if is_kept or (new not in LABELS and _uses(scene, new))][:1]
                for old, news in near.items()
            }
            kept = list(dict.fromkeys(new for name in names for new in near.get(name, [name])))
            title = f"There is no column {quoted(absent[0])}"
            cause = f"The data has {', '.join(map(quoted, present[:12]))}."
            yield Remedy(
                "fix:column", title, cause, "List only columns that exist", given.origin().replaced(given.literal(kept))
            )


def text_in_blocks(scene: Scene) -> Iterator[Remedy]:
    """A function that joins every column's lists meets the text that an earlier `map` left in."""
    call, tables = scene.running("map"), scene.rehearsal.records("table")
    if not (call and scene.says(r'concatenate list \(not "\w+"\) to list')):
        return
    names = [name for name, column in tables[-1]["columns"].items() if not column["depth"]]
    code = f"{call.receiver.code}.remove_columns({call.literal(names)})"
    title, cause = "Text columns are joined as if they were tokens", "The first `map` kept them beside the token ids."
    yield Remedy("batched-map-length", title, cause, "Remove them first", call.receiver.replaced(code) if names else [])


FOR_FAILURE = (missing_name, batched, absent_columns, text_in_blocks)
