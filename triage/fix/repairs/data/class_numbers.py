"""The numbers of classes: the user's own table of them, string labels in their own dataset, and the problem's type."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.common import on_datasets, with_classes
from triage.fix.repairs.origins import source
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted

_TABLE = r"(?i)(label|class|tag|sentiment|category|intent)\w*?(_?(2|to)_?(id|idx|index|int|num)s?|_?(map|mapping|dict))"
_NAMES = r"(?i)(label|class)(e?s|_names|_list)|classes"
STRINGS = r"dimensions 'str'|Unable to create tensor|data type 'str'|real number, not str|numpy.(object|str)_"
_TITLE = "The labels are strings"


def own_numbers(site: Site) -> str:
    """How the user's own table gives a class's number, as code with `{}` for the class. Empty if there is none."""
    for pattern, fits, code in (
        (_TABLE, bool, "{name}[{{}}]"),
        (_NAMES, _is_listed, "{name}.index({{}})"),
        (r"\w+", _is_numbered, "list({name}.values()).index({{}})"),
    ):
        for name in dict.fromkeys(name for _, name in site.module.bindings if re.fullmatch(pattern, name)):
            made = [site.at(item.value) for item in site.module.reaching(name, site.node) if item.value]
            is_ready = len(made) == 1 and (made[0].precedes(site) or made[0].definition != site.definition)
            if is_ready and fits(made[0]):
                return code.format(name=name)
    return ""


def _is_numbered(site: Site) -> bool:
    """As `{0: "spam", 1: "ham"}` is."""
    if not isinstance(site.node, ast.Dict) or len(site.node.keys) < 2:
        return False
    keys = [key and site.at(key).constant for key in site.node.keys]
    return keys == list(range(len(keys))) and all(isinstance(site.at(item).constant, str) for item in site.node.values)


def _is_listed(site: Site) -> bool:
    names = [item.constant for item in site.within(ast.Constant)] if isinstance(site.node, ast.List) else []
    return len(names) > 1 and len(set(names)) == len(names) and all(isinstance(name, str) for name in names)


def by_own_table(scene: Scene) -> Iterator[Remedy]:
    name, column = scene.label
    if scene.trainer and scene.says(STRINGS) and column.get("kind") == "str" and not column["depth"]:
        key, lookup = scene.trainer.literal(name), own_numbers(scene.trainer)
        number = lookup.format(f"row[{key}]")
        # A number that is written over a column of large strings, as pandas makes, becomes a string again.
        other = scene.trainer.literal("class_id")
        code = f".map(lambda row: {{{other}: {number}}}, remove_columns=[{key}]).rename_column({other}, {key})"
        edits = on_datasets(scene, lambda data: data + code) if lookup else []
        cause = f"The column {quoted(name)} holds strings, and the loss needs class numbers."
        yield Remedy("fix:string-labels", _TITLE, cause, "Number them as the script's own table does", edits)


def in_own_dataset(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Subscript, ast.Name) if scene.says(STRINGS) else ():
        is_made_tensor = site.parent.callee in ("tensor", "LongTensor") and re.search(
            r"(?i)label|target|\by\b", site.code
        )
        if not is_made_tensor or not (seen.is_a("str") or (seen.leaf and seen.leaf.is_a("str"))) or seen.numeral:
            continue
        cause, lookup = "A tensor holds only numbers.", own_numbers(site)
        if lookup:
            code = f"[{lookup.format('label')} for label in {site.code}]" if seen.leaf else lookup.format(site.code)
            yield Remedy(
                "fix:string-labels", _TITLE, cause, "Number them by the script's own table", site.replaced(code)
            )
        holder = site.part("value") if isinstance(site.node, ast.Subscript) else site
        stored = site.module.bindings.get(
            (site.module.enclosing(site.node, ast.ClassDef) or site.node, holder.code), []
        )
        if not lookup and not scene.last("data-frame") and len(stored) == 1 and stored[0].value:
            labels = site.at(stored[0].value)
            edits = labels.before(f"classes = sorted(set({labels.code}))")
            edits += labels.replaced(f"[classes.index(label) for label in {labels.code}]")
            effect = "Each dataset numbers its classes in alphabetical order, so check that each has every class."
            yield Remedy("fix:string-labels", _TITLE, cause, "Number the classes", edits, effect)


def several_labels(scene: Scene) -> Iterator[Remedy]:
    column = scene.label[1]
    is_fixed = column.get("depth") == 1 and column["longest"] == column["shortest"] and column.get("high", 2) <= 1
    if not (
        is_fixed and scene.model_is("SequenceClassification") and scene.says("Target size|batch_size|return a loss")
    ):
        return
    edits = with_classes(scene, column["longest"]) if scene.model.get("classes") != column["longest"] else []
    kind = "multi_label_classification"
    for model in (model for model in scene.models if (slot := model.slot("problem_type")) and slot.value != kind):
        edits += model.with_keyword("problem_type", model.literal(kind))
    title, cause = "The model is not set up for these labels", f"Each row has {column['longest']} labels of 0 or 1."
    yield Remedy("fix:multi-label", title, cause, "Give it an output for each", edits)


def label_key(scene: Scene) -> Iterator[Remedy]:
    """The rows' labels are made by the user's own code, under a key that the model does not take."""
    lacks = r"did not return a loss|KeyError: 'labels'|'NoneType'|Unable to create tensor|exactly one of input_ids"
    if not scene.says(lacks) or "labels" in scene.columns or "input_ids" not in scene.columns:
        return
    stored = [site.part("slice") for site in scene.nodes(ast.Subscript) if not site.is_read and site.definition]
    stored += [site.at(key) for site in scene.nodes(ast.Dict) for key in getattr(site.node, "keys", ()) if key]
    keys = {site.constant for site in stored if site.constant in scene.columns} - {"input_ids", "attention_mask"}
    keys = {key for key in keys if "str" not in scene.columns[str(key)]["kind"]} - {"token_type_ids"}
    for key in keys if len(keys) == 1 and (keys != {"label"} or scene.columns["label"]["depth"]) else ():
        sites = [site for site in stored if site.constant == key]
        made = [site.statement for site in sites]
        reads = (site for site in scene.nodes(ast.Subscript) if site.name == key and site.is_read)
        sites += [
            site.part("slice") for site in reads if site.statement not in made and re.match("batch|inputs", site.code)
        ]
        edits = [edit for site in sites for edit in site.replaced(site.literal("labels"))]
        cause = f"The model computes a loss only from `labels`, and yours are {quoted(str(key))}."
        yield Remedy("labels-missing", "The batches have no labels", cause, "Call them `labels`", edits)


def class_spelling(scene: Scene) -> Iterator[Remedy]:
    """The script's table abbreviates a class of the data, or has it in another case."""
    found = scene.says(r"KeyError: '([\w -]+)'")
    for site, seen in scene.parts(ast.Subscript) if found else ():
        table = source(scene, site.part("value"))
        if not (found and isinstance(table.node, ast.Dict)) or site.name or seen.type:
            continue
        keys = [table.at(key) for key in table.node.keys if key]
        is_numbering = all(type(table.at(value).constant) is int for value in table.node.values)
        alike = [key for key in keys if _is_same_class(str(key.constant), found[1])]
        if is_numbering and len(alike) == 1 and alike[0].constant != found[1]:
            title = f"{quoted(site.part('value').code)} has no class {quoted(found[1])}"
            cause, effect = f"It spells it {quoted(str(alike[0].constant))}.", "Check that the data has one spelling."
            edits = alike[0].replaced(site.literal(found[1]))
            yield Remedy("fix:class-name", title, cause, "Spell it as the data does", edits, effect)


def _is_same_class(one: str, other: str) -> bool:
    short, long = sorted((one.lower(), other.lower()), key=len)
    return short == long or (len(short) >= 3 and long.startswith(short) and long.isalpha())


FOR_FAILURE = (by_own_table, in_own_dataset, several_labels, label_key, class_spelling)
