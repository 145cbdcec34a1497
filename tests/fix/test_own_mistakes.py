"""Repairs of the user's own slips. Each script asserts that its meaning has survived."""

import textwrap

import pytest

from tests.fix.projects import repaired
from triage.fix.repairs.similar import meant

pytestmark = pytest.mark.usefixtures("preloaded")

START = """\
import argparse, json, os, torch, yaml
from pathlib import Path
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader
from datasets import Dataset, load_dataset
from transformers import AutoModel, AutoTokenizer
"""
FILES = {
    "config.yaml": 'data: {column: Sentence, file: dev.json}\nbatch_size: "2"\nversion: "7"\nact: Tanh\n',
    "rows/dev.jsonl": '{"sentence": "the cat", "n": 1}\n{"sentence": "a dog", "n": 2}\n',
    "rows/train.jsonl": '{"sentence": "hello", "n": 3}\n',
    "helpers.py": "LIMIT = 8 / 2\ndef build_text(row, prefix):\n    return prefix + row\n",
}
CASES = {
    "names": """
        from helper import make_text
        parser = argparse.ArgumentParser()
        parser.add_argument("--learning-rate", type=float, default=0.5)
        parser.add_argument("--lr-scheduler", default="linear")
        args, tokenizer, tokenized_data = parser.parse_args(), None, [1]
        assert args.lr == 0.5
        assert tokenized == [1]
        assert make_text("b", start="a") == "ab"
        assert args["lr_scheduler"] == "linear"
        class Net(nn.Module):
            def foward(self, x):
                return x + 1
        assert Net()(1) == 2 and "{a}{replly}".format(a=1, reply=2) == "12"
        """,
    "settings and files": """
        cfg = yaml.safe_load(open("config.yaml"))
        with open(os.path.join("rows", cfg["data"]["file"])) as file:
            rows = json.load(file)
        assert [row[cfg["data"]["column"]] for row in rows] == ["the cat", "a dog"]
        assert len(next(iter(DataLoader([1, 2, 3], cfg["batchsize"])))) == 2 and cfg["version"] == "7"
        assert {"relu": 1, "tanh": 2}[cfg["act"]] == 2
        assert open("old.txt").read() == "caf\\xe9 noir"
        assert load_dataset("csv", data_files="rows/train.jsonl")["train"]["n"][0] == 3
        """,
    "types": """
        from helpers import LIMIT
        parser = argparse.ArgumentParser()
        parser.add_argument("--epochs", default="3")
        parser.add_argument("--run", default="7")
        args, rate = parser.parse_args(), os.environ.get("RATE", "0.5")
        assert len(range(args.epochs)) == 3 and args.run == "7" and rate + 1 == 1.5
        assert len(range(LIMIT)) == 4
        assert "loss " + torch.ones(1).item() == "loss 1.0"
        size = 2,
        assert size + 1 == 3 and torch.ones(1).item + 1 == 2
        data = Dataset.from_dict([{"a": 1}])
        data.rename_column("a", "b")
        data = data.set_format("torch")
        assert data["b"][0] == 1
        """,
    "a model and its rows": """
        tok, bert = AutoTokenizer.from_pretrained("model/bert"), AutoModel.from_pretrained("models/bert")
        class Rows:
            def __len__(self):
                return 2
            def __getitem__(self, index):
                return tok(["the cat sat", "hello"][index], max_length=6, return_tensors="pt")
        for batch in enumerate(DataLoader(Rows(), 2)):
            assert len(batch["input_ids"]) == 2
        states = bert(batch)
        assert states[:, 0].shape == (2, 16) and batch["input_ids"].shape == (2, 6)
        bert(**tok(["hello"]))
        """,
    "layers and losses": """
        WIDTH, CLASSES = 6, 2
        rnn, head = nn.LSTM(3, WIDTH, batch_first=True, bidirectional=True), nn.Linear(WIDTH, CLASSES)
        states = rnn(torch.ones(4, 5, 3))
        logits = head(states)
        loss = F.cross_entropy(logits, torch.tensor([[0, 1, 2, 2, 0]] * 4))
        assert logits.shape == (4, 5, 3) and WIDTH == 6
        fit = nn.BCEWithLogitsLoss
        fit(torch.ones(4, 1), torch.ones(4))
        def collate(rows):
            torch.stack(rows)
        assert next(iter(DataLoader([torch.ones(1), torch.ones(2)], 2))).tolist() == [[1, 0], [1, 1]]
        """,
    "classes, tuples and stand-ins": """
        from transformers import AutoModelForSequenceClassification, Trainer, TrainerCallback
        tok, label2id = AutoTokenizer.from_pretrained("models/bert"), {"yes": 0, "no": 1}
        model = AutoModelForSequenceClassification.from_pretrained("models/bert")
        data = Dataset.from_dict({"text": ["the cat", "a dog"] * 2, "label": ["yes", "no"] * 2})
        data = data.map(lambda row: tok.encode(row["text"]))
        settings = {"output_dir": "out", "max_steps": 1, "optim": "adamw"}
        trainer = Trainer(model, settings, train_dataset=data, callbacks=TrainerCallback())
        trainer.train()
        assert trainer.train_dataset[0]["label"] == 0
        def scores():
            loss, accuracy, f1 = 1, 2, 3
            return loss, accuracy, f1
        loss, f1 = scores()
        assert f1 == 3
        for number in torch.arange(2):
            total += {0: 1, 1: 2}[number]
        assert total == 3
        """,
    "one thing for another": """
        import glob
        tok, bert = AutoTokenizer.from_pretrained("models/gpt2"), AutoModel.from_pretrained("models/bert")
        tok.pad_token = tok.eos_token_id
        assert tok.pad_token_id == tok.eos_token_id and glob("*.yaml") == ["config.yaml"]
        class Net(nn.Module):
            def __init__(self):
                super(Model, self).__init__()
        Net()
        states = [bert(torch.ones(2, 3, dtype=int)).pooler_output]
        assert states.detach().shape == (2, bert.hidden_size)
        torch.save("states.pt", states)
        assert Counter.__module__ == "collections"
        load_dataset("json", data_files={"train": Path("rows") / "train.jsonl"})
        """,
}


def _repaired(project, script):
    for name, text in FILES.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    (project / "old.txt").write_bytes(b"caf\xe9 noir")
    return repaired(project, START + textwrap.dedent(script))


@pytest.mark.parametrize("case", CASES)
def test_slips_are_repaired_where_they_were_written(project, case):
    result = _repaired(project, CASES[case])
    assert result.outcome == "fixed", (result.left, result.diff)


@pytest.mark.parametrize(
    "script",
    [
        'open("rows/test.jsonl")',
        "train_loader = [1]\nprint(val_loader)",
        'settings = {"seed": 1}\nrange(settings["epochs"])',
        'steps = {"train_steps": 1}\nassert not steps and "train", ValueError(f"no support to train {len(steps)}")',
        'name = "seven"\nrange(name)',
        "args = argparse.Namespace(max_len=1)\nprint(args.min_len)",
    ],
)
def test_nothing_is_edited_without_a_clear_candidate(project, script):
    result = _repaired(project, script)
    assert (result.outcome, result.diff) == ("stuck", "")


@pytest.mark.parametrize(
    ("wrong", "names", "spare", "wanted"),
    [
        ("n_epochs", "num_epochs epoch", "", "num_epochs"),
        ("val_ds", "train_dataset eval_dataset", "", "eval_dataset"),
        ("lenght", "length height", "", "length"),
        ("dropout", "drop out", "drop", "drop"),
        ("dropout", "drop out", "", ""),
        ("loader", "train_loader eval_loader", "train_loader eval_loader", ""),
        ("eval_dataset", "dataset", "dataset", ""),
        ("fc2", "fc1", "fc1", ""),
        ("warmup_ratio", "warmup_steps", "", ""),
        ("bf16", "fp16", "", ""),
    ],
)
def test_only_a_clearly_nearest_name_is_meant(wrong, names, spare, wanted):
    assert meant(wrong, names.split(), spare.split()) == wanted
