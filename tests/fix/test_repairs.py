"""Each repair, on a real crash of a tiny model. A script has several faults, to share its start-up."""

import json

import pytest

from tests.fix.projects import assert_fixed_with, repaired

pytestmark = pytest.mark.usefixtures("preloaded")

START = """\
import numpy as np, torch, transformers
from datasets import Dataset, load_dataset
from torch.utils.data import DataLoader
from transformers import AutoTokenizer, Trainer, TrainingArguments
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoModelForSequenceClassification
texts = ["the cat sat", "a dog ran on the mat", "hello", "good dog is good"] * 3
QUICK = dict(output_dir="out", max_steps=2, per_device_train_batch_size=4)
"""
CASES = {
    "a pad token, added tokens and no labels": (
        """
tok = AutoTokenizer.from_pretrained("models/gpt2")
lm = AutoModelForCausalLM.from_pretrained("models/gpt2")
tok.add_special_tokens({"additional_special_tokens": ["<q>"]})
data = Dataset.from_dict({"text": texts})
data = data.map(lambda b: tok(["<q> " + t for t in b["text"]], padding=True), batched=True)
Trainer(lm, TrainingArguments(**QUICK), train_dataset=data).train()
""",
        "tok.pad_token = tok.eos_token",
        "lm.resize_token_embeddings(len(tok))",
        "data_collator=transformers.DataCollatorForLanguageModeling(tok, mlm=False)",
    ),
    "a classifier made in a function, with labels from 1": (
        """
def build(tokenizer):
    return AutoModelForSequenceClassification.from_pretrained("models/llama", num_labels=3)
tokenizer = AutoTokenizer.from_pretrained("models/llama")
tokenizer.pad_token = tokenizer.eos_token
data = Dataset.from_dict({"text": texts, "stars": [1, 2, 3] * 4}).map(lambda row: tokenizer(row["text"]))
Trainer(build(tokenizer), TrainingArguments(**QUICK), train_dataset=data).train()
""",
        'data = data.rename_column("stars", "labels")',
        'row["labels"] - 1',
        "model.config.pad_token_id = tokenizer.pad_token_id",
        "DataCollatorWithPadding(tokenizer)",
    ),
    "string labels, a wrong column and split, long rows and metrics": (
        """
from sklearn.metrics import f1_score
tok = AutoTokenizer.from_pretrained("models/bert")
data = Dataset.from_dict({"body": [t * 9 for t in texts], "label": ["b", "a", "c"] * 4})
data = data.train_test_split(test_size=6, seed=0)
data = data.map(lambda b: tok(b["text"]), batched=True)
model = AutoModelForSequenceClassification.from_pretrained("models/bert")
args = TrainingArguments(**QUICK, eval_strategy="epoch", load_best_model_at_end=True, metric_for_best_model="f1")
def metrics(p):
    return {"macro_f1": f1_score(p.label_ids, p.predictions.argmax(-1))}
Trainer(model, args, None, data["train"], data["validation"], processing_class=tok, compute_metrics=metrics).train()
""",
        'tok(b["body"], truncation=True, max_length=16)',
        'class_encode_column("label")',
        "num_labels=3",
        'data["test"]',
        'metric_for_best_model="macro_f1"',
        'average="macro"',
    ),
    "string labels in two datasets, of which one lacks a class": (
        """
tok = AutoTokenizer.from_pretrained("models/bert")
train = Dataset.from_dict({"text": texts, "label": ["b", "a", "c"] * 4}).map(lambda row: tok(row["text"]))
held = Dataset.from_dict({"text": texts, "label": ["c", "b"] * 6}).map(lambda row: tok(row["text"]))
model = AutoModelForSequenceClassification.from_pretrained("models/bert", num_labels=3)
trainer = Trainer(model, TrainingArguments(**QUICK), None, train, held, processing_class=tok)
trainer.train()
assert trainer.eval_dataset["label"][:2] == [2, 1]
""",
        'cast_column("label", label_classes)',
    ),
    "several labels a row, and nothing to evaluate or resume": (
        """
tok = AutoTokenizer.from_pretrained("models/bert")
data = Dataset.from_dict({"text": texts, "labels": [[0, 1, 1], [1, 0, 0]] * 6}).map(lambda row: tok(row["text"]))
model = AutoModelForSequenceClassification.from_pretrained("models/bert", num_labels=3)
trainer = Trainer(model, TrainingArguments(**QUICK, eval_strategy="epoch"), train_dataset=data, processing_class=tok)
trainer.train(resume_from_checkpoint=True)
""",
        "train_test_split(test_size=0.1",
        "get_last_checkpoint(trainer.args.output_dir)",
        'Value("float32")',
        'problem_type="multi_label_classification"',
    ),
    "regression, with tensors made too early": (
        """
tok = AutoTokenizer.from_pretrained("models/bert")
data = Dataset.from_dict({"text": texts, "label": [0.5, 1.25] * 6})
data = data.map(lambda row: tok(row["text"], padding="max_length", max_length=8, return_tensors="pt"))
model = AutoModelForSequenceClassification.from_pretrained("models/bert")
Trainer(model, TrainingArguments(**QUICK), train_dataset=data).train()
""",
        "max_length=8))",
        "num_labels=1",
    ),
    "seq2seq": (
        """
from peft import LoraConfig, get_peft_model
tok = AutoTokenizer.from_pretrained("models/t5")
model = AutoModelForCausalLM.from_pretrained("models/t5")
model = get_peft_model(model, LoraConfig(task_type="SEQ_2_SEQ_LM", target_modules=["q_proj", "v_proj"]))
data = Dataset.from_dict({"source": texts, "target": texts[::-1]})
data = data.map(lambda b: tok.prepare_seq2seq_batch(b["source"], b["target"], padding=False), batched=True)
def metrics(p):
    predictions, labels = p
    return {"same": tok.batch_decode(predictions) == tok.batch_decode(labels)}
args = TrainingArguments(**QUICK)
trainer = Trainer(model, args, train_dataset=data, processing_class=tok, compute_metrics=metrics)
trainer.evaluate(data)
summarise = transformers.pipeline("summarization", model="models/t5")
assert "summary_text" in summarise("the cat", max_length=5)[0]
""",
        "AutoModelForSeq2SeqLM.from_pretrained(",
        'target_modules=["q", "v"]',
        "DataCollatorForSeq2Seq(tok)",
        "predict_with_generate=True",
        "labels = np.where(labels != -100, labels, tok.pad_token_id)",
        'summarise = seq2seq_pipeline("summarization"',
    ),
    "a loop over tensors": (
        """
tokenizer = AutoTokenizer.from_pretrained("models/bert")
model = AutoModelForSequenceClassification.from_pretrained("models/bert").train()
ids = tokenizer(Dataset.from_dict({"text": texts})["text"], return_tensors="pt")["input_ids"]
labels = torch.tensor([1, 2] * 6)
optimizer = torch.optim.AdamW(model.parameters())
for x, y in DataLoader(torch.utils.data.TensorDataset(ids, labels), batch_size=4):
    loss, logits = model(x, labels=y)
    loss.backward()
    optimizer.step()
print(np.float(loss.item()))
torch.save(model, "model.pt")
torch.load("model.pt")
""",
        "list(Dataset",
        "padding=True",
        "labels = torch.tensor([1, 2] * 6) - 1",
        "return_dict=False",
        "print(float(",
        "weights_only=False",
    ),
    "a loop over a dataset": (
        """
tokenizer = AutoTokenizer.from_pretrained("models/bert")
model = AutoModelForSequenceClassification.from_pretrained("models/bert").train()
data = Dataset.from_dict({"text": texts, "label": [0, 1] * 6})
data = data.map(lambda b: tokenizer(b["text"], padding=True), batched=True, remove_columns=["text", "idx"])
optimizer = torch.optim.AdamW(model.parameters())
for batch in DataLoader(data, batch_size=4):
    outputs = model(**{name: value.to("cpu") for name, value in batch.items()})
    outputs.loss.backward()
    optimizer.step()
    torch.nn.functional.cross_entropy(outputs.logits, torch.ones(4))
""",
        'remove_columns=["text"]',
        '.with_format("torch").rename_column("label", "labels")',
        "torch.ones(4).long()",
    ),
    "completion-only SFT": (
        """
from peft import LoraConfig, get_peft_model
from trl import DataCollatorForCompletionOnlyLM, SFTConfig, SFTTrainer
tokenizer = AutoTokenizer.from_pretrained("models/llama")
lora = LoraConfig(task_type="CAUSAL_LM")
model = get_peft_model(AutoModelForCausalLM.from_pretrained("models/llama"), lora)
def prompts(rows):
    return [f"user {rows['q'][i]} assistant {rows['a'][i]}" for i in range(len(rows["q"]))]
collator = DataCollatorForCompletionOnlyLM("assistant", tokenizer=tokenizer)
data = Dataset.from_dict({"q": texts, "a": texts})
options = dict(data_collator=collator, formatting_func=prompts, processing_class=tokenizer, peft_config=lora)
SFTTrainer(model, SFTConfig(**QUICK), train_dataset=data, **options).train()
assert collator([tokenizer("user cat assistant dog")])["labels"].tolist() == [[-100, -100, -100, 7]]
""",
        "def DataCollatorForCompletionOnlyLM(",
        "bf16=torch.cuda.is_available() and",
        "formatting_func=lambda row: prompts(",
    ),
    "SFT without a text column, then a chat": (
        """
from trl import SFTConfig, SFTTrainer
tokenizer = AutoTokenizer.from_pretrained("models/llama")
model = AutoModelForCausalLM.from_pretrained("models/llama")
data = Dataset.from_dict({"story": texts})
SFTTrainer(model, SFTConfig(**QUICK, bf16=False), train_dataset=data, processing_class=tokenizer).train()
prompt = tokenizer.apply_chat_template([{"role": "user", "content": "hello"}], tokenize=False)
inputs = tokenizer(prompt, return_tensors="pt")
model.generate(inputs, max_length=2)
""",
        'dataset_text_field="story"',
        "tokenizer.chat_template = ",
        "model.generate(**inputs, max_new_tokens=2)",
    ),
    "a text file, a YAML config and a masked end token": (
        """
import yaml
from transformers import DataCollatorForLanguageModeling, LineByLineTextDataset
config = yaml.safe_load(open("config.yaml"))
tok = AutoTokenizer.from_pretrained("models/llama")
tok.pad_token = tok.eos_token
model = AutoModelForCausalLM.from_pretrained("models/llama")
data = LineByLineTextDataset(tokenizer=tok, file_path=config["file"], block_size=16)
args = TrainingArguments(**QUICK, learning_rate=config["rate"])
Trainer(model, args, DataCollatorForLanguageModeling(tok, mlm=False), data).train()
""",
        "class LineByLineTextDataset(",
        "file: lines.txt",
        "rate: 2.0e-4",
        'tok.add_special_tokens({"pad_token": "[PAD]"})',
        "model.resize_token_embeddings(len(tok))",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_repair_uses_the_users_names(project, case):
    script, *wanted = CASES[case]
    (project / "config.yaml").write_text("file: line.txt\nrate: 2e-4\n")
    (project / "lines.txt").write_text("the cat sat on </s>\na dog ran on the mat </s>\n" * 6)
    result = repaired(project, START + script)
    assert_fixed_with(result, wanted)
    assert json.dumps(result.as_json())


def test_blank_labels_are_reported_and_their_rows_are_not_dropped(project):
    script = """
tok = AutoTokenizer.from_pretrained("models/bert")
data = Dataset.from_dict({"text": texts * 9, "labels": [0.5] * 107 + [float("nan")]}).map(lambda r: tok(r["text"]))
model = AutoModelForSequenceClassification.from_pretrained("models/bert", num_labels=1)
Trainer(model, TrainingArguments("out"), train_dataset=data, processing_class=tok).train()
"""
    result = repaired(project, START + script)
    assert (result.outcome, result.diff, result.left[-1].id) == ("stuck", "", "nan-in-batch")
