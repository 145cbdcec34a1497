"""Predictions and labels that a metric cannot compare."""

from triage.answer import Finding
from triage.explainers.general import edits
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.words import numbers_in
from triage.quoting import quoted

rules = Rules("metric")
explain = rules.explain


@rules.on("Target is {kind} but average='binary'")
def binary_average(crash: Crash, kind: str) -> Finding:
    return crash.says(
        "The metric's default is for two classes, and the labels have more",
        "Precision, recall and F1 need to be told how to combine the classes.",
        edits.with_keyword(crash, 'Pass `average="macro"` or `"weighted"`', "f1_score", "average", '"macro"'),
    )


@rules.on("can't handle a mix of {labels} and {predictions} targets")
def scores_as_classes(crash: Crash, labels: str, predictions: str) -> Finding:
    return crash.says(
        f"The labels are {quoted(labels)} and the predictions are {quoted(predictions)}",
        "A classification metric needs both as classes in one form. Logits and probabilities count as continuous.",
        "Turn scores or one-hot rows into class numbers with `argmax(-1)` or a threshold",
    )


@rules.on(
    "inconsistent numbers of samples: [{counts}]",
    "Mismatch in the number of predictions {counts}",
    "Length of values {counts}",
    "All arrays must be of the same length",
)
def lengths_differ(crash: Crash, counts: str = "") -> Finding:
    sizes = " and ".join(map(str, numbers_in(counts)[:3]))
    return crash.says(
        "Lists that must pair up have different lengths" + (f": {sizes}" if sizes else ""),
        "One was filtered, flattened, cut to the last batch, or taken from another split.",
        "Build them in the same loop, from the same rows",
    )


@rules.on("Input{}contains NaN", "contains infinity", "cannot convert float NaN to integer", "range of [nan, nan]")
def not_finite(crash: Crash) -> Finding:
    return crash.says(
        "The values given to this line contain NaN or infinity",
        "The data has missing values, or training diverged and the model now predicts NaN.",
        "Drop or fill the missing values. If the loss was NaN, lower the learning rate and clip the gradients",
        general=True,
    )


@rules.on(
    "Only one class present in y_true", "The least populated class in y has only", "does not match size of target_names"
)
def class_missing(crash: Crash) -> Finding:
    return crash.says(
        "A class has too few examples in this part of the data",
        "A small batch or split can miss a rare class altogether.",
        "Use the whole split, merge or drop the rare classes, or pass every class in `labels=`",
    )


@rules.on("X has {given#} features, but {model} is expecting {wanted#} features")
def other_features(crash: Crash, given: int, model: str, wanted: int) -> Finding:
    return crash.says(
        f"{quoted(model)} was fitted on {wanted} features, and this data was prepared with {given}",
        "Usually the vectorizer or encoder was fitted again on the test data, which gives it other columns.",
        "Call `fit_transform` on the training data only, and `transform` on the rest",
    )
