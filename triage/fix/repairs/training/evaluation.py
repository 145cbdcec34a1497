"""Faults that show only once the trainer evaluates."""

import ast
import difflib
from collections.abc import Iterator

from triage.fix.repairs.common import as_seq2seq, set_argument
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit
from triage.rewrite.slots import literal

_PREPROCESS = "preprocess_logits_for_metrics"
_OF_THE_RUN = ("runtime", "per_second", "epoch", "time")


def best_metric(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"is set to '(\w+)', which is not found.*?metrics are: (\[[^\]]*\])")
    listed = literal(found[2]) if found else None
    if found and isinstance(listed, list):
        names = [name.removeprefix("eval_") for name in listed if not name.endswith(_OF_THE_RUN)]
        yield from _other_metric(scene, found[1].removeprefix("eval_"), names)


def _never_computed(scene: Scene) -> Iterator[Remedy]:
    record = scene.last("trainer")
    wanted = (record.get("best_metric") or "loss").removeprefix("eval_")
    is_stock = record.get("type") in ("Trainer", "Seq2SeqTrainer") and not scene.mentions("Callback")
    if is_stock and not record["has_metrics"] and not wanted.endswith(("loss", *_OF_THE_RUN)):
        yield from _other_metric(scene, wanted, ["loss"])


def _other_metric(scene: Scene, wanted: str, names: list[str]) -> Iterator[Remedy]:
    others = [name for name in names if name != "loss"]
    close = [name for name in others if wanted.lower() in name.lower() or name.lower() in wanted.lower()]
    name = [*close, *difflib.get_close_matches(wanted, others, 1), *(others if len(others) == 1 else ()), "loss"][0]
    edits = set_argument(scene, "metric_for_best_model", name)
    if name == "loss" and scene.arguments and scene.arguments.slot("greater_is_better"):
        edits += set_argument(scene, "greater_is_better", False)
    yield Remedy(
        "best-metric-missing",
        f"The metric {quoted(wanted)} is never computed",
        f"`metric_for_best_model` names it, and an evaluation gives only {', '.join(map(quoted, names))}.",
        f"Choose the best checkpoint by {quoted(name)}",
        edits,
        "" if name in close else f"To choose by {quoted(wanted)}, return it from `compute_metrics`.",
    )


def ignored_ids(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("batch_decode", "decode")
    if not call or not scene.says(r"OverflowError|out of range|can't convert negative"):
        return
    tokenizer = call.receiver.code
    scope = call.at(call.module.scope(call.node)) if call.module.enclosing(call.node, ast.FunctionDef) else call
    where, imports = _numpy(call)
    edits = []
    for other in (site for site in scope.within(ast.Call) if site.callee in ("batch_decode", "decode")):
        ids = other.argument("sequences", 0)
        if ids and f"{ids.code} != -100" not in scope.code and f"{ids.code} == -100" not in scope.code:
            code = f"{where}({ids.code} != -100, {ids.code}, {tokenizer}.pad_token_id)"
            is_own_line = isinstance(ids.node, ast.Name) and call.module.scope(ids.node) is call.module.scope(
                other.statement.node
            )
            edits += other.before(f"{ids.code} = {code}") if is_own_line else ids.replaced(code)
    yield Remedy(
        "ignore-index-decoded",
        "The value -100 is decoded as a token",
        "`Trainer` pads labels, and predictions of different lengths, with -100, which is not a token id.",
        "Replace -100 with the padding id before decoding",
        edits and [*edits, *imports],
    )


def _numpy(site: Site) -> tuple[str, list[Edit]]:
    is_plain = "import numpy\n" in site.module.code
    return ("numpy.where", []) if is_plain else ("np.where", site.importing("import numpy as np"))


def no_eval_dataset(scene: Scene) -> Iterator[Remedy]:
    trainer = scene.trainer
    given = trainer.argument("train_dataset", 3) if trainer else None
    if not (trainer and given and scene.says(r"didn't pass an `eval_dataset`|requires an eval_dataset")):
        return
    title, cause = (
        "Evaluation is switched on, but there is nothing to evaluate on",
        "The trainer has no `eval_dataset`.",
    )
    if isinstance(given.node, ast.Subscript):
        holder = given.at(given.node.value).code
        value = scene.value(holder)
        names = [name for name in ("validation", "dev", "test") if value and name in value.items]
        for name in names[:1] or (["test"] if scene.mentions("train_test_split") else []):
            edits = trainer.with_keyword("eval_dataset", f"{holder}[{trainer.literal(name)}]")
            yield Remedy("eval-dataset-missing", title, cause, f"Evaluate on the split {quoted(name)}", edits)
    if not trainer.module.reaching("splits", trainer.node):
        edits = trainer.before(f"splits = {given.code}.train_test_split(test_size=0.1, seed=42)")
        edits += given.replaced(f"splits[{trainer.literal('train')}]")
        edits += trainer.with_keyword("eval_dataset", f"splits[{trainer.literal('test')}]")
        action, effect = "Hold out a tenth of the rows", "Those rows are not trained on."
        yield Remedy("eval-dataset-missing", title, cause, action, edits, effect)


def logits_for_ids(scene: Scene) -> Iterator[Remedy]:
    trainer, arguments = scene.trainer, scene.arguments
    if not (trainer and scene.passes_through("evaluation_loop")):
        return
    slot = arguments.slot("predict_with_generate") if arguments else None
    if scene.mentions("decode(") and scene.model.get("seq2seq") and not (slot and slot.value is True):
        edits = set_argument(scene, "predict_with_generate", True)
        edits += as_seq2seq(trainer, arguments)
        cause = "Unless the trainer generates, `compute_metrics` is given logits and not token ids."
        effect = "Evaluation is slower."
        yield Remedy("fix:logits-decoded", "Logits are decoded as text", cause, "Evaluate by generating", edits, effect)
    if scene.says(r"'tuple' object has no attribute|inhomogeneous shape") and not trainer.slot(_PREPROCESS):
        code = "lambda logits, labels: logits[0] if isinstance(logits, tuple) else logits"
        cause = "This model returns other tensors beside its logits, and `compute_metrics` is given them all."
        edits = trainer.with_keyword(_PREPROCESS, code)
        yield Remedy("fix:predictions-tuple", "The predictions are a tuple", cause, "Keep only the logits", edits)


FOR_FAILURE = (best_metric, ignored_ids, no_eval_dataset, logits_for_ids)
FORESEEN = (_never_computed,)
