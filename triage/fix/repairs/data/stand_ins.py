"""A stand-in for what a library takes: a data frame or a slice for a dataset, a dict for arguments, a bare list."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.common import on_datasets
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_OF_DATASETS = ("from_pandas", "from_dict", "from_list", "from_csv", "from_json", "from_generator")


def _as_dataset(site: Site) -> list[Edit]:
    name, imports = site.name_for("datasets.Dataset")
    return [*site.replaced(f"{name}.from_pandas({site.code})"), *imports]


def data_frame(scene: Scene) -> Iterator[Remedy]:
    edits = []
    for call in scene.calls("datasets.DatasetDict") if scene.says("should be of type `Dataset`.*DataFrame") else ():
        values = [site.part("value") for site in call.keywords]
        values += [site.at(node) for site in call.positionals for node in getattr(site.node, "values", ())]
        edits += [edit for site in values if not site.origin().callee.startswith("from_") for edit in _as_dataset(site)]
    title, cause = "A data frame is taken for a dataset", "`datasets` has a table of its own."
    yield Remedy("fix:data-frame", title, cause, "Convert it", list(dict.fromkeys(edits)))


def other_class(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(rf"'Dataset' has no attribute '({'|'.join(_OF_DATASETS)})'") or not scene.stack:
        return
    calls = (call for call in scene.nodes(ast.Call) if call.callee in _OF_DATASETS and call.receiver.code == "Dataset")
    is_free = not any(name == "datasets" for _, name in scene.stack[0].module.bindings)
    name, line = (
        ("datasets.Dataset", "import datasets")
        if is_free
        else ("HFDataset", "from datasets import Dataset as HFDataset")
    )
    edits = [edit for call in calls for edit in (*call.receiver.replaced(name), *call.importing(line))]
    title, cause = "`Dataset` is torch's class here", "That of `datasets` has the same name."
    yield Remedy("fix:other-dataset", title, cause, "Name the other one", list(dict.fromkeys(edits)))


def sliced(scene: Scene) -> Iterator[Remedy]:
    trainer = scene.trainer
    if not scene.says(r"KeyError: \d|'dict' object has no attribute '(map|shuffle|column_names|train_test)"):
        return
    given = [trainer.argument("train_dataset", 3), trainer.argument("eval_dataset", 4)] if trainer else []
    edits = []
    for site in dict.fromkeys(
        site.origin() for site in (*given, *(site for site, _ in scene.parts(ast.Name, ast.Subscript))) if site
    ):
        cut = site.part("slice").node if isinstance(site.node, ast.Subscript) else None
        if isinstance(cut, ast.Slice) and not cut.step and "-" not in site.part("slice").code:
            data = site.part("value").code
            ends = (
                site.at(cut.lower).code if cut.lower else "",
                site.at(cut.upper).code if cut.upper else f"len({data})",
            )
            edits += site.replaced(f"{data}.select(range({', '.join(filter(None, ends))}))")
    title, cause = "A slice of a dataset is a dict of columns", "It is no longer a dataset."
    yield Remedy("fix:sliced-dataset", title, cause, "Take those rows with `select`", edits)


def names_of_splits(scene: Scene) -> Iterator[Remedy]:
    is_of_splits = scene.says(r"Column to remove \[[^\]]*'train'")
    for site, _ in scene.parts(ast.keyword) if is_of_splits else ():
        names = site.part("value").origin()
        if site.name == "remove_columns" and names.name == "column_names":
            edits = names.part("value").followed_by(f"[{site.literal('train')}]")
            title, cause = "The data is a `DatasetDict`", "Its `column_names` are by split."
            yield Remedy("fix:splits", title, cause, "Take those of `train`", edits)


def never_mapped(scene: Scene) -> Iterator[Remedy]:
    if not (scene.failure and scene.last("trainer")) or "input_ids" in scene.columns or scene.mentions("Transform"):
        return
    functions = {call.definition for call in scene.tokenizer_calls if call.definition}
    spare = [site for site in functions if site.parent.node is site.module.tree and site.name not in site.module.uses]
    for function in spare if len(spare) == 1 else ():
        edits = on_datasets(scene, lambda data: f"{data}.map({function.name}, batched=True)")  # noqa: B023
        title, cause = f"{quoted(function.name)} is never used", "So the rows are not tokenized."
        yield Remedy("fix:untokenized", title, cause, "Map it over the data", edits)


def bare_ids(scene: Scene) -> Iterator[Remedy]:
    is_bare = scene.says(r"returns a variable of type <class '(list|torch.Tensor|str)'>")
    mapping = scene.running("map") if is_bare else None
    given = mapping.argument("function", 0) if mapping else None
    if not given:
        return
    returns = (site for site in scene.nodes(ast.Return) if site.definition and site.definition.name == given.name)
    values = [given.part("body")] if isinstance(given.node, ast.Lambda) else [site.part("value") for site in returns]
    edits = []
    for value in values:
        if value.callee == "encode":
            edits += value.function.replaced(value.receiver.code)
        elif value.name == "input_ids" or scene.says("<class 'str'>") or _is_texts(value):
            edits += value.replaced(
                f"{{{value.literal(value.name if value.name == 'input_ids' else 'text')}: {value.code}}}"
            )
    title, cause = "`map`'s function returns no dict", "It must name the columns that it makes."
    yield Remedy("fix:map-result", title, cause, "Return them by name", edits)


def _is_texts(value: Site) -> bool:
    return isinstance(getattr(value.origin().node, "elt", None), ast.JoinedStr)


def settings_as_dict(scene: Scene) -> Iterator[Remedy]:
    trainer = scene.trainer if scene.says("'dict' object has no attribute") else None
    given = trainer.argument("args", 1) if trainer and trainer.statement in scene.stack else None
    if trainer and given and scene.seen(given).is_mapping:
        name, imports = given.name_for(f"transformers.{'Seq2Seq' * ('Seq2Seq' in trainer.callee)}TrainingArguments")
        title, cause = "The trainer's arguments are a dict", f"It takes a `{name}`."
        yield Remedy("fix:wrong-form", title, cause, "Make one", [*given.replaced(f"{name}(**{given.code})"), *imports])


def not_loaded(scene: Scene) -> Iterator[Remedy]:
    for call, _ in scene.parts(ast.Call):
        first = scene.seen(call.positionals[0]) if call.positionals else None
        is_config = first and first.is_a("PreTrainedConfig", "PretrainedConfig")
        name = "from_config" if is_config else "from_pretrained"
        is_direct = re.match(r"Auto[A-Z]", call.callee) and scene.says("is designed to be instantiated")
        if is_direct or (is_config and call.callee == "from_pretrained" and call.receiver.name.startswith("Auto")):
            owner = call.function if is_direct else call.receiver
            title, cause = f"`{owner.code}` is made in the wrong way", f"From this argument, it is made with `{name}`."
            yield Remedy("fix:constructor", title, cause, "Call that", call.function.replaced(f"{owner.code}.{name}"))


FOR_FAILURE = (data_frame, other_class, sliced, names_of_splits, never_mapped, bare_ids, settings_as_dict, not_loaded)
