"""Faults that lie outside the failing line: in a config, a launcher, a data file or an earlier statement."""

import json

import pytest

from tests.fix.projects import COMMAND, added, assert_fixed_with, repaired
from tests.fix.test_repairs import START
from tests.fix.test_stack_repairs import LANGUAGE_MODEL

pytestmark = pytest.mark.usefixtures("preloaded")

CASES = {
    "a base model for a sequence-to-sequence task, and text for labels": (
        """
tok = AutoTokenizer.from_pretrained("models/t5")
model = transformers.T5Model.from_pretrained("models/t5")
ids = tok(texts[:2], padding=True, return_tensors="pt").input_ids
assert model(input_ids=ids, lm_labels=ids)[0].dim() == 0
def encode(batch):
    rows = tok(batch["text"])
    rows["labels"] = batch["title"]
    return rows
data = Dataset.from_dict({"text": texts, "title": ["the cat"] * 12}).map(encode, batched=True)
collator = transformers.DataCollatorForSeq2Seq(tok)
Trainer(model, TrainingArguments(**QUICK), collator, data).train()
assert data[0]["labels"] == tok("the cat").input_ids
""",
        "AutoModelForSeq2SeqLM.from_pretrained",
        'text_target=batch["title"]',
    ),
    "a teacher with two classes, single numbers, and a blank text": (
        """
tok = AutoTokenizer.from_pretrained("models/bert")
student = AutoModelForSequenceClassification.from_pretrained("models/bert", num_labels=3)
teacher = AutoModelForSequenceClassification.from_pretrained("models/bert")
reviews = [*texts[:3], float("nan")]
batch = tok(reviews, padding=True, return_tensors="pt")
gap = student(**batch).logits - teacher(**batch).logits
assert gap.shape == (4, 3) and len(torch.cat([gap.sum(), gap.mean()])) == 2
""",
        "torch.hstack(",
        "isinstance(text, str)",
    ),
    "a stream with epochs": (
        LANGUAGE_MODEL
        + """
rows = Dataset.from_list([{"input_ids": [4, 6, 2], "labels": [4, 6, 2]}] * 10).to_iterable_dataset()
args = TrainingArguments("out", num_train_epochs=2, per_device_train_batch_size=4)
trainer = Trainer(lm, args, train_dataset=rows)
assert args.max_steps == 5
""",
        "sum(1 for _ in rows)",
    ),
    "an adapter in another folder, merged without its wrapper, and saved by the accelerator": (
        LANGUAGE_MODEL
        + """
from accelerate import Accelerator
from peft import LoraConfig, get_peft_model
get_peft_model(lm, LoraConfig(task_type="CAUSAL_LM")).save_pretrained("runs/adapter")
lm = AutoModelForCausalLM.from_pretrained("models/gpt2")
lm.load_adapter("runs/lora-adapter")
lm = lm.merge_and_unload()
accelerator = Accelerator()
accelerator.save_pretrained("merged")
assert transformers.AutoConfig.from_pretrained("merged").n_embd == 16
""",
        'PeftModel.from_pretrained(lm, "runs/adapter")',
        "accelerator.unwrap_model(lm)",
    ),
    "an optimizer for a model that is loaded again, and gradients that are never cleared": (
        """
lm = AutoModelForCausalLM.from_pretrained("models/llama")
optimizer = torch.optim.SGD(lm.parameters(), lr=0.1)
lm = AutoModelForCausalLM.from_pretrained("models/llama", use_cache=False)
ids = torch.tensor([[4, 6, 8, 2]])
for step in range(5):
    lm(ids, labels=ids).loss.backward()
    optimizer.step()
""",
        "optimizer.zero_grad()",
    ),
    "padding by hand, a misspelt keyword, and a stream's length": (
        """
tok = AutoTokenizer.from_pretrained("models/gpt2")
assert torch.tensor([tok.pad_token_id, 4]).tolist() == [2, 4]
lm = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_embd=8, n_layer=1, n_head=1))
assert transformers.pipeline("text-generation", model=lm, tokeniser=tok).tokenizer is tok
stream = Dataset.from_dict({"text": texts}).to_iterable_dataset()
assert len(stream) == 12
""",
        "tokenizer=tok",
    ),
    "a saved dataset, a path from another folder, prices, and a tracker that is absent": (
        LANGUAGE_MODEL
        + """
import pandas as pd
Dataset.from_dict({"price": ["$1.50", "$12"]}).save_to_disk("saved")
data = load_dataset("saved")
data.to_csv("prices.csv")
prices = pd.read_csv("../input/shop/prices.csv")["price"].astype(float)
assert prices.tolist() == [1.5, 12]
Trainer(lm, TrainingArguments(**QUICK, report_to="mlflow"))
""",
        'load_from_disk("saved")',
        'read_csv("prices.csv")',
        'find_spec("mlflow")',
    ),
    "Colab's drive and secrets, and a loader from an extension": (
        """
from google.colab import drive, userdata
drive.mount("/content/drive")
assert userdata.get("HF_HUB_OFFLINE") == "1"
Dataset.from_dict({"text": texts}).to_json("rows.jsonl")
path = "/content/drive/MyDrive/rows.jsonl"
assert len(load_dataset(path.split(".")[-1], data_files=path)["train"]) == 12
""",
        'if "google.colab" in sys.modules:',
        'path = "rows.jsonl"',
    ),
    "a template's row, an answer's start, a stream's options and heads that do not divide": (
        """
data = Dataset.from_list([{"question": "who", "answers": {"start": [4]}}])
assert data.map(lambda row: {"text": "Q: {question}".format(row)})[0]["text"] == "Q: who"
def ends(batch):
    found = []
    for answer in batch["answers"]:
        start = answer["start"]
        found.append(start + 3)
    return {"end": found}
assert data.map(ends, batched=True)[0]["end"] == 7
data.to_iterable_dataset().map(dict, num_proc=2)
lm = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_embd=16, n_layer=1))
""",
        ".format(**row)",
        "n_head=8",
    ),
    "a new config with its default vocabulary": (
        """
tok = AutoTokenizer.from_pretrained("models/gpt2")
tok.add_tokens([f"word{number}" for number in range(31000)])
config = transformers.BertConfig(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8)
transformers.BertModel(config)(torch.tensor([[len(tok) - 1]]))
""",
        "vocab_size=len(tok)",
    ),
    "string labels, and a table from numbers to names": (
        """
tok = AutoTokenizer.from_pretrained("models/bert")
SHOWN = {0: "spam", 1: "ham"}
data = Dataset.from_dict({"text": texts, "label": ["spam", "ham"] * 6}).map(lambda row: tok(row["text"]))
model = AutoModelForSequenceClassification.from_pretrained("models/bert")
trainer = Trainer(model, TrainingArguments(**QUICK), train_dataset=data, processing_class=tok)
trainer.train()
assert trainer.train_dataset["label"][:2] == [0, 1]
""",
        "list(SHOWN.values()).index(",
    ),
    "a rename the wrong way round": (
        """
data = Dataset.from_dict({"text": ["a"], "label": [1]})
assert data.rename_column("labels", "label")["labels"][0] == 1
""",
        'rename_column("label", "labels")',
    ),
    "another code for a language": (
        """
SOURCE, TARGET = "en", "ger"
data = Dataset.from_list([{"translation": dict(en="cat", de="Katze")}])
def pair(batch):
    return {"x": [t[SOURCE] for t in batch["translation"]], "y": [t[TARGET] for t in batch["translation"]]}
assert data.map(pair, batched=True)[0]["y"] == "Katze"
""",
        '"en", "de"',
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_repair_keeps_the_meaning(project, case):
    script, *wanted = CASES[case]
    result = repaired(project, START + script)
    assert_fixed_with(result, wanted)


def test_a_config_that_only_the_command_names_is_edited(project):
    (project / "run.json").write_text(json.dumps({"lora": {"dropout": 0.25, "target_modules": ["q_lin"]}}))
    script = """
import json, sys
from peft import LoraConfig, get_peft_model
with open(sys.argv[1]) as file:
    config = json.load(file)
model = get_peft_model(AutoModelForCausalLM.from_pretrained("models/llama"), LoraConfig(**config["lora"]))
"""
    result = repaired(project, START + script, ["python", "train.py", "run.json"])
    assert result.outcome == "fixed", (result.left, result.diff)
    assert added(result) == ['{"lora": {"lora_dropout": 0.25, "target_modules": ["q_proj"]}}']


@pytest.mark.parametrize(
    ("table", "given", "wanted"),
    [
        ("text\tlabel\nplain\t1\nso, so\t0\n", "", r'sep="\t"'),
        ("text;label\nplain;1\nfine;0\n", "", 'sep=";"'),
        ("text,label\nplain,1\nfine,0\n", r', delimiter="\t"', 'delimiter=","'),
    ],
)
def test_the_separator_is_taken_from_the_file(project, table, given, wanted):
    (project / "rows.csv").write_text(table)
    (project / "other.csv").write_text("a,b\n1,2\n")
    script = f"""
        import pandas as pd
        other = pd.read_csv("other.csv")
        assert pd.read_csv("rows.csv"{given})["label"].tolist() == [1, 0]
    """
    result = repaired(project, script)
    assert result.outcome == "fixed", (result.left, result.diff)
    assert len(added(result)) == 1 and wanted in result.diff


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.json", '{\'save_strategy\': \'no\', "run_name": "a,} None", "seed": 1, "do_eval": False,\n}'),
        ("run.yaml", "save_strategy: no\nrun_name: a,} None\n"),
    ],
)
def test_a_config_is_made_to_say_what_was_meant(project, name, text):
    (project / name).write_text(text)
    script = """
import json, sys, yaml
args = TrainingArguments("out", **LOAD(open(sys.argv[1])))
assert (args.save_strategy, args.run_name) == ("no", "a,} None")
""".replace("LOAD", "json.load" if name.endswith("json") else "yaml.safe_load")
    result = repaired(project, START + script, ["python", "train.py", name])
    assert result.outcome == "fixed" and list(result.after) == [name], (result.left, result.diff)


def test_a_notebooks_progress_bar_outlives_the_early_stop(project):
    script = """
from transformers.utils.notebook import NotebookProgressCallback
rows = [{"input_ids": [4, 6, 2], "labels": [4, 6, 2]}] * 32
args = TrainingArguments("out", eval_strategy="epoch", disable_tqdm=True)
Trainer(lm, args, train_dataset=rows, eval_dataset=rows, callbacks=[NotebookProgressCallback]).train()
"""
    result = repaired(project, START + LANGUAGE_MODEL + script)
    assert result.outcome == "healthy", result.left


FLAGS = """
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--batch_size", type=int, default=32)
    assert parser.parse_args().batch_size == 8
"""


def test_a_wrong_flag_is_renamed_in_the_launcher(project):
    (project / "run.sh").write_text("python train.py --batch-size 8\n")
    assert added(repaired(project, FLAGS, ["sh", "run.sh"])) == ["python train.py --batch_size 8"]


def test_a_wrong_flag_of_the_command_itself_becomes_an_alias(project):
    result = repaired(project, FLAGS, ["python", "train.py", "--batch-size", "8"])
    assert result.outcome == "fixed" and '"--batch_size", "--batch-size"' in result.diff


def test_options_of_generation_are_parsed_into_their_class(project):
    script = """
from transformers import HfArgumentParser
(args,) = HfArgumentParser(TrainingArguments).parse_dict({"output_dir": "out", "predict_with_generate": True})
assert args.predict_with_generate
"""
    result = repaired(project, START + script)
    assert result.outcome == "fixed" and "Seq2SeqTrainingArguments).parse_dict" in result.diff


def test_a_string_that_is_unpacked_is_not_taken_for_a_model(project):
    result = repaired(project, "for line in ['a b', '']:\n    word, tag = line.split()\n")
    assert (result.outcome, result.diff) == ("stuck", "")


def test_padding_in_the_labels_is_advice(project):
    script = """
rows = [{"input_ids": [4, 6, 2, 2, 2, 2], "labels": [4, 6, 2, 2, 2, 2]}] * 8
Trainer(lm, TrainingArguments(**QUICK), train_dataset=rows).train()
"""
    result = repaired(project, START + LANGUAGE_MODEL + script)
    assert (result.outcome, [finding.id for finding in result.advice]) == ("healthy", ["padding-in-labels"])


def test_a_command_that_runs_none_of_the_files_gets_no_edit(project):
    result = repaired(project, "from transformers import AdamW\n", [COMMAND[0], "absent.py"])
    assert (result.outcome, result.diff) == ("stuck", "")
