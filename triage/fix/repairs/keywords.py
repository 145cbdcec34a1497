"""A keyword that the call does not take: another name for one that it does, or one of a related class."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.common import as_seq2seq
from triage.fix.repairs.scene import Remedy, Scene
from triage.quoting import quoted

_OF_SEQ2SEQ = ("predict_with_generate", "generation_max_length", "generation_num_beams", "generation_config")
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
    found = scene.says(r"unexpected keyword argument '(\w+)'")
    if not found or not scene.stack:
        return
    old = found[1]
    for call in (call for site in scene.stack for call in site.within(ast.Call)):
        if not (slot := call.slot(old)):
            continue
        title = f"`{call.callee}` has no parameter {quoted(old)}"
        if old in _OF_SEQ2SEQ and call.callee == "TrainingArguments":
            cause = "It belongs to `Seq2SeqTrainingArguments`, and only `Seq2SeqTrainer` reads it."
            yield Remedy("fix:seq2seq-classes", title, cause, "Use both", as_seq2seq(scene.trainer, call))
        tables = (table for endings, table in _USUAL_NAMES.items() if call.callee.endswith(endings))
        for new in (new for table in tables for new, usual in table.items() if old in usual.split()):
            edits = [] if call.slot(new) else [slot.renamed(new)]
            yield Remedy("fix:keyword-name", title, f"Its name for that is `{new}`.", f"Pass `{new}`", edits)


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
    if scene.says(rf"'TrainingArguments' object has no attribute '({'|'.join(_OF_SEQ2SEQ)})'"):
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


FOR_FAILURE = (unexpected, prompt_tokenizer, plain_arguments, callback_keywords)
