"""Labels whose type does not suit the loss."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.common import on_datasets, with_classes
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit


def float_labels(scene: Scene) -> Iterator[Remedy]:
    """For several labels a row, and for regression."""
    name, column = scene.label
    is_multiple = column.get("depth") == 1 and scene.model_is("SequenceClassification")
    is_regression = column.get("depth") == 0 and scene.model.get("classes") == 1
    if column.get("kind") not in ("int", "bool") or not (is_multiple or is_regression):
        return
    title = "The labels are integers, and this loss needs floats"
    cause = f"{'Multi-label classification' if is_multiple else 'Regression'} compares the outputs with float labels."
    problem = []
    if is_multiple and scene.model.get("problem") != "multi_label_classification":
        problem = [
            e for m in scene.models for e in m.with_keyword("problem_type", m.literal("multi_label_classification"))
        ]
    for value in _label_values(scene, name):
        if edits := _as_floats(value):
            yield Remedy("fix:integer-labels", title, cause, "Make the labels floats", [*edits, *problem])
    if trainer := scene.trainer:
        kind, imports = trainer.name_for("datasets.Value")
        feature = f'{kind}("float32")'
        if is_multiple:
            sequence, more = trainer.name_for("datasets.Sequence")
            feature, imports = f"{sequence}({feature})", [*imports, *more]
        edits = on_datasets(scene, lambda dataset: f'{dataset}.cast_column("{name}", {feature})')
        yield Remedy(
            "fix:integer-labels", title, cause, "Cast the labels to floats", edits and [*edits, *imports, *problem]
        )


def _label_values(scene: Scene, name: str) -> Iterator[Site]:
    """The expressions that the user's code stores under the label's key."""
    for module in scene.modules.values():
        for node in module.nodes(ast.Assign):
            if getattr(getattr(node.targets[0], "slice", None), "value", None) == name:
                yield Site(scene.project, module, node.value)
        for mapping in module.nodes(ast.Dict):
            values = (v for k, v in zip(mapping.keys, mapping.values, strict=True) if getattr(k, "value", None) == name)
            yield from (Site(scene.project, module, value) for value in values)


def _as_floats(value: Site) -> list[Edit]:
    node = value.node
    while isinstance(node, ast.ListComp):
        node = node.elt
    inner = value.at(node)
    if isinstance(node, ast.Call) and inner.callee == "int":
        return inner.at(node.func).replaced("float")
    if isinstance(node, ast.Call) and inner.callee == "tensor":
        return inner.with_keyword("dtype", f"{inner.at(node.func).code.removesuffix('tensor')}float")
    return inner.replaced(f"float({inner.code})") if isinstance(node, ast.IfExp | ast.Compare) else []


def regression(scene: Scene) -> Iterator[Remedy]:
    name, column = scene.label
    if "float" not in column.get("kind", "") or column["depth"] or (scene.model.get("classes") or 1) == 1:
        return
    title, count = "The labels are floats, and the model is a classifier", scene.model["classes"]
    cause = f"With {count} outputs and float labels, the model expects {count} labels in each row."
    if not column["whole"]:
        yield Remedy(
            "fix:float-labels", title, cause, "Give the model one output, for regression", with_classes(scene, 1)
        )
    elif not column["missing"] and scene.trainer:
        value, imports = scene.trainer.name_for("datasets.Value")
        edits = on_datasets(scene, lambda dataset: f'{dataset}.cast_column("{name}", {value}("int64"))')
        yield Remedy("fix:float-labels", title, cause, "Cast the labels to integers", edits and [*edits, *imports])


def _crashed_in_loss(scene: Scene) -> Iterator[Remedy]:
    if scene.says(
        r"can't be cast to the desired output type|Found dtype Long|Expected input batch_size|floating point type"
    ):
        yield from float_labels(scene)
    if scene.says(r"Target size .* must be the same as input size|expected (scalar type|target dtype to be) Long"):
        yield from regression(scene)


FOR_FAILURE = (_crashed_in_loss,)
