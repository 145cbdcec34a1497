import sys

import pytest

from tests.check.project import NEW, checked, found, write
from triage.check import check

HEAD = "import torch, torch.multiprocessing as mp\nfrom torch.utils.data import DataLoader\n"
SPAWNED = "num_workers=2, multiprocessing_context='spawn'"


@pytest.mark.parametrize(
    ("code", "names"),
    [
        (f"DataLoader(d, {SPAWNED}, collate_fn=lambda b: b)", ["collate_fn?"]),
        (f"def f():\n def g(b): pass\n DataLoader(d, {SPAWNED}, collate_fn=g)", ["collate_fn?"]),
        ("mp.set_start_method('spawn')\nDataLoader(d, num_workers=1, worker_init_fn=lambda n: 1)", ["worker_init_fn?"]),
        (f"rows = DataLoader(d, {SPAWNED})\nfor e in r:\n for n, b in enumerate(rows): pass", ["num_workers?"]),
        ("mp.spawn(f, nprocs=2)", ["spawn?"]),
        (f"def g(b): pass\nDataLoader(d, {SPAWNED}, collate_fn=g)", []),
        ("for b in DataLoader(d, num_workers=2, collate_fn=lambda b: b): pass", []),
        ("DataLoader(d, num_workers=n, multiprocessing_context='spawn', collate_fn=lambda b: b)", []),
        ("mp.set_start_method(how)\nDataLoader(d, num_workers=2, collate_fn=lambda b: b)", []),
        (f"rows = DataLoader(d, {SPAWNED})\nif __name__ == '__main__':\n for b in rows: pass", []),
        ("def main(): mp.spawn(f)\nmp.spawn(f, start_method='fork')\npexpect.spawn(x)", []),
    ],
)
def test_spawned_workers(tmp_path, code, names):
    assert found(tmp_path, HEAD + code) == names


PEFT = (
    "from transformers import *\nfrom peft import LoraConfig, get_peft_model\nbase = AutoModel.from_pretrained('m')\n"
)
WRAP = "model = get_peft_model(base, LoraConfig())\n"
TRAIN = "Trainer(model, TrainingArguments('o', gradient_checkpointing=True))\n"
OLD = ("transformers==4.50.0", "peft==0.15.0")


@pytest.mark.parametrize(
    ("code", "targets", "warns"),
    [
        (WRAP + TRAIN, OLD, True),
        (WRAP + "model.gradient_checkpointing_enable()", OLD, True),
        (WRAP + TRAIN, NEW, False),
        (WRAP + TRAIN.replace("True", "False"), OLD, False),
        ("base.enable_input_require_grads()\n" + WRAP + TRAIN, OLD, False),
        ("base.gradient_checkpointing_enable()\n" + WRAP + TRAIN, OLD, False),
        ("base = prepare(base)\n" + WRAP + TRAIN, OLD, False),
        (WRAP + TRAIN.replace("True", "True, gradient_checkpointing_kwargs=k"), OLD, False),
    ],
)
def test_checkpointing_over_frozen_inputs(tmp_path, code, targets, warns):
    result = checked(tmp_path, PEFT + code, targets)
    expected = [("checkpointing-frozen-inputs", "warning")] * warns
    assert [(item.finding.id, item.severity) for item in result.problems] == expected
    if warns:
        done = result.fix(review=True)
        assert "base.enable_input_require_grads()\nmodel = " in done.changed["train.py"] and not done.problems


LOAD = "from transformers import *\npath = './weights/small'\nAutoModel.from_pretrained(path)\n"


@pytest.mark.parametrize(
    ("files", "warnings"),
    [
        ({"train.py": LOAD + "AutoTokenizer.from_pretrained(path)"}, 1),
        ({"train.py": LOAD.replace("./", "")}, 0),
        ({"train.py": LOAD + "snapshot_download('m', local_dir=path)"}, 0),
        ({"train.py": LOAD.replace("AutoModel", "if resume: AutoModel")}, 0),
        ({"src/train.py": LOAD, "weights/small/model.bin": ""}, 0),
        ({"train.py": LOAD, "get.sh": "hf download m --local-dir weights/small"}, 0),
    ],
)
def test_a_model_folder_that_is_not_there(tmp_path, files, warnings):
    write(tmp_path, files)
    result = check(root=tmp_path, python=type(tmp_path)(sys.executable))
    assert [(item.finding.id, item.severity) for item in result.problems] == [
        ("local-path-as-repo-id", "warning")
    ] * warnings
    assert not result.skipped and found(tmp_path, {}) == []
