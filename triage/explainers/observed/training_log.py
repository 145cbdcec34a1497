"""A log with no crash, whose numbers show that the model is not learning: the likely causes, and how to tell."""

from collections.abc import Iterator
from typing import NamedTuple

from triage.answer import Finding, Fix, Question
from triage.explainers.case import Case
from triage.explainers.observed.metrics import Symptom, trouble_in


class _Cause(NamedTuple):
    id: str
    title: str
    means: str
    """What the check prints if this is the cause."""
    fix: str


_BATCH = "batch = next(iter(trainer.get_train_dataloader()))\n"
_LABELS = 'print("labels:", (batch["labels"] != -100).sum(-1).tolist())\n'
_LENGTHS = 'print("tokens:", batch["attention_mask"].sum(-1).tolist())\n'
_NAN = 'print("NaN in:", [k for k, v in batch.items() if torch.is_tensor(v) and v.isnan().any()])\n'
_DTYPES = 'print("dtypes:", {p.dtype for p in model.parameters() if p.requires_grad}, "fp16:", trainer.args.fp16)\n'
_TRAINABLE = 'print("trainable:", sum(p.requires_grad for p in model.parameters()))\n'
_ADAPTER = 'print("adapter:", any("lora_" in name for name, _ in model.named_parameters()))\n'

_FLOAT16 = _Cause(
    "float16",
    "float16 overflows",
    "`dtypes` has float16, or `fp16` is True. Models that were trained in bfloat16 often exceed its range.",
    "Train with `bf16=True`, or in float32, and don't load the trainable weights in float16",
)
_BAD_BATCH = _Cause(
    "bad-batch",
    "Some batches hold NaN, or have no labels",
    "`NaN in` names a column, or `labels` shows zeros. If the first batch is sound, check the rest in a loop.",
    "Drop the rows that have missing values, or whose labels are all -100 after truncation",
)
_UNSTABLE = _Cause(
    "unstable",
    "The gradients explode, or a kernel's backward pass gives NaN",
    "The check shows neither. `torch.autograd.set_detect_anomaly(True)` then names the operation.",
    'Lower the learning rate; if the first step is NaN already, try `attn_implementation="eager"` without DeepSpeed',
)
_MARKER = _Cause(
    "marker-not-found",
    "Every label is masked with -100, because the response marker is not found",
    "`labels` shows zeros, and `tokens` differs from row to row.",
    "Use the marker of this model's chat template, tokenized with the space or newline before it",
)
_TRUNCATED = _Cause(
    "truncated",
    "Every label is masked with -100, because truncation cuts off the answers",
    "`labels` shows zeros, and `tokens` is the maximum length in every row.",
    "Raise the maximum length, or shorten the prompts",
)
_HIDDEN_NAN = _Cause(
    "hidden-nan",
    "The loss is NaN, which `Trainer` logs as 0",
    "`labels` is above 0. With `logging_nan_inf_filter=False` the log then shows NaN.",
    "Use bfloat16 or float32 in place of float16, and drop rows that have missing values",
)
_FOR_INFERENCE = _Cause(
    "adapter-frozen",
    "The adapter was loaded for inference, or frozen afterwards",
    "`trainable` is 0 and `adapter` is True. That is normal if you only run inference.",
    "Pass `is_trainable=True` to `PeftModel.from_pretrained`, and call `prepare_model_for_kbit_training` before it",
)
_ALL_FROZEN = _Cause(
    "all-frozen",
    "The model is frozen and has no adapter",
    "`trainable` is 0 and `adapter` is False: the adapter was merged or never added, or nothing was unfrozen.",
    "Train the model that `get_peft_model` returns, or unfreeze by a name that `model.named_parameters()` lists",
)
_MISCOUNTED = _Cause(
    "miscounted",
    "Only the count is wrong",
    "`trainable` is above 0. The count was printed too early, or DeepSpeed ZeRO-3 had partitioned the parameters.",
    "Count with `model.print_trainable_parameters()` just before training",
)
_CUT_OFF = _Cause(
    "no-gradient",
    "The gradient does not reach the trainable parameters",
    "`trainable` is above 0. The log may also have `None of the inputs have requires_grad=True`.",
    'Pass `gradient_checkpointing_kwargs={"use_reentrant": False}`, and remove any `.detach()` before the loss',
)
_SAME_REWARD = _Cause(
    "equal-rewards",
    "Every completion of a prompt gets the same reward, so there is nothing to learn from",
    "The update follows the differences between rewards. Completions that are all cut off or all wrong have none.",
    "Read some completions (`log_completions=True`), then raise `max_completion_length` or give partial rewards",
)

_CAUSES: dict[Symptom, tuple[str, tuple[_Cause, ...]]] = {
    "frozen": (_TRAINABLE + _ADAPTER, (_FOR_INFERENCE, _ALL_FROZEN, _MISCOUNTED)),
    "nan-loss": (_BATCH + _DTYPES + _NAN + _LABELS, (_FLOAT16, _BAD_BATCH, _UNSTABLE)),
    "nan-gradient": (_BATCH + _DTYPES + _NAN + _LABELS, (_FLOAT16, _UNSTABLE, _BAD_BATCH)),
    "zero-loss": (_BATCH + _LABELS + _LENGTHS, (_MARKER, _TRUNCATED, _HIDDEN_NAN)),
    "zero-gradient": (_TRAINABLE + _ADAPTER, (_FOR_INFERENCE, _CUT_OFF, _ALL_FROZEN)),
    "equal-rewards": ("", (_SAME_REWARD,)),
}


def explain(case: Case) -> Iterator[Finding]:
    trouble = trouble_in(case.report.text)
    if trouble is None:
        return
    check, causes = _CAUSES[trouble.symptom]
    hint = "" if case.workspace and case.workspace.observed else " Or start the job with `triage run --`, which checks."
    ask = f"{trouble.seen} To tell the causes apart, run the lines below before training.{hint}"
    for cause in causes:
        yield Finding(
            id=f"training-log:{cause.id}",
            title=cause.title,
            cause=f"{trouble.seen} {cause.means}" if len(causes) == 1 else f"{trouble.seen} {cause.title}.",
            role="cause" if len(causes) == 1 else "alternative",
            evidence=(trouble.seen,),
            fixes=(Fix(cause.fix),),
            question=Question(ask, cause.means, check) if check else None,
            general=True,
        )
