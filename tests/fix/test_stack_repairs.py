"""Scripts for old releases of trl, peft, datasets and pandas. Each asserts that its meaning has survived."""

import argparse

import pytest

from tests.fix.projects import added, assert_fixed_with, repaired
from tests.fix.test_repairs import START
from triage.fix.repairs.outdated.score_code import BASE, METHODS

pytestmark = pytest.mark.usefixtures("preloaded")

LANGUAGE_MODEL = """
tok = AutoTokenizer.from_pretrained("models/gpt2")
tok.pad_token = tok.eos_token
lm = AutoModelForCausalLM.from_pretrained("models/gpt2")
"""
CASES = {
    "a formatting function that the prompt column overrules": (
        LANGUAGE_MODEL
        + """
from trl import SFTTrainer
data = Dataset.from_dict({"prompt": texts, "completion": ["dog"] * 12})
def formatted(rows):
    return [f"hello {prompt}" for prompt in rows["prompt"]]
trainer = SFTTrainer(lm, TrainingArguments(**QUICK), train_dataset=data, formatting_func=formatted, tokenizer=tok)
assert tok.decode(trainer.train_dataset[0]["input_ids"]).startswith("hello the cat sat") and data[0]["prompt"]
""",
        '.select_columns(["text"])',
    ),
    "rows in a list, a text column beside a prompt, and packing with a collator": (
        LANGUAGE_MODEL
        + """
from trl import SFTConfig, SFTTrainer
rows = [{"prompt": "hello", "text": text} for text in texts]
collator = transformers.DataCollatorForSeq2Seq(tok)
args = SFTConfig(**QUICK, bf16=False, packing=True, max_seq_length=4)
trainer = SFTTrainer(lm, args, collator, train_dataset=rows, processing_class=tok)
assert tok.decode(trainer.train_dataset[0]["input_ids"]).startswith("the cat sat")
""",
        "Dataset.from_list(rows)",
        'packing_strategy="wrapped"',
    ),
    "parsed options, and a formatting function that returns a row": (
        LANGUAGE_MODEL
        + """
from trl import SFTConfig, SFTTrainer, TrlParser
parser = TrlParser([SFTConfig])
[args] = parser.parse_args_and_config(["--output_dir", "out"])
options = {name: value for name, value in zip(["max_length"], [2])}
data = Dataset.from_dict({"line": texts})
formatted = lambda row: {"text": row["line"]}
trainer = SFTTrainer(lm, args, train_dataset=data, processing_class=tok, formatting_func=formatted, **options)
assert tok.decode(trainer.train_dataset[0]["input_ids"]) == "the cat"
""",
        "parser.set_defaults(bf16=False)",
        "replace(args, **options)",
    ),
    "blocks of constant length": (
        LANGUAGE_MODEL
        + """
from trl import SFTConfig, SFTTrainer
from trl.trainer import ConstantLengthDataset
blocks = ConstantLengthDataset(tok, Dataset.from_dict({"text": texts}), "text", seq_length=5, chars_per_token=3)
trainer = SFTTrainer(lm, SFTConfig(**QUICK, bf16=False, packing=True), train_dataset=blocks, processing_class=tok)
assert {len(row["input_ids"]) for row in trainer.train_dataset} == {5}
""",
        "def ConstantLengthDataset(",
    ),
    "pairs that are tokenized and padded": (
        """
from trl import RewardConfig, RewardTrainer as Ranker
from trl.trainer.utils import RewardDataCollatorWithPadding
tok = AutoTokenizer.from_pretrained("models/bert")
model = AutoModelForSequenceClassification.from_pretrained("models/bert", num_labels=1)
pair = {"input_ids_chosen": [5, 6, 3], "attention_mask_chosen": [1, 1, 0]}
pair |= {"input_ids_rejected": [7, 3, 3], "attention_mask_rejected": [1, 0, 0]}
args, collator = RewardConfig(**QUICK, bf16=False), RewardDataCollatorWithPadding(tok)
trainer = Ranker(model, args, collator, train_dataset=Dataset.from_list([pair] * 4), tokenizer=tok)
assert next(iter(trainer.get_train_dataloader()))["attention_mask"].sum() == 12
""",
        ".map(without_padding)",
    ),
    "reward functions": (
        LANGUAGE_MODEL
        + """
from trl import GRPOConfig, GRPOTrainer
def correct(completions, solution):
    return [float(turns[0]["content"] == wanted) for turns, wanted in zip(completions, solution)]
data = Dataset.from_dict({"question": texts, "answer": texts})
args = GRPOConfig("out", max_steps=1, per_device_train_batch_size=1, num_generations=2, max_completion_length=2,
                  bf16=False)
GRPOTrainer(lm, [correct], args, train_dataset=data, processing_class=tok).train()
""",
        "gradient_accumulation_steps=2",
        "def correct(completions, answer, **kwargs):",
    ),
    "an adapter that is saved, loaded and trained again": (
        LANGUAGE_MODEL
        + """
from peft import AdaLoraConfig, LoraConfig, PeftModel, get_peft_model
AdaLoraConfig(tinit=5)
lm.resize_token_embeddings(len(tok) + 2)
get_peft_model(lm, LoraConfig(task_type="CAUSAL_LM"))
lm.print_trainable_parameters()
lm.save_pretrained("adapter", save_embedding_layers=True)
base = AutoModelForCausalLM.from_pretrained("models/gpt2")
again = PeftModel.from_pretrained(base, "adapter")
again(torch.tensor([[4, 5]]), labels=torch.tensor([[4, 5]])).loss.backward()
""",
        "total_step=5 + 1",
        "lm = get_peft_model(",
        "base.resize_token_embeddings(",
        "is_trainable=True",
    ),
    "columns and a metric": (
        """
from datasets import load_metric
data = Dataset.from_dict({"text": texts, "label": [0, 1, 1] * 4})
assert len(data["text"] + data["text"]) == 24
data.rename_column_("label", "labels")
metric = load_metric("glue", "mrpc")
metric.add_batch(predictions=torch.ones(12).long(), references=data["labels"])
assert metric.compute() == {"accuracy": 8 / 12, "f1": 0.8}
""",
        'data["text"][:]',
        'data = data.rename_column("label", "labels")',
        'LocalMetric("glue", "mrpc")',
    ),
    "pandas 3": (
        """
import pandas as pd
from sklearn.model_selection import train_test_split
frame = pd.DataFrame({"text": texts, "kind": ["b", "a"] * 6, "mood": ["up", "down"] * 6})
frame["kind"].replace({"b": 0, "a": 1}, inplace=True)
frame.mood[frame["mood"] == "up"] = 1
frame.loc[frame["mood"] == "down", "mood"] = 0
assert torch.tensor(frame[["kind", "mood"]].to_numpy())[0].tolist() == [0, 1]
train_test_split(frame.text.values)
first, rest = np.split(frame, [4])
assert len(first.text) == 4 and rest.iloc[0][1] == 0
frame = frame.groupby("kind").apply(lambda group: group.head(2)).reset_index(drop=True)
assert frame["kind"].tolist() == [0, 0, 1, 1]
frame = frame.fillna(method="ffill").drop("mood", 1)
""",
        "frame.text.to_numpy()",
        '.ffill().drop("mood", axis=1)',
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_repair_keeps_the_meaning(project, case):
    script, *wanted = CASES[case]
    result = repaired(project, START + script)
    assert_fixed_with(result, wanted)


def test_plain_values_in_a_file_from_elsewhere_are_allowed_by_name(project):
    import numpy as np
    import torch

    torch.save({"options": argparse.Namespace(rate=1), "best": np.float64(2)}, project / "given.pt")
    result = repaired(project, 'import argparse, numpy, torch\nassert torch.load("given.pt")["best"] == 2\n')
    assert result.outcome == "fixed", result.left
    assert "argparse.Namespace," in added(result) and "weights_only" not in result.diff


def test_a_metric_that_has_no_local_definition_is_left(project):
    result = repaired(project, 'import evaluate\nevaluate.load("bertscore")\n', rounds=1)
    assert (result.outcome, result.diff) == ("stuck", "")


ANSWERS = [{"id": "1", "answers": {"text": ["the red cat", "dog"]}}]


@pytest.mark.parametrize(
    ("name", "predictions", "references", "wanted"),
    [
        ("rouge", ["The cat, sat down"], ["the cat lay down"], {"rouge1": 3 / 4, "rouge2": 1 / 3, "rougeL": 3 / 4}),
        ("bleu", ["a b c d e"], [["a b c d f"]], {"bleu": (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25}),
        ("sacrebleu", ["a b c d"], [["a b c d e"]], {"score": 77.880078}),
        ("seqeval", [["B-X", "I-X", "B-X"]], [["B-X", "I-X", "O"]], {"overall_precision": 0.5, "overall_recall": 1}),
        ("squad", [{"id": "1", "prediction_text": "A cat."}], ANSWERS, {"exact_match": 0, "f1": 200 / 3}),
        ("recall", [1, 0], [1, 1], {"recall": 0.5}),
        ("wer", ["a x c d"], ["a b c"], 2 / 3),
    ],
)
def test_a_local_metric_gives_the_usual_number(name, predictions, references, wanted):
    names = {}
    exec(BASE + METHODS[name], names)
    found = names["LocalMetric"](name).compute(predictions=predictions, references=references)
    assert ({key: found[key] for key in wanted} if isinstance(wanted, dict) else found) == pytest.approx(wanted)
