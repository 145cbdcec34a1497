"""What `compute_metrics` is given and returns, and how its results are read."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.mistakes.names import misnamed
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant

_SCORES = ("f1_score", "precision_score", "recall_score", "precision_recall_fscore_support", "compute")


def logits_for_classes(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("accuracy_score", "classification_report", "confusion_matrix", *_SCORES)
    found = scene.says(r"mix of (binary|multiclass|multilabel-indicator) and continuous-multioutput")
    given = (call.argument("y_pred", 1) or call.argument("predictions")) if call and found else None
    if call and found and given:
        code = f"({given.operand} > 0).astype(int)" if "multilabel" in found[1] else f"{given.operand}.argmax(-1)"
        is_probability = re.search(r"(?i)sigmoid|expit|prob|np\.exp", given.code + given.origin().code)
        code = code.replace("> 0)", "> 0.5)") if is_probability else code
        edits = call.before(f"{given.code} = {code}") if isinstance(given.node, ast.Name) else given.replaced(code)
        cause = "The predictions that `Trainer` passes are the model's scores for each class."
        yield Remedy("fix:logits-scored", "Logits are compared with labels", cause, "Turn them into classes", edits)


def never_reduced(scene: Scene) -> Iterator[Remedy]:
    """A classifier's `compute_metrics` fails, and nothing in it turns scores into classes."""
    function = scene.stack[0].definition if scene.stack and scene.passes_through("evaluation_loop") else None
    if (
        not function
        or not scene.model_is("Classification")
        or re.search(r"argmax|sigmoid|>", function.code.partition("\n")[2])
    ):
        return
    is_single = scene.model.get("classes", 1) > 1 and scene.label[1].get("kind") == "int"
    for site in (
        function.within(ast.Assign) if is_single and scene.says("ndarray|broadcast|scalar|shape|format") else ()
    ):
        names = getattr(site.node.targets[0], "elts", [])  # type: ignore[attr-defined]
        if len(names) == 2 and site.precedes(scene.stack[0]) and (name := site.at(names[0]).name):
            cause = "The predictions that `Trainer` passes are the model's scores for each class."
            edits = site.after(f"{name} = {name}.argmax(-1)")
            yield Remedy("fix:logits-scored", "Logits are taken for classes", cause, "Turn them into classes", edits)
            return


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
    """`evaluate` puts `eval_` before the name of every metric, and `predict` puts `test_`."""
    for site, seen in scene.parts(ast.Subscript) if scene.says("KeyError") else ():
        keys = scene.seen(site.part("value")).keys
        if site.part("value").callee == "evaluate" and scene.says(f"KeyError: '(?!eval_){re.escape(site.name)}'"):
            new = f"eval_{site.name}"
            yield misnamed(
                "metric",
                site.name,
                new,
                site.statement.replaced(site.statement.code.replace(site.code, site.code.replace(site.name, new))),
            )
        for start in (start for start in ("eval_", "test_") if seen.lacking and f"{start}runtime" in keys):
            names = [name.removeprefix(start) for name in keys]
            old = re.sub("^(eval|test|val)_", "", site.name)
            if new := old if old in names else meant(old, names, names):
                same = (other for other in scene.nodes(ast.Subscript) if other.code == site.code)
                edits = [e for other in same for e in other.replaced(other.code.replace(site.name, start + new))]
                yield misnamed("metric", site.name, start + new, edits)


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


FOR_FAILURE = (logits_for_classes, never_reduced, not_a_dict, prefix, rouge_scores, several_classes)
