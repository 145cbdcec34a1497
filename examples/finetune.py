"""Written for transformers 4.36. `triage check` finds what later releases no longer take."""

from transformers import TrainingArguments

args = TrainingArguments("out", evaluation_strategy="epoch", learning_rate=2e-5)
