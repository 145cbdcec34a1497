"""A key that a dict does not have, or a column or a split that the data does not have."""

import ast
import re
from collections.abc import Iterator, Mapping

from triage.fix.repairs.mistakes.names import misnamed
from triage.fix.repairs.origins import setting_changed, source, strings
from triage.fix.repairs.scene import LABELS, Record, Remedy, Scene
from triage.fix.repairs.similar import meant
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit
from triage.rewrite.slots import literal

_MISSING = (
    r"KeyError: ['\"]([^'\"\n]{1,60})['\"]$|Column '?([\w .-]{1,60}?)'? (?:doesn't exist|not in the dataset)|"
    r"Original column name (\S{1,60}) not in|Unknown split \"([^\"]{1,60})\"|"
    r"'DataFrame' object has no attribute '(\w+)'|"
    r"KeyError: .{0,20}?\['([\w .-]{1,60})'.*(?:not in index|in the \[col|axis)|"
    r"KeyError: \['([\w .-]{1,60})'|Column \(?([\w.-]{1,60})\)? not (?:in table|found)|Key '(\w+)' is not in struct"
)
_HELD_OUT = ("validation", "valid", "val", "dev", "eval", "test")
_SYNONYMS = (
    ("text", "sentence", "content", "review", "document", "body", "tweet", "comment", "message", "article", "dialogue"),
    ("rating", "stars"),
    (*LABELS, "target", "class", "category", "sentiment", "intent", "topic", "rating", "stars", "score"),
    ("score", "similarity", "relatedness"),
    ("output", "response", "answer", "completion", "target"),
    ("instruction", "prompt", "question", "query", "input"),
    ("summary", "highlights", "abstract", "target", "headline"),
    ("input", "context"),
    ("tokens", "words"),
    ("ner_tags", "tags", "labels"),
)


def missing_name(scene: Scene) -> Iterator[Remedy]:
    if swapped := _swapped_names(scene):
        yield swapped
        return
    found = scene.says(f"(?m){_MISSING}")
    wanted = next(filter(None, found.groups()), "") if found else ""
    if (
        not wanted
        or not scene.stack
        or (scene.trainer and scene.stack[0] == scene.trainer.statement and scene.passes_through("map"))
    ):
        return
    present, is_table = _names_beside(scene, wanted)
    if ("train" in present and is_table) or scene.says("Unknown split"):
        yield from _split(scene, wanted, present)
        return
    # A column that the code reads somewhere has its own part to play.
    unused = [name for name in present if not _uses(scene, name, False) and name not in ("input_ids", "attention_mask")]
    unused = [name for name in unused if not _uses(scene, name)] or unused
    nearest = _nearest(wanted, unused or present, scene.last("table").get("columns", {}) if is_table else None)
    nearest = [*filter(None, [meant(wanted, present, unused)]), *nearest]
    unnamed = [name for name in present if name not in strings(scene)]
    nearest += unnamed if len(unnamed) == 1 < len(present) and wanted not in _HELD_OUT and _is_pair(present) else []
    # Neither an only column that is read already, nor a header that was not split.
    nearest = [name for name in nearest if (unused or len(present) > 1) and not re.search("[\t;|{]", name)]
    if pairs := {wanted: nearest[0]} if nearest else _in_order(scene, wanted, present, unused) if is_table else {}:
        names = " and ".join(map(quoted, pairs.values()))
        cause = f"It has {', '.join(map(quoted, present[:12]))}."
        effect = f"Check that you meant {names}."
        edits = [edit for old, new in pairs.items() for edit in _renamed(scene, old, new)]
        title = f"There is no {'column' if is_table else 'key'} {quoted(wanted)}"
        yield Remedy("fix:column" if is_table else "fix:key-name", title, cause, f"Use {names}", edits, effect)


def _swapped_names(scene: Scene) -> Remedy | None:
    call = scene.running("rename_column") if scene.says("Original column name") else None
    if not call or len(call.positionals) != 2:
        return None
    first, second = call.positionals
    if second.constant not in _names_beside(scene, "")[0]:
        return None
    title, cause = "`rename_column` has its names the wrong way round", "The name that exists comes first."
    edits = [*first.replaced(second.code), *second.replaced(first.code)]
    return Remedy("fix:column", title, cause, "Swap them", edits)


def _is_pair(names: list[str]) -> bool:
    """The two languages of a translation."""
    return len(names) == 2 and all(re.fullmatch(r"[a-z]{2,3}([_-][A-Za-z]{2,4})?", name) for name in names)


def _in_order(scene: Scene, wanted: str, present: list[str], unused: list[str]) -> dict[str, str]:
    """Where names are no guide: the code reads as many absent columns from a row as the row has unread ones."""
    holders = (site for site in scene.stack[0].within(ast.Subscript) if _key(site) == wanted)
    if not (asked := next(holders, None)):
        return {}
    holder = asked.code.rpartition("[")[0]
    scope = asked.at(asked.module.scope(asked.node))
    reads = [site for site in scope.within(ast.Subscript) if site.code.rpartition("[")[0] == holder]
    made = {_key(site) for site in reads if isinstance(getattr(site.node, "ctx", None), ast.Store)}
    keys = dict.fromkeys(map(_key, sorted(reads, key=lambda site: site.module.span(site.node))))
    absent = [key for key in keys if key and key not in (*present, *made)]
    free = [name for name in unused if not re.fullmatch(r"(?i)(\w+_)?(id|idx|index)|unnamed.*|__\w+|labels?", name)]
    return dict(zip(absent, free, strict=True)) if wanted in absent and len(absent) == len(free) else {}


def _key(site: Site) -> str:
    key = getattr(getattr(site.node, "slice", None), "value", None)
    return key if isinstance(key, str) else ""


def _names_beside(scene: Scene, wanted: str) -> tuple[list[str], bool]:
    """The keys of the thing that was asked, and whether it is data."""
    if listed := scene.says(r"(?:columns in the dataset|Should be one of):? (\[[^\]]*\])"):
        return list(ast.literal_eval(listed[1])), True
    for site, seen in scene.parts(ast.Subscript, ast.Attribute, ast.Call):
        held = (
            scene.seen(site.receiver if site.callee else site.part("value"))
            if site.callee or (not site.positionals and hasattr(site.node, "value"))
            else seen
        )
        if held.keys and wanted not in held.keys and not seen.type and (seen.lacking or site.callee):
            is_row = re.fullmatch(r"row|ex|examples?|item|sample|record|batch|[erx]", site.code.partition("[")[0])
            return list(held.keys), bool(is_row) or held.is_a("LazyDict", "Dataset", "DatasetDict", "NDFrame")
    return list(scene.last("table").get("columns", ())) if scene.passes_through("map") else [], True


def _nearest(wanted: str, names: list[str], columns: Mapping[str, Record] | None) -> list[str]:
    """By their part in training. `columns` is None for a dict that may hold anything."""
    by_lower = {name.lower().strip(): name for name in names}
    close = [name for group in _SYNONYMS if wanted.lower() in group for name in group if name in by_lower]
    if columns is None:
        return [by_lower[name] for name in close]
    parts = (
        name for name in by_lower if {wanted.lower(), *close} & {*name.split("_")} or name in wanted.lower().split("_")
    )
    texts = [name for name in names if columns.get(name, {}).get("kind") == "str" and name not in LABELS]
    wordiest = sorted(texts, key=lambda name: -columns[name]["characters"]) if wanted.lower() in _SYNONYMS[0] else []
    return [*(by_lower[name] for name in (*close, *parts)), *wordiest, *(names if len(names) == 1 else ())]


def _uses(scene: Scene, name: str, with_lists: bool = True) -> list[Site]:
    read = (site for site in scene.nodes(ast.Constant) if site.node.value == name)  # type: ignore[attr-defined]
    return [
        site
        for site in read
        if (isinstance(site.parent.node, ast.Subscript) and site.parent.is_read) or (with_lists and site.parent.is_read)
    ]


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
                old: [
                    new
                    for new in (meant(old, others, others), *_nearest(old, [*others, ""], {}))
                    if new and (new in LABELS) == (old in LABELS)
                ]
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


def placeholder(scene: Scene) -> Iterator[Remedy]:
    """A template names a field that its `format` is not given."""
    found, call = scene.says(r"KeyError: '(\w+)'"), scene.running("format", "format_map")
    if not (found and call) or any(seen.lacking for _, seen in scene.parts(ast.Subscript)):
        return
    for row in (site for site in call.positionals if call.callee == "format" and found[1] in scene.seen(site).keys):
        title, cause = "`format` is given the row as one value", "It fills named fields only from keywords."
        yield Remedy("fix:field-name", title, cause, "Unpack the row", row.replaced(f"**{row.operand}"))
    template = source(scene, call.receiver)
    given = [*(site.name for site in call.keywords), *(key for _, seen in scene.parts(ast.Name) for key in seen.keys)]
    spare = [name for name in dict.fromkeys(given) if name and f"{{{name}" not in template.code]
    if call.slot(found[1]) is None and spare:
        named = [site.name for site in call.keywords if site.name in spare]
        nearest = [meant(found[1], spare, spare), *_nearest(found[1], spare, {}), *(named if len(named) == 1 else ())]
        for new in list(filter(None, nearest))[:1]:
            edits = template.replaced(template.code.replace(f"{{{found[1]}}}", f"{{{new}}}"))
            yield misnamed("field", found[1], new, edits)


FOR_FAILURE = (placeholder, missing_name, absent_columns)
