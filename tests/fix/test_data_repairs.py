"""Repairs of how data is read and scored, and of names. Each script asserts that its meaning has survived."""

import pytest

from tests.fix.projects import assert_fixed_with, repaired
from tests.fix.test_repairs import START

pytestmark = pytest.mark.usefixtures("preloaded")

TINY = """
tok = AutoTokenizer.from_pretrained("models/bert")
model = AutoModelForSequenceClassification.from_pretrained("models/bert", num_labels=3)
data = Dataset.from_dict({"text": texts, "label": [0, 1, 2] * 4}).map(lambda row: tok(row["text"]))
"""
CASES = {
    "pandas and scikit-learn": (
        """
import pandas as pd
from sklearn.metrics import mean_squared_error
frame = pd.read_csv("pairs.tsv", error_bad_lines=False)
first = frame["premise"][0]
frame = frame.append({"premise": "x"}, ignore_index=True)
assert len(frame) == 5 and list(dict(frame.iteritems())) == ["id", "premise", "hypothesis", "kind"]
error = mean_squared_error([0], [3], squared=False)
assert error == 3
torch.save(error, "results/error.pt")
""",
        'on_bad_lines="warn"',
        'sep="\\t"',
        "os.makedirs(",
    ),
    "string labels and rows of a data frame": (
        """
import pandas as pd
frame = pd.read_csv("pairs.tsv", sep="\\t")
class Rows:
    kinds = frame["kind"][2:]
    def __getitem__(self, index):
        return torch.tensor(self.kinds[index])
assert Rows()[0] == 2
""",
        'frame["kind"].astype("category")',
        "self.kinds.iloc[index]",
    ),
    "a loader, splits, a pair of columns and strata": (
        """
data = load_dataset("tsv", data_files="pairs.tsv")
data = data.select(range(3))
data = data.map(lambda row: {"both": row["sentence1"] + row["sentence2"]})
data = data.map(lambda row: {"label": ["b", "a", "c"].index(row["kind"])}, batched=True)
assert data[0]["both"] == "thecat" and data[0]["label"] == 0
numbers = Dataset.from_dict({"n": [2, 10] * 2})
parts = numbers.train_test_split(test_size=2, stratify_by_column="n", random_state=0)
assert sorted(parts["test"]["n"]) == [2, 10]
""",
        'data["train"].select',
        "batched=False",
        "seed=0",
    ),
    "metrics": (
        TINY
        + """
from sklearn.metrics import accuracy_score
def metrics(p):
    return accuracy_score(p.label_ids, p.predictions)
results = Trainer(model, TrainingArguments(**QUICK), processing_class=tok, compute_metrics=metrics).evaluate(data)
print(results["loss"])
print(results["eval_acc"])
""",
        '{"accuracy": accuracy_score(p.label_ids, p.predictions.argmax(-1))}',
        'results["eval_loss"]',
        'results["eval_accuracy"]',
    ),
    "arguments and a callback": (
        TINY
        + """
class Printer(transformers.TrainerCallback):
    def on_epoch_end(self, args, state, control):
        print(tok.max_len)
args = TrainingArguments("out", max_steps=1, lr=0.5, lr_scheduler_type="cosine_annealing", report_to=None)
Trainer(model, args, train_dataset=data, processing_class=tok, callbacks=[Printer()]).train()
""",
        'learning_rate=0.5, lr_scheduler_type="cosine", report_to="none"',
        "control, **kwargs)",
        "tok.model_max_length",
    ),
    "generation": (
        """
from peft import PromptTuningConfig
tok = AutoTokenizer.from_pretrained("models/t5")
PromptTuningConfig(prompt_tuning_init="TEXT", prompt_tuning_init_text="the cat")
model = AutoModelForSeq2SeqLM.from_pretrained("models/t5")
model.config.num_beams = 2
Trainer(model, TrainingArguments("out", predict_with_generate=True)).save_model()
tok.chat_template = "{{ messages[0].content }}"
ids = tok.apply_chat_template([{"role": "user", "content": "hello"}], return_tensors="pt")
print(ids.shape)
print(torch.tensor(1.0).data[0])
""",
        'tokenizer_name_or_path="models/t5"',
        "model.generation_config.num_beams = 2",
        "Seq2SeqTrainer(model, ",
        "return_dict=False",
        "torch.tensor(1.0).item()",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_repair_keeps_the_meaning(project, case):
    script, *wanted = CASES[case]
    rows = ["id premise hypothesis kind", "1 the cat b", "2 a dog a", "3 the mat c", "4 good dog a"]
    (project / "pairs.tsv").write_text("\n".join(rows).replace(" ", "\t"))
    result = repaired(project, START + script)
    assert_fixed_with(result, wanted)


def test_one_column_does_not_stand_in_for_two(project):
    script = 'Dataset.from_dict({"source": texts}).map(lambda row: {"pair": row["source"] + row["reply"]})\n'
    result = repaired(project, START + script)
    assert (result.outcome, result.diff) == ("stuck", "")
