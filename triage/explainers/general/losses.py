"""Outputs and labels that a loss function cannot compare."""

import math

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import numbers_in

rules = Rules("loss")
explain = rules.explain


@rules.on("Expected input batch_size ({given#}) to match target batch_size ({wanted#})")
def rows(crash: Crash, given: int, wanted: int) -> Finding:
    small, large = sorted((given, wanted))
    if small and large % small == 0:
        cause = f"""One side has {large // small} values for each of the other's, as when one has a value per token and
            the other a value per example, or the labels are one-hot."""
    else:
        cause = (
            "The labels were padded, cut or shifted to another length than the inputs, or a reshape mixed the batch."
        )
    fix = "Give the loss logits of `[N, classes]` and labels of `[N]`; a language model's labels have its inputs' shape"
    return crash.says(f"The loss gets {given} rows of logits and {wanted} labels", cause, fix)


@rules.on(
    "Target size (torch.Size([{target}])) must be the same as input size (torch.Size([{output}]))",
    "target size (torch.Size([{target}])) that is different to the input size (torch.Size([{output}]))",
)
def shapes(crash: Crash, target: str, output: str) -> Finding:
    labels, logits = numbers_in(target), numbers_in(output)
    if math.prod(labels) == math.prod(logits):
        cause, fix = "They differ only by a dimension of size 1.", "Drop it with `.squeeze(-1)`, or use `.view_as`"
    elif labels == logits[:-1]:
        cause = (
            "The labels are class numbers, but this is the loss for yes-or-no labels. transformers picks it for floats."
        )
        fix = "Use cross-entropy with integer (`long`) labels, or one-hot encode them"
    else:
        cause, fix = "This loss compares them element by element.", "Give the model one output for each label"
    return crash.says(f"The loss gets outputs of shape {logits} and labels of shape {labels}", cause, fix)


@rules.on(
    "0D or 1D target tensor expected", "Expected target size [", "only batches of spatial targets", "multi-target not"
)
def layout(crash: Crash) -> Finding:
    return crash.says(
        "The labels' shape does not fit cross-entropy",
        "It takes the classes in dimension 1 of the logits, and labels that are class numbers, without that dimension.",
        "Flatten to `logits.view(-1, classes)` and `labels.view(-1)`; for one-hot labels, take `argmax` first",
    )


@rules.on("Expected floating point type for target with class probabilities")
def labels_like_logits(crash: Crash) -> Finding:
    return crash.says(
        "The labels have the same shape as the logits, so cross-entropy reads them as probabilities",
        "Class numbers have one dimension fewer than the logits. The labels are one-hot, or the logits lost theirs.",
        "Pass logits of `[N, classes]` and labels of `[N]`, or make one-hot labels `.float()`",
    )


@rules.on("all elements of {side} should be between 0 and 1")
def not_probabilities(crash: Crash, side: str) -> Finding:
    return crash.says(
        f"`BCELoss` got {'labels' if side == 'target' else 'outputs'} outside 0 to 1",
        "It takes probabilities. Raw logits are outside that range, and so is NaN.",
        "Scale the labels to 0 and 1" if side == "target" else "Use `BCEWithLogitsLoss` on the raw logits",
    )


@rules.on("to satisfy the constraint{}nan", "returned nan values in its", "is non-finite, so it cannot be clipped")
def diverged(crash: Crash) -> Finding:
    return crash.says(
        "The model's values have become NaN",
        "Training diverged, or a log, a square root or a division met 0, or the inputs hold NaN.",
        "Lower the learning rate, clip the gradients, check the inputs, and use bf16 or float32 in place of fp16",
        general=True,
    )


@rules.on("failed to converge", "did not converge", "not positive-definite", "Singular matrix")
def ill_conditioned(crash: Crash) -> Finding | None:
    if "LinAlg" not in crash.type and "linalg" not in crash.message:
        return None
    return crash.says(
        "The matrix is singular, or holds NaN or infinity",
        "A covariance from fewer samples than dimensions is singular, and low precision makes it worse.",
        "Check it with `isfinite`, compute in float64, and add a small multiple of the identity",
        general=True,
    )
