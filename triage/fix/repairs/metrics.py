"""What `compute_metrics` is given and returns, and how its results are read."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.quoting import quoted

_SCORES = ("f1_score", "precision_score", "recall_score", "precision_recall_fscore_support", "compute")


def logits_for_classes(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("accuracy_score", "classification_report", "confusion_matrix", *_SCORES)
    found = scene.says(r"mix of (binary|multiclass|multilabel-indicator) and continuous-multioutput")
    given = (call.argument("y_pred", 1) or call.argument("predictions")) if call and found else None
    if call and found and given:
        code = f"({given.operand} > 0).astype(int)" if "multilabel" in found[1] else f"{given.operand}.argmax(-1)"
        edits = call.before(f"{given.code} = {code}") if isinstance(given.node, ast.Name) else given.replaced(code)
        cause = "The predictions that `Trainer` passes are the model's scores for each class."
        yield Remedy("fix:logits-scored", "Logits are compared with labels", cause, "Turn them into classes", edits)


def not_a_dict(scene: Scene) -> Iterator[Remedy]:
    given = scene.trainer.argument("compute_metrics") if scene.trainer else None
    if not (given and scene.passes_through("evaluation_loop") and scene.says(r"'(numpy\.)?float\d*' object")):
        return
    edits = []
    for site in scene.nodes(ast.Return):
        function, value = site.module.enclosing(site.node, ast.FunctionDef), getattr(site.node, "value", None)
        if function and function.name == given.code and value and not isinstance(value, ast.Dict):
            name = site.at(value).callee.removesuffix("_score") or "score"
            edits += site.at(value).replaced(f"{{{site.literal(name)}: {site.at(value).code}}}")
    cause = "`Trainer` needs a dict of metrics by name."
    yield Remedy("fix:metrics-dict", "`compute_metrics` returns a bare number", cause, "Give it a name", edits)


def prefix(scene: Scene) -> Iterator[Remedy]:
    found, site = scene.says(r"KeyError: '(?!eval_)(\w+)'"), scene.failing_expression
    if (
        found
        and site
        and isinstance(site.node, ast.Subscript)
        and ".evaluate(" in site.at(site.node.value).origin().code
    ):
        edits = site.at(site.node.slice).replaced(site.literal(f"eval_{found[1]}"))
        cause = "`evaluate` puts `eval_` before the name of every metric."
        yield Remedy("fix:metric-prefix", f"There is no result `{found[1]}`", cause, f"Read `eval_{found[1]}`", edits)


def other_name(scene: Scene) -> Iterator[Remedy]:
    """A result is read under a longer or shorter name than `compute_metrics` gives it."""
    found, site = scene.says(r"KeyError: '((?:eval|test)_)(\w+)'"), scene.failing_expression
    given = scene.trainer.argument("compute_metrics") if scene.trainer else None
    if not (found and given and site and isinstance(site.node, ast.Subscript)):
        return
    functions = (item for item in scene.nodes(ast.FunctionDef) if getattr(item.node, "name", "") == given.code)
    keys = (key for item in functions for made in item.within(ast.Dict) for key in getattr(made.node, "keys", ()))
    names = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
    near = [name for name in names if name.lower() in found[2].lower() or found[2].lower() in name.lower()]
    if len(near) == 1:
        title, cause = f"There is no result `{found[1]}{found[2]}`", f"`{given.code}` calls it {quoted(near[0])}."
        edits = site.at(site.node.slice).replaced(site.literal(found[1] + near[0]))
        yield Remedy("fix:metric-name", title, cause, f"Read {quoted(found[1] + near[0])}", edits)


def rouge_scores(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"float\w*' object has no attribute 'mid'"):
        scores = (site for site in scene.nodes(ast.Attribute) if site.code.endswith(".mid.fmeasure"))
        edits = [edit for site in scores for edit in site.replaced(site.code.removesuffix(".mid.fmeasure"))]
        cause = "`evaluate` gives each ROUGE score as the F-measure itself."
        yield Remedy("load-metric-removed", "A ROUGE score has no `mid`", cause, "Use the number", edits)


def several_classes(scene: Scene) -> Iterator[Remedy]:
    call = scene.running(*_SCORES)
    if call and scene.says(r"Target is multi\w+(-indicator)? but average='binary'"):
        same = [
            site for site in scene.nodes(ast.Call) if site == call or re.match("(f1|precision|recall)_", site.callee)
        ]
        binary = (site for site in same if not (slot := site.slot("average")) or slot.value == "binary")
        yield Remedy(
            "fix:average",
            "The metric is for two classes, and the data has more",
            "Its `average` is `binary` unless another is given.",
            "Average over the classes",
            [edit for site in binary for edit in site.with_keyword("average", site.literal("macro"))],
            "Each class counts the same, however rare. `weighted` counts them by their rows.",
        )


FOR_FAILURE = (logits_for_classes, not_a_dict, prefix, other_name, rouge_scores, several_classes)
