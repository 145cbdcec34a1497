"""trl drops each row whose labels are all masked. When that is every row, the job crashes on an empty dataset."""

from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case


def explain(case: Case) -> Iterator[Finding]:
    if "num_samples=0" in case.failure.message and "Dropping fully masked examples" in case.report.text:
        yield Finding(
            id="training-log:all-rows-masked",
            title="Every label is masked with -100, so trl dropped every row",
            cause="`SFTTrainer` removes rows that have nothing to learn from, and none was left. Either `max_length` "
            "cuts each row off before its answer, or the masking found no answer in any row.",
            evidence=("the log shows trl dropping fully masked examples",),
            fixes=(
                Fix("Raise `max_length` in `SFTConfig` above the length of the prompts", cost="It needs more memory."),
                Fix("If you build `labels` yourself, check that the response marker is found in the token ids"),
            ),
        )
