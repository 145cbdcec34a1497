"""What is recorded at a crash, and the answers that it settles."""

import json
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.probe.jobs import answer_to, run_forked, run_script
from triage.kb.load import KnowledgeBase
from triage.workspace.facts import FactsFile
from triage.workspace.job import run_job
from triage.workspace.statements import statements

COLLATING = """
import datasets, tiny
from transformers import Trainer, TrainingArguments, default_data_collator

tokenizer = tiny.tokenizer()
{}
rows = datasets.Dataset.from_dict(columns)
args = TrainingArguments(**tiny.quick(remove_unused_columns=False, dataloader_num_workers={}))
Trainer(tiny.model(), args, train_dataset=rows, data_collator=default_data_collator).train()
"""
EMPTY_CELL = "columns = {'input_ids': [[4, 6]] * 8, 'labels': [[4, 6]] * 8, 'score': [1.0] * 4 + [None] + [0.0] * 3}"
UNSET_TOKEN = "tokenizer.eos_token = None\ncolumns = {'input_ids': [[4, 6, tokenizer.eos_token_id]] * 3}"
LOADING = """
import torch
rows = [{{"x": torch.ones(3), "score": None if row == 2 else {}}} for row in range(4)]
next(iter(torch.utils.data.DataLoader(rows, batch_size=4)))
"""
SCRIPTS = {
    "missing number in a loader": LOADING.format("1.0"),
    "missing tensor in a loader": LOADING.format("torch.ones(2)"),
    "empty cell": COLLATING.format(EMPTY_CELL, 0),
    "empty cell in a worker": COLLATING.format(EMPTY_CELL, 1),
    "unset token": COLLATING.format(UNSET_TOKEN, 0),
    "unset token in a worker": COLLATING.format(UNSET_TOKEN, 1),
    "foreign token": KnowledgeBase().entry("special-token-id-none").scripts["repro.py"],
    "dtype": """
import numpy, torch
net, weights, features = torch.nn.Linear(3, 1), torch.ones(2), torch.from_numpy(numpy.ones((2, 3)))
loss = net(features) * weights
""",
    "device": """
import torch
scores, batch = torch.ones(2, device="meta"), {"mask": torch.ones(2)}
scores * batch['mask']
""",
    "shape": "import torch\nscores, mask, unused = torch.ones(2, 3), torch.ones(2, 4), torch.ones(1)\nscores * mask",
    "token id": "import tiny, torch\ntiny.model()(input_ids=torch.tensor([[4, 77]]))",
    "position": """
import tiny, torch, transformers
tiny.model(transformers.GPT2LMHeadModel)(input_ids=torch.full((1, 200), 4))
""",
    "label": """
import tiny, torch, transformers
model = tiny.model(transformers.LlamaForSequenceClassification)
model(input_ids=torch.tensor([[4, 5]]), labels=torch.tensor([4]))
""",
    "truncated by trl": """
import datasets, tiny, trl
rows = datasets.Dataset.from_list([{"prompt": "the cat " * 9, "completion": " sat"}] * 8)
trl.SFTTrainer(tiny.checkpoint(), trl.SFTConfig(**tiny.quick(bf16=False, max_length=6)), train_dataset=rows).train()
""",
    "values": """
import datasets, pandas, tiny, torch

class Trap:
    def __getattribute__(self, name): print("CALLED")
    def __len__(self): print("CALLED")
    def __repr__(self): print("CALLED")
    def __eq__(self, other): print("CALLED")
    @property
    def __dict__(self): print("CALLED")
class TrapList(list):
    def __iter__(self): print("CALLED")
    def __len__(self): print("CALLED")
class TrapTensor(torch.Tensor):
    @classmethod
    def __torch_function__(cls, *args, **kwargs): print("CALLED")

def main():
    trap, traps, tensor = Trap(), TrapList([Trap(), None]), torch.Tensor._make_subclass(TrapTensor, torch.ones(3))
    text, counts = "CONFIDENTIAL", {"a CONFIDENTIAL sentence": 1}
    splits = datasets.DatasetDict(train=datasets.Dataset.from_dict({"tweet": [text, None]}))
    table = pandas.DataFrame({"review": [text, None]})
    rows = [{"input_ids": [1, 2, 3], "text": text}, {"input_ids": [1, None], "text": text}]
    tokenizer = tiny.tokenizer(pad=False)
    raise ValueError(text)
main()
""",
}


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    return run_forked(tmp_path_factory.mktemp("jobs"), SCRIPTS)


@pytest.mark.parametrize(
    ("name", "entry_id", "words"),
    [
        ("empty cell", "none-values-in-dataset", "`score`"),
        ("empty cell in a worker", "none-values-in-dataset", "`score`"),
        ("missing number in a loader", "none-values-in-dataset", "`score`"),
        ("missing tensor in a loader", "none-values-in-dataset", "`score`"),
        ("unset token", "special-token-id-none", "`eos_token`"),
        ("unset token in a worker", "special-token-id-none", "`eos_token`"),
        ("foreign token", "special-token-id-none", "`eos_token` is set to a string that is not in the vocabulary"),
        ("dtype", "dtype-mismatch", "`features` is float64, and `net` is float32"),
        ("token id", "embeddings-not-resized", "77"),
        ("truncated by trl", "training-log:all-rows-masked", "`max_length`"),
        ("position", "sequence-exceeds-positions", "128"),
        ("label", "label-out-of-range", "label 4. The model has 2 classes"),
    ],
)
def test_the_values_leave_one_cause_and_name_the_culprit(jobs, name, entry_id, words):
    answer = answer_to(jobs[name])
    assert [match.id for match in answer.matches] == [entry_id]
    assert words in f"{answer.matches[0].title} {answer.matches[0].cause}"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("shape", "`scores` is float32 [2, 3] on cpu; `mask` is float32 [2, 4] on cpu."),
        ("device", '`scores` is float32 [2] on meta; `batch["mask"]` is float32 [2] on cpu.'),
    ],
)
def test_the_failing_lines_tensors_are_described(jobs, name, words):
    assert [finding.cause for finding in answer_to(jobs[name]).context if finding.id == "observed:values"] == [words]


def test_a_tensor_on_another_device_is_named(jobs):
    job = jobs["device"]
    line = b'device-differs: tensor=batch["mask"] device=cpu other=scores to=meta'
    assert line in statements(job.workspace, job.report().failure)


def test_a_worker_reports_for_itself(jobs):
    job = jobs["empty cell in a worker"]
    assert job.workspace.observed.crash_of(job.report().failure).process.worker == 0


def test_values_are_summarised_without_their_text_or_their_code(jobs):
    job = jobs["values"]
    assert b"CALLED" not in job.output
    assert "CONFIDENTIAL" not in (job.workspace.root / "facts.jsonl").read_text()
    values = dict(job.workspace.observed.crashes[0].own_frame.walk())
    assert (values["text"].length, values["tensor"].shape, values["traps"].none_at) == (12, (3,), (1,))
    assert values['splits["train"]["tweet"]'].none == values['table["review"]'].none == 1
    assert (values['rows["input_ids"]'].lengths, values['rows["input_ids"]'].none_at) == ((2, 3), (1, 1))
    assert values["tokenizer"].ids == {"eos_token_id": 2, "bos_token_id": 1, "unk_token_id": 0}


def test_the_interpreter_behind_a_shell_script_is_known(tmp_path):
    (tmp_path / "train.py").write_text("steps = 0\nprint(1 + 8 / steps)")
    job = run_job(["sh", "-c", '"$0" train.py', sys.executable], cwd=tmp_path)
    assert (job.workspace.python, job.workspace.packages["torch"]) == (Path(sys.executable), version("torch"))
    frame = job.workspace.observed.crash_of(job.report().failure).own_frame
    assert (frame.path, frame.span, frame.values["steps"].number) == (str(tmp_path / "train.py"), (2, 2, 10, 19), 0)


@pytest.mark.parametrize(
    "script",
    [
        "import sys\nsys.excepthook = lambda *_: None\nsize = 3\nsize.nothing",
        "import logging\nsize = 3\ntry:\n    size.nothing\nexcept Exception:\n    logging.exception('failed')",
    ],
)
def test_a_crash_that_the_job_prints_itself_is_recorded_once(tmp_path, script):
    [crash] = run_script(tmp_path, script).workspace.observed.crashes
    assert crash.own_frame.values["size"].number == 3


def test_damaged_and_unknown_lines_are_passed_over(tmp_path):
    warning = {"format": 1, "kind": "warning", "name": "kept"}
    lines = ["{", "[]", json.dumps({**warning, "format": 2, "name": "later"}), json.dumps(warning)[:20]]
    path = tmp_path / "facts.jsonl"
    path.write_text("\n".join(lines))
    facts = FactsFile(path)
    assert facts.read().warnings == ()
    path.write_text("\n".join([*lines[:-1], json.dumps(warning), ""]))
    assert [alert.name for alert in facts.read().warnings] == ["kept"]
