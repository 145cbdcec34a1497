"""What trl's trainers now expect of the data and the model."""

import ast
import math
import re
from collections.abc import Iterator
from typing import Any

from triage.fix.repairs.common import on_datasets, set_argument
from triage.fix.repairs.scene import Remedy, Scene
from triage.quoting import quoted
from triage.rewrite.documents import Edit
from triage.rewrite.slots import literal

_PROMPTS = ("prompt", "instruction", "question", "query", "input")
_COMPLETIONS = ("completion", "output", "response", "answer")


def formatting_function(scene: Scene) -> Iterator[Remedy]:
    trainer = scene.trainer
    given = trainer.argument("formatting_func") if trainer and scene.passes_through("_prepare_dataset") else None
    if not given or not isinstance(given.node, ast.Name):
        return
    for function in (site for site in scene.nodes(ast.FunctionDef) if site.node.name == given.code):  # type: ignore[attr-defined]
        if re.search(r"in (range\(len\(|zip\()?\w+\[", function.code) and scene.says(
            "'list' object|index out of range|has no len"
        ):
            yield Remedy(
                "fix:formatting-func",
                "`formatting_func` is written for a batch",
                "trl now calls it with one row, and expects one string.",
                "Call it with a batch of that one row",
                given.replaced(f"lambda row: {given.code}({{name: [value] for name, value in row.items()}})[0]"),
            )


def text_field(scene: Scene) -> Iterator[Remedy]:
    found, trainer = scene.says(r"KeyError: '(text|prompt|completion|chosen|rejected|messages)'"), scene.trainer
    columns = scene.columns or scene.last("table").get("columns", {})
    if not (
        found
        and trainer
        and scene.failure
        and getattr(scene.failure.library_frame, "package", "") in ("trl", "datasets")
    ):
        return
    if not (scene.stack[0] == trainer.statement or scene.passes_through("train")):
        return
    texts = [name for name, column in columns.items() if column["kind"] == "str" and name.isidentifier()]
    title, cause = f"The dataset has no column {quoted(found[1])}", f"It has {', '.join(map(quoted, columns))}."
    prompt, completion = ([name for name in names if name in texts][:1] for names in (_PROMPTS, _COMPLETIONS))
    turns = [name for name, column in columns.items() if column["kind"] == "dict" and column["depth"] == 1]
    if trainer.callee.startswith("SFT") and len(turns) == 1:
        edits = on_datasets(scene, lambda data: f"{data}.rename_columns({trainer.literal({turns[0]: 'messages'})})")
        yield Remedy("sft-text-column-missing", title, cause, f"Rename {quoted(turns[0])} to `messages`", edits)
    elif trainer.callee.startswith("SFT") and prompt and completion and len(texts) == 2:
        names = {old: new for old, new in ((prompt[0], "prompt"), (completion[0], "completion")) if old != new}
        edits = on_datasets(scene, lambda data: f"{data}.rename_columns({trainer.literal(names)})")
        effect = "The two are joined with nothing between them, and only the completion is learned."
        yield Remedy("sft-text-column-missing", title, cause, "Train on prompts and completions", edits, effect)
    elif trainer.callee.startswith("SFT") and texts:
        name = max(texts, key=lambda name: columns[name]["characters"])
        effect = "The other columns are not trained on." if len(texts) > 1 else ""
        edits = set_argument(scene, "dataset_text_field", name) if len(texts) == 1 or not completion else []
        yield Remedy("sft-text-column-missing", title, cause, f"Train on {quoted(name)}", edits, effect)
    elif others := _preference_columns(texts):
        edits = on_datasets(scene, lambda data: f"{data}.rename_columns({trainer.literal(others)})")
        action = f"Rename {', '.join(f'{quoted(old)} to `{new}`' for old, new in others.items())}"
        yield Remedy("fix:column", title, cause, action, edits)


def _preference_columns(names: list[str]) -> dict[str, str]:
    patterns = {
        "prompt": "|".join(_PROMPTS),
        "chosen": "chosen|preferred|good|_j$",
        "rejected": "reject|dispreferred|bad|_k$",
    }
    found = {new: [name for name in names if re.search(pattern, name)] for new, pattern in patterns.items()}
    return {old[0]: new for new, old in found.items() if len(old) == 1 and new not in names}


def tokenized_twice(scene: Scene) -> Iterator[Remedy]:
    if scene.says("'list' object has no attribute 'numel'") and scene.last("trainer").get("library") == "trl":
        names = [name for name in ("input_ids", "attention_mask") if name in scene.columns]
        yield Remedy(
            "list-inputs-reach-trainer",
            "Columns that were tokenized beforehand reach the trainer as lists",
            "This trainer tokenizes the text itself, and passes other columns through unpadded.",
            "Give it the text columns only",
            on_datasets(scene, lambda data: f"{data}.remove_columns({names})") if names else [],
        )


def models(scene: Scene) -> Iterator[Remedy]:
    trainer = scene.trainer
    if (
        trainer
        and scene.says("`PeftModel` instance together with a `peft_config`")
        and (slot := trainer.slot("peft_config"))
    ):
        cause = "The model has the adapter already, from `get_peft_model`, and trl no longer ignores the second config."
        yield Remedy("fix:adapter-twice", "The adapter is added twice", cause, "Keep the model's own", [slot.removed()])
    reference = trainer.argument("ref_model", 1) if trainer else None
    if reference and scene.says(
        "`ref_model` cannot be (the same object|a `PeftModel`)|both a ref_model and a peft_config"
    ):
        cause = "trl makes the reference itself: from a copy of the model, or by switching its adapter off."
        edits = reference.replaced("None")
        yield Remedy("fix:ref-model", "This `ref_model` is not allowed", cause, "Let the trainer make it", edits)
    if scene.says("adapter to `lm_head` is not supported"):
        listed = filter(None, (site.argument("target_modules") for site in scene.calls("peft.*Config")))
        edits = []
        for site in (site.origin() for site in listed):
            if isinstance(names := literal(site.code), list):
                edits += site.replaced(site.literal([name for name in names if name != "lm_head"]))
        cause, effect = "trl reads its weight directly, so the adapter would never train.", "The head stays frozen."
        yield Remedy("lora-target-modules", "`lm_head` can't be adapted", cause, "Adapt the others", edits, effect)
    if scene.says("reward models require `num_labels=1`"):
        edits = [edit for site in scene.models for edit in site.with_keyword("num_labels", "1")]
        cause = "The reward is one number for each text."
        yield Remedy("fix:reward-head", "The reward model has several outputs", cause, "Give it one", edits)


def generations(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"batch.size \((\d+)\) must be (?:evenly )?divisible by .{0,40}?\((\d+)\)")
    if found and scene.says("generations") and int(found[1]) > 1:
        batch, wanted = int(found[1]), int(found[2])
        yield Remedy(
            "grpo-batch-not-divisible",
            "The batch does not hold whole groups of completions",
            f"A step has {batch} completions, and each prompt gets {wanted}.",
            f"Accumulate gradients over {wanted // math.gcd(batch, wanted)} times as many batches",
            _accumulate(scene, wanted // math.gcd(batch, wanted)),
            "The effective batch is larger, and there are fewer steps in an epoch.",
        )


def _accumulate(scene: Scene, factor: int) -> list[Edit]:
    slot = scene.arguments.slot("gradient_accumulation_steps") if scene.arguments else None
    present = slot.value if slot else 1
    return set_argument(scene, "gradient_accumulation_steps", present * factor) if isinstance(present, int) else []


def reward_function(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(
        r"TypeError: (\w+)\(\) got an unexpected keyword argument '(prompts|completion_ids|trainer_state)'"
    )
    given = scene.trainer.argument("reward_funcs", 1) if scene.trainer and found else None
    names = {site.code for site in given.origin().within(ast.Name)} if given else set()
    edits = []
    for site in scene.nodes(ast.FunctionDef):
        function: Any = site.node
        if function.name in names and function.args.args and not (function.args.kwarg or function.args.kwonlyargs):
            end = max(site.module.span(node)[1] for node in (*function.args.args, *function.args.defaults))
            edits.append(site.module.document.edit(end, end, ", **kwargs"))
    cause = "trl passes the prompts, the token ids, its state and every column of the dataset by keyword."
    yield Remedy("fix:reward-function", "A reward function takes too few keywords", cause, "Add `**kwargs`", edits)


FOR_FAILURE = (formatting_function, text_field, tokenized_twice, models, generations, reward_function)
