"""A keyword that the call does not take: another name for one that it does, or one of a related class."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.common import as_seq2seq
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant
from triage.fix.repairs.sites import Site
from triage.quoting import quoted

OF_SEQ2SEQ = ("predict_with_generate", "generation_max_length", "generation_num_beams", "generation_config")
_FEW = 16
_PASSED_ON = {
    "from_pretrained": "num_labels id2label label2id problem_type ignore_mismatched_sizes device_map",
    "generate": """max_new_tokens max_length min_length num_beams do_sample temperature top_k top_p repetition_penalty
        num_return_sequences no_repeat_ngram_size length_penalty early_stopping pad_token_id eos_token_id""",
}
"""What these take through `**kwargs`."""
# By the ending of the callee's name: each parameter, and what people call it.
_USUAL_NAMES = {
    ("LoraConfig",): {
        "r": "rank lora_r lora_rank",
        "lora_alpha": "alpha",
        "lora_dropout": "dropout dropout_rate",
        "target_modules": "modules targets lora_target_modules",
        "task_type": "task",
    },
    ("TrainingArguments", "SFTConfig", "DPOConfig", "RewardConfig", "GRPOConfig", "KTOConfig"): {
        "num_train_epochs": "epochs num_epochs n_epochs train_epochs max_epochs",
        "learning_rate": "lr",
        "per_device_train_batch_size": "batch_size train_batch_size per_device_batch_size",
        "per_device_eval_batch_size": "eval_batch_size",
        "gradient_accumulation_steps": "accumulation_steps grad_accum_steps gradient_accumulation",
        "lr_scheduler_type": "scheduler lr_scheduler scheduler_type",
        "optim": "optimizer",
        "warmup_steps": "num_warmup_steps",
        "eval_steps": "evaluation_steps",
        "logging_steps": "log_steps",
        "output_dir": "save_dir out_dir output_path",
        "seed": "random_seed random_state",
    },
    ("Trainer",): {
        "args": "training_args training_arguments config",
        "train_dataset": "dataset train_data train_ds training_dataset",
        "eval_dataset": "val_dataset valid_dataset validation_dataset test_dataset eval_data",
        "data_collator": "collator collate_fn",
        "compute_metrics": "metrics",
        "peft_config": "lora_config",
    },
    ("train_test_split",): {"seed": "random_state", "random_state": "seed"},
    ("generate",): {"max_new_tokens": "max_tokens new_tokens", "num_beams": "beam_size", "do_sample": "sample"},
    ("argmax", "argmin", "sum", "mean", "max", "min", "concatenate", "stack", "squeeze"): {"axis": "dim"},
    ("shuffle",): {"seed": "random_state"},
    ("map",): {"num_proc": "num_workers", "remove_columns": "drop_columns"},
    ("DataLoader",): {"collate_fn": "data_collator collator"},
    ("Adam", "AdamW", "SGD"): {"lr": "learning_rate", "eps": "epsilon adam_epsilon"},
    ("_with_warmup", "get_scheduler"): {
        "num_warmup_steps": "warmup_steps",
        "num_training_steps": "t_total total_steps training_steps",
    },
}


def unexpected(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(?:unexpected keyword argument |not used by the model: \[)'(\w+)'")
    if not found or not scene.stack:
        return
    old = found[1]
    for call in (call for site in scene.stack for call in site.within(ast.Call)):
        if not (slot := call.slot(old)):
            continue
        title = f"`{call.callee}` has no parameter {quoted(old)}"
        if old in OF_SEQ2SEQ and call.callee == "TrainingArguments":
            cause = "It belongs to `Seq2SeqTrainingArguments`, and only `Seq2SeqTrainer` reads it."
            yield Remedy("fix:seq2seq-classes", title, cause, "Use both", as_seq2seq(scene.trainer, call))
        tables = (table for endings, table in _USUAL_NAMES.items() if call.callee.endswith(endings))
        usual = [new for table in tables for new, names in table.items() if old in names.split()]
        for new in usual or filter(None, [_parameter(scene, call, old)]):
            edits = [] if call.slot(new) else [slot.renamed(new)]
            yield Remedy("fix:keyword-name", title, f"Its name for that is `{new}`.", f"Pass `{new}`", edits)


def _parameter(scene: Scene, call: Site, old: str) -> str:
    """Of those that the call leaves unfilled. One that it must fill is likelier, and so is any of the user's own."""
    takes = scene.seen(call.function)
    names = [*takes.parameters[len(call.positionals) :], *_PASSED_ON.get(call.callee, "").split()]
    free = [name for name in names if not call.slot(name)]
    needed = [name for name in free if name in takes.required]
    is_own = scene.mentions(f"def {call.callee}(") or scene.mentions(f"class {call.callee}")
    return meant(old, free, free if is_own or len(takes.parameters) <= _FEW else needed) or (
        needed[0] if is_own and len(needed) == 1 else ""
    )


def missing(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(\w+)\(\) missing \d+ required (?:positional|keyword-only) arguments?: (.*)")
    for call, _ in scene.parts(ast.Call) if found else ():
        takes, wanted = scene.seen(call.function), re.findall(r"'(\w+)'", found[2] if found else "")
        if not {*wanted} <= {*takes.required}:
            continue
        given, title = [site.name for site in call.positionals], f"`{call.callee}` is given too few arguments"
        cause = f"It takes {', '.join(map(quoted, takes.required))}."
        visible = [name for _, name in call.module.bindings if call.module.reaching(name, call.node)]
        skipped = [name for name in takes.parameters[: len(given) + 1] if name not in given]
        if given and given[-1] == wanted[-1] and len(skipped) == 1:  # One in the middle is left out.
            following = call.positionals[takes.parameters.index(skipped[0])]
            edits = following.replaced(f"{skipped[0]}, {following.code}") if skipped[0] in visible else []
        else:
            values = {name: name if name in visible else meant(name, visible) for name in wanted}
            is_known = all(value and value not in given for value in values.values())
            edits = [e for name, value in values.items() if is_known for e in call.with_keyword(name, value)]
        yield Remedy("fix:missing-argument", title, cause, "Pass the variable of that name", edits)


def no_self(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(\w+)\(\) takes \d+ positional arguments? but \d+ (?:was|were) given")
    for site in (site for site in scene.nodes(ast.FunctionDef) if found and site.name == found[1]):
        if isinstance(site.parent.node, ast.ClassDef) and not re.search(
            r"\(\s*(self|cls)\b", site.code.partition(":")[0]
        ):
            start = site.module.code.index("(", site.module.span(site.node)[0]) + 1
            edit = site.module.document.edit(start, start, "self" if site.module.code[start] == ")" else "self, ")
            yield Remedy(
                "fix:no-self", f"`{site.name}` has no `self`", "A method is given its object first.", "Add it", [edit]
            )


def prompt_tokenizer(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("PromptTuningConfig", "MultitaskPromptTuningConfig")
    if not (call and scene.says("tokenizer_name_or_path can't be None")):
        return
    for made in [*scene.tokenizers, *scene.models][:1]:
        if given := made.argument("pretrained_model_name_or_path", 0):
            names = (name.code for name in given.within(ast.Name))
            is_ready = given.module is call.module and all(call.module.reaching(name, call.node) for name in names)
            yield Remedy(
                "fix:prompt-tokenizer",
                "Prompt tuning has no tokenizer for its initial text",
                "peft loads one itself, from `tokenizer_name_or_path`.",
                "Name the checkpoint that the script uses",
                call.with_keyword("tokenizer_name_or_path", given.code if is_ready else given.origin().code),
            )


def plain_arguments(scene: Scene) -> Iterator[Remedy]:
    if scene.says(rf"'TrainingArguments' object has no attribute '({'|'.join(OF_SEQ2SEQ)})'"):
        title, cause = "`Seq2SeqTrainer` is given plain arguments", "It reads options that only its own class has."
        yield Remedy("fix:seq2seq-classes", title, cause, "Use `Seq2SeqTrainingArguments`", as_seq2seq(scene.arguments))


def callback_keywords(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(r"\bon_\w+\(\) got an unexpected keyword argument"):
        return
    edits = []
    for site in scene.nodes(ast.FunctionDef):
        node = site.node
        assert isinstance(node, ast.FunctionDef)
        owner, given = site.module.enclosing(node, ast.ClassDef), node.args
        is_event = node.name.startswith("on_") and owner and any("Callback" in site.at(b).code for b in owner.bases)
        if is_event and not given.kwarg:
            end = max(site.module.span(item)[1] for item in ast.iter_child_nodes(given))
            edits.append(site.module.document.edit(end, end, ", **kwargs"))
    title, cause = (
        "A callback's method takes too few keywords",
        "`Trainer` passes it the model, the optimizer and more.",
    )
    yield Remedy("fix:callback-keywords", title, cause, "Accept `**kwargs`", edits)


def of_old_optimizer(scene: Scene) -> Iterator[Remedy]:
    """The import has been changed to torch's, and the call has not."""
    calls = scene.calls("torch.*AdamW|torch.*Adam") if scene.says("'(correct_bias|no_deprecation_warning)'") else []
    slots = [slot for call in calls for slot in map(call.slot, ("correct_bias", "no_deprecation_warning")) if slot]
    title, cause = "torch's optimizer is given an option of transformers' `AdamW`", "It has no such option."
    effect = "Bias is always corrected." * any(slot.name == "correct_bias" and slot.value is not True for slot in slots)
    yield Remedy("adamw-removed", title, cause, "Remove it", [slot.removed() for slot in slots], effect)


def misspelt(scene: Scene) -> Iterator[Remedy]:
    """The failing call takes any keyword, so its error is about the one that it then lacks."""
    for call, _ in scene.parts(ast.Call):
        takes = scene.seen(call.function).parameters
        free = [name for name in takes[len(call.positionals) :] if not call.slot(name)]
        for old in (site.name for site in call.keywords if site.name and site.name not in takes):
            if (slot := call.slot(old)) and (new := meant(old, free)) and scene.says(f"(?i){new}"):
                title, cause = f"`{call.callee}` ignores {quoted(old)}", f"Its name for that is `{new}`."
                yield Remedy("fix:keyword-name", title, cause, f"Pass `{new}`", [slot.renamed(new)])


FOR_FAILURE = (
    unexpected,
    missing,
    no_self,
    prompt_tokenizer,
    plain_arguments,
    callback_keywords,
    of_old_optimizer,
    misspelt,
)
