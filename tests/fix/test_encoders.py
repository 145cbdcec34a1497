"""Repairs of scripts in the style of BERT tutorials. Each script asserts that its meaning has survived."""

import json
import textwrap

import pytest

from tests.fix.projects import added, repaired

pytestmark = pytest.mark.usefixtures("preloaded")

START = """\
import json, os, numpy as np, pandas as pd, torch
from torch import nn
from datasets import load_dataset
from transformers import AutoModel, AutoModelForMaskedLM, AutoModelForSequenceClassification, AutoTokenizer
tok = AutoTokenizer.from_pretrained("models/bert")
ids = torch.tensor([[4, 5, 6], [7, 8, 9]])
"""
CASES = {
    "another architecture": """
        bert = AutoModel.from_pretrained("models/bert", hidden_dropout_prob=0.25)
        assert bert.config.attention_probs_dropout_prob == 0.1 and bert.config.dropout == 0.25
        assert len(bert.encoder.layer) == 1
        first = bert(ids)[0][:, 0]
        assert bert(ids).pooler_output.equal(first)
        assert bert(ids)[1].equal(first)
        states, pooled = bert(ids, return_dict=False)
        assert pooled.equal(first) and states.dim() == 3
        out = bert(ids)
        assert out.hidden_states[-1].equal(states)
        mask = torch.ones(2, 3)
        assert (states * mask).equal(states)
        """,
    "ignored keywords and keys on request": """
        model = AutoModelForMaskedLM.from_pretrained("models/bert")
        labels, mask = ids.clone(), torch.tensor([[1, 1, 0], [1, 1, 1]])
        labels[:, 0] = -1
        loss = model(ids, mask=mask, masked_lm_labels=labels).loss.item()
        assert loss == model(ids, attention_mask=mask, labels=labels).loss.item() and labels[0, 0] == -100
        row = tok("the cat sat", max_len=2, truncation=True)
        assert row["offset_mapping"][1] == (4, 7) and len(row["input_ids"]) == 2
        assert load_dataset("json", data_files="rows.json")["train"]["word"][1] == "b"
        assert [item["word"] for item in json.load(open("rows.json"))] == ["a", "b"]
        """,
    "own classes and checkpoints": """
        class Net(nn.Module):
            def __init__(self, width):
                super().__init__()
                self.layer = nn.Linear(width, 1)
            def forward(self):
                return self.width
        net = Net(3)
        assert net() == 3
        assert [name for name, _ in net.parameters()] == ["layer.weight", "layer.bias"]
        net.save_pretrained("net")
        net.load_state_dict({"epoch": 1, "state_dict": torch.load("net/pytorch_model.bin")})
        class Rows:
            def __init__(self, frame):
                self.a, self.plain = frame.a, frame.b.values
                self.b = frame["b"]
            def __getitem__(self, index):
                return self.b[index], self.plain[index]
        assert Rows(pd.DataFrame({"a": [1], "b": [2]}, index=[7]))[0] == (2, 2)
        numbers = {"neg": 0, "pos": 1}
        assert [numbers[name] for name in ["positive"]] == [1]
        model = AutoModelForSequenceClassification.from_pretrained("models/bert")
        float_ids, y = ids.double(), torch.tensor([0, 2], dtype=torch.int8)
        assert model(float_ids).logits.shape[0] == 2
        assert model(ids, labels=y).logits.shape == (2, 3)
        """,
    "rows, batches and the first package": """
        from pytorch_transformers import DistilBertForSequenceClassification
        model = DistilBertForSequenceClassification.from_pretrained("models/bert")
        assert model(ids).last_hidden_state.shape == (2, 3, 16)
        assert model(ids[0])[0].shape == (1, 3, 16)
        with torch.no_grad:
            assert not torch.is_grad_enabled()
        rows = [{"label": 1, "attention_mask": ids[0] * 0, "input_ids": ids[0]}]
        for batch in torch.utils.data.DataLoader(rows):
            input_ids, mask, labels = batch
            assert (input_ids.sum(), mask.sum(), labels.sum()) == (15, 0, 1)
        assert torch.optim.AdamW(model.parameters(), lr=0.5, correct_bias=False).defaults["lr"] == 0.5
        assert np.eye(2).argmax(dim=1).tolist() == [0, 1]
        """,
}


def _repaired(project, script):
    (project / "rows.json").write_text(json.dumps({"version": 1, "data": [{"word": "a"}, {"word": "b"}]}))
    return repaired(project, START + textwrap.dedent(script))


@pytest.mark.parametrize("case", CASES)
def test_tutorial_faults_are_repaired(project, case):
    result = _repaired(project, CASES[case])
    assert result.outcome == "fixed", (result.left, result.diff)


def test_lookalikes_stay_as_they_are(project):
    script = """
        model = AutoModel.from_pretrained("models/bert")
        class Wrapper(nn.Module):
            def forward(self, ids, mask):
                return ids
        model = Wrapper()
        model(ids, mask=ids)
        rows = load_dataset("json", data_files="rows.json")["train"]["data"]
        print(math.pi)
        """
    assert added(_repaired(project, script)) == ["import math"]
