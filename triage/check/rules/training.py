"""Known mistakes in a trainer's settings that the source alone shows."""

import ast
import re
from collections.abc import Iterator

from triage.check.problem import Problem
from triage.check.rules.calls import Calls, CallSite
from triage.check.scan import Advice
from triage.releases.migrations.arguments import MODELS
from triage.rewrite import Insert, Keyword, Setting
from triage.rewrite.names import assigned
from triage.rewrite.patterns import matches
from triage.rewrite.slots import as_code, config_slots

_ARGUMENTS = "transformers.*TrainingArguments|trl.SFTConfig|trl.DPOConfig|trl.GRPOConfig|trl.RewardConfig|trl.KTOConfig"
_TRAINERS = "transformers.Trainer|transformers.Seq2SeqTrainer|trl.SFTTrainer"
_STRATEGY = ("eval_strategy", "evaluation_strategy")
_FROM_DEEPSPEED = {
    "train_micro_batch_size_per_gpu": "per_device_train_batch_size",
    "gradient_accumulation_steps": "gradient_accumulation_steps",
}
_INPUT_GRADIENTS = re.compile(r"requires?_grad|prepare_model_for|checkpointing_kwargs|reentrant|embed|wte|unsloth")
_TO_FLOAT32 = (
    "for param in $arg_model.parameters():\n    if param.requires_grad:\n        param.data = param.data.float()"
)


def check(calls: Calls) -> Iterator[Problem]:
    for arguments in calls.to(_ARGUMENTS):
        # A subclass may set any option in its own constructor.
        for rule in (_best_model, _both_precisions, _generations, _deepspeed) if "." in arguments.names[0] else ():
            yield from rule(arguments)
    for trainer in calls.to(_TRAINERS):
        made = trainer.made("args", 1)
        if made and matches(_ARGUMENTS, made.names[:2]) and "." in trainer.names[0] and "." in made.names[0]:
            yield from _no_evaluation_data(calls, trainer, made)
            yield from _no_length(trainer, made)
            yield from _weights(calls, trainer, made)
    for wrapper in calls.named("get_peft_model"):
        yield from _frozen_inputs(calls, wrapper)


def _best_model(call: CallSite) -> list[Problem]:
    evaluation, saving = call.value(*_STRATEGY, default="no"), call.value("save_strategy", default="steps")
    if call.value("load_best_model_at_end") is not True or ... in (evaluation, saving) or saving == "best":
        return []
    every, saves = call.value("eval_steps", "logging_steps"), call.value("save_steps", default=500)
    if evaluation != saving:
        name, value = ("eval_strategy", saving) if evaluation == "no" else ("save_strategy", evaluation)
        cause = f"It evaluates with the strategy `{evaluation}` and saves with `{saving}`."
    elif saving == "steps" and type(every) is int and type(saves) is int and every > 0 and saves % every:
        name, value = "save_steps", max(round(saves / every), 1) * every
        cause = f"It saves every {saves} steps, which is not a multiple of the {every} between evaluations."
    else:
        return []
    name = "evaluation_strategy" if name == "eval_strategy" and call.given.get("evaluation_strategy") else name
    rewrite = Keyword(call=call.names[0], name=name, value=as_code(value))
    advice = Advice(
        f"Set `{name}={as_code(value)}`", call.here(rewrite), "The schedule of checkpoints or evaluations changes."
    )
    title = "`load_best_model_at_end` needs a checkpoint at an evaluation"
    return call.report("best-model-strategy-mismatch", "load_best_model_at_end", title, cause, advice, "error")


def _both_precisions(call: CallSite) -> list[Problem]:
    if not (call.value("fp16") is True and call.value("bf16") is True):
        return []
    advice = Advice(
        "Keep only `bf16`",
        call.here(Keyword(call=call.names[0], name="fp16", remove=True)),
        "It needs an Ampere GPU or newer.",
    )
    return call.report("choice:fp16", "fp16", "`fp16` and `bf16` are both set", "At most one may be.", advice, "error")


def _generations(call: CallSite) -> list[Problem]:
    sizes = [call.value("per_device_train_batch_size", default=8), call.value("gradient_accumulation_steps", default=1)]
    group, batch = call.value("num_generations", default=8), [size for size in sizes if type(size) is int]
    is_derived = call.value("generation_batch_size", "steps_per_generation") is None and len(batch) == 2
    if not call.names[0].endswith("GRPOConfig") or not is_derived or type(group) is not int or group < 1:
        return []
    if batch[0] * batch[1] % group == 0 or not call.scan.libraries.at_least("trl 0.18"):
        return []
    cause = f"On one process a step has {batch[0] * batch[1]} completions, which can't be split into groups of {group}."
    advice = Advice("Make batch size, accumulation steps and processes multiply to a multiple of `num_generations`")
    return call.report(
        "grpo-batch-not-divisible", "num_generations", "The batch is not a whole number of groups", cause, advice
    )


def _deepspeed(call: CallSite) -> Iterator[Problem]:
    project, name = call.scan.project, call.value("deepspeed")
    document = project.config(project.find(name, call.module.path) or "") if isinstance(name, str) else None
    for slot in config_slots(document, document.tree) if document else ():
        option = _FROM_DEEPSPEED.get(slot.name)
        own = call.value(option) if option else None
        if type(own) is int and type(slot.value) is int and own != slot.value:
            rewrite = Setting(kind="key", name=slot.name, value='"auto"', path=slot.document.path)
            cause = f"{slot.document.path} has `{slot.name}` {slot.value}, and `{option}` is {own}."
            advice = Advice(f'Set `{slot.name}` to `"auto"`', (rewrite,), f"The value in the code, {own}, is used.")
            yield from call.report(
                "deepspeed-batch-mismatch", option or "", "DeepSpeed's config disagrees", cause, advice
            )


def _no_evaluation_data(calls: Calls, trainer: CallSite, arguments: CallSite) -> list[Problem]:
    strategy = arguments.value(*_STRATEGY)
    if strategy not in ("steps", "epoch") or trainer.value("eval_dataset") is not None or len(trainer.node.args) > 3:
        return []
    is_changed = any(f".{name} =" in calls.module.code for name in (*_STRATEGY, "eval_dataset"))
    return trainer.report(
        "eval-dataset-missing",
        "eval_dataset",
        "The trainer is to evaluate, but has no `eval_dataset`",
        f'The strategy is `"{strategy}"`, and it does not split the training data by itself.',
        Advice('Pass held-out rows as `eval_dataset`, or set `eval_strategy="no"`'),
        "error" if calls.scan.libraries.at_least("transformers 4.46") and not is_changed else "warning",
    )


def _no_length(trainer: CallSite, arguments: CallSite) -> list[Problem]:
    data = trainer.made("train_dataset")
    if not data or data.names[0] != "datasets.load_dataset" or data.value("streaming") is not True:
        return []
    if arguments.value("max_steps") not in (None, -1):
        return []
    cause = "A streamed data set has no length, so epochs can't be turned into steps."
    advice = Advice("Set `max_steps` to the rows to train on, divided by the total batch size")
    return trainer.report("iterable-needs-max-steps", "train_dataset", "A stream needs `max_steps`", cause, advice)


def _weights(calls: Calls, trainer: CallSite, arguments: CallSite) -> list[Problem]:
    """For a model that goes from its loader straight to the trainer."""
    model, code = trainer.made("model", 0), calls.module.code
    if (
        not model
        or not matches(MODELS, model.names)
        or any(word in code for word in ("peft", "add_adapter", "requires_grad", ".float()"))
    ):
        return []
    dtype, quantization = model.code("torch_dtype", "dtype").strip("\"'"), model.made("quantization_config")
    if any(
        call and call.value(name) is True for call in (model, quantization) for name in ("load_in_4bit", "load_in_8bit")
    ):
        cause, advice = (
            "Quantized weights are frozen, and the script adds no adapter.",
            Advice("Add a LoRA adapter with peft"),
        )
        return trainer.report("quantized-needs-adapters", "model", "A quantized model can't be trained", cause, advice)
    if arguments.value("fp16") is not True or arguments.value("deepspeed") is not None:
        return []
    if dtype in ("torch.float16", "float16", "torch.half"):
        cause = "Mixed precision keeps float32 weights, and its gradient scaler refuses float16 gradients."
        rewrite = Insert(before=trainer.names[0], code=_TO_FLOAT32)
        advice = Advice("Cast the trainable weights to float32", trainer.here(rewrite), "They take twice the memory.")
        return arguments.report("fp16-unscale", "fp16", "`fp16=True` can't train float16 weights", cause, advice)
    if dtype in ("torch.bfloat16", "bfloat16"):
        rename = Keyword(call=arguments.names[0], name="fp16", rename="bf16")
        advice = Advice("Train with `bf16`", arguments.here(rename), "It needs an Ampere GPU or newer.")
        cause = "Its gradient scaler has no CUDA kernel for bfloat16."
        return arguments.report(
            "grad-scaler-on-bfloat16", "fp16", "`fp16=True` can't train bfloat16 weights", cause, advice
        )
    return []


def _frozen_inputs(calls: Calls, wrapper: CallSite) -> list[Problem]:
    """peft prepares a model whose checkpointing is already on, so only what turns it on afterwards is at fault."""
    libraries, module = calls.scan.libraries, calls.module
    base, config = wrapper.made("model", 0), wrapper.made("peft_config", 1)
    if "transformers" not in libraries.versions or libraries.at_least("transformers 5.0"):
        return []
    if not (base and matches(MODELS, base.names) and config and config.names[0].endswith(".LoraConfig")):
        return []
    switches = calls.named("gradient_checkpointing_enable")
    if _INPUT_GRADIENTS.search(module.code) or not all(
        isinstance(call.node.func, ast.Attribute)
        and not call.node.args
        and assigned(module, call.node.func.value) is wrapper.node
        for call in switches
    ):
        return []
    trainers = calls.to("transformers.Trainer|transformers.Seq2SeqTrainer")
    own = (call for call in trainers if (model := call.made("model", 0)) and model.node is wrapper.node)
    if not switches and not any(
        (arguments := call.made("args", 1)) and arguments.value("gradient_checkpointing") is True for call in own
    ):
        return []
    rewrite = Insert(before="peft.get_peft_model", code="$arg0.enable_input_require_grads()")
    advice = Advice("Make the embeddings' output require gradients", wrapper.here(rewrite), "It takes a little memory.")
    cause = "A checkpointed block gets gradients only if its input needs them, and LoRA freezes the embeddings."
    title = "Gradient checkpointing cuts the adapters off from the loss"
    return wrapper.report("checkpointing-frozen-inputs", "get_peft_model", title, cause, advice)
