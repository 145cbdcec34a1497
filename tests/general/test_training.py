"""Data, tensors and checkpoints, with the real libraries."""

import pytest

DATA = "from datasets import Dataset, DatasetDict\nrows = Dataset.from_dict({'sentence': ['a'], 'label': [1]})\n"
TORCH = "import torch\nfrom torch import nn\nmodel = nn.Sequential(nn.Linear(4, 2))\nx = torch.ones(3, 4)\n"
LOAD = TORCH + "state = {}\nmodel.load_state_dict(state)"


@pytest.mark.parametrize(
    "case",
    [
        (DATA + "rows.remove_columns('idx')", "data:no-column", "`sentence` and `label`"),
        (DATA + "DatasetDict(train=rows)['validation']", "data:missing-key", "no split `validation`"),
        (DATA + "rows.map(lambda row: {'a': row['text']})", "data:missing-key", "no column `text`"),
        (DATA + "rows.map(lambda row: row['sentence'])", "rows:map-result", "Return a dict"),
        (DATA + "Dataset.from_dict(rows)", "wrapper:already-a-dataset", "+ rows"),
        ("import pandas as pd\ndf = pd.DataFrame({'a': [1]})\ndf['b']", "dataframe:no-column", "`df` has no column"),
        (TORCH + "model(x[:, :3])", "layer:linear-input", "in_features=3"),
        (TORCH + "nn.Conv2d(3, 1, 1)(torch.ones(1, 5, 5, 3))", "layer:channels", "permute"),
        (TORCH + "nn.functional.cross_entropy(x, torch.ones(6).long())", "loss:rows", "3 rows of logits and 6 labels"),
        (TORCH + "nn.BCEWithLogitsLoss()(x[:, :1], x[:, 0])", "loss:shapes", "squeeze"),
        (TORCH + "x + x[:2]", "shape:elementwise", "3 against 2"),
        (TORCH + "x.view(2, 3)", "shape:reshape", "a factor of 2"),
        (TORCH + "torch.stack([x, x[:2]])", "shape:ragged", "[3, 4] and [2, 4]"),
        (TORCH + "y = model(x).exp()\ny[0] = 1\ny.sum().backward()", "autograd:changed-in-place", ".clone()"),
        (TORCH + "y = model(x).sum()\ny.backward()\ny.backward()", "autograd:second-backward", ".detach()"),
        (TORCH + "nn.Embedding(2, 2)(x)", "tensor:needs-integers", ".long()"),
        (TORCH + "model(x).logits", "wrong-object:plain-output", "returned a tensor"),
        ("class BaseModelOutput: ...\nout = BaseModelOutput()\nout.pooler_output", "wrong-object:no-pooler", "[:, 0]"),
        (TORCH + "torch.utils.data.DataLoader([], shuffle=True)", "empty:empty-dataset"),
        (
            LOAD.format("nn.Sequential(nn.Linear(8, 2)).state_dict()"),
            "checkpoint:other-size",
            "8 where the model has 4",
        ),
        (LOAD.format("nn.LSTM(1, 1).state_dict()"), "checkpoint:other-model", "lacks 2", "has 4"),
        (TORCH + "model[0].bias = torch.ones(2)", "class:tensor-as-parameter", "nn.Parameter"),
        (TORCH + "torch.device('gpu')", "flag:not-an-option", "+ torch.device('cuda')"),
        (TORCH + "torch.cat(x, x)", "tensor:not-a-list", "one list"),
        (TORCH + "nn.utils.weight_norm((1,))", "passed:wrong-type", "a tuple"),
        (TORCH + "{k: v.to('cpu') for k, v in {'text': ['a']}.items()}", "wrong-object:not-a-tensor", "is_tensor(v)"),
        (TORCH + "model(x.long())", "tensor:needs-floats", ".float()"),
        (TORCH + "torch.randint(len(x) - 8, (2,))", "number:empty-range", "too short"),
        (TORCH + "len(x.sum())", "number:single-number", ".item()"),
        (TORCH + "x[: len(x) / 2]", "number:not-an-index", "`//`"),
        (TORCH + "x.half().masked_fill(x > 0, -1e9)", "number:beyond-float16", "finfo"),
        (TORCH + "torch.utils.data.random_split(x, [2, 2])", "loop:split-sizes"),
        (TORCH + "torch.utils.data.DataLoader(x, sampler=[0], shuffle=True)", "loop:sampler-and-shuffle"),
        (TORCH + "torch.save({'f': lambda: 1}, 'a.pt')", "loop:local-function", "top level"),
        (TORCH + "x.sum().backward()", "autograd:no-graph"),
        (TORCH + "torch.multinomial(x, 0)", ""),
        (TORCH + "nn.Dropout(2)", ""),
    ],
    ids=lambda case: case[1],
)
def test_it_is_explained_or_left_alone(project, case):
    project.check(*case)


@pytest.mark.parametrize(
    ("source", "files"),
    [
        (DATA + "rows.rename_column('labels', 'y')", {}),
        (
            "from datasets import load_dataset\n"
            "load_dataset('json', data_files={'dev': 'a.jsonl'}, split='validation', cache_dir='cache')",
            {"a.jsonl": '{"a": 1}\n'},
        ),
        (DATA + "rows.select(range(100))", {}),
        (DATA + "rows = rows.map(lambda batch: {'n': [n + 1 for n in batch['label']]})", {}),
        (DATA + "splits = DatasetDict(train=rows)\nsplits.select([0])", {}),
        ("import pandas as pd\npd.read_csv('a.csv')['Text']", {"a.csv": "text,label\na,1\n"}),
        (
            TORCH + "import pathlib, yaml\nconfig = yaml.safe_load(pathlib.Path('a.yaml').read_text())\n"
            "torch.optim.SGD(model.parameters(), config['lr'])",
            {"a.yaml": "lr: 2e-4\n"},
        ),
        (TORCH + "loss = model(x)\nloss.backward()", {}),
        (TORCH + "model(x).numpy()", {}),
        (TORCH + "x.T.view(-1)", {}),
        (TORCH + "torch.save(x, 'out/x.pt')", {}),
        (TORCH + "model.name = 1\nwrapped = nn.DataParallel(model)\nprint(wrapped.name)", {}),
        (LOAD.format("nn.DataParallel(model).state_dict()"), {}),
        (LOAD.format("{'epoch': 1, 'model': model.state_dict()}"), {}),
    ],
)
def test_the_rewrite_repairs_the_program(project, source, files):
    project.repair(source, files)


def test_a_reward_function_that_trl_cannot_call(project):
    source = """
from unittest.mock import MagicMock
from trl import GRPOTrainer
def length_reward(completions): ...
trainer = MagicMock(reward_funcs=[length_reward], reward_processing_classes=[None], reward_func_names=["length"])
trainer.accelerator.device, trainer.environments, trainer.args.report_to = "cpu", None, []
GRPOTrainer._calculate_rewards(trainer, [{"prompt": "a"}], ["a"], ["b"], [[1]])"""
    project.check(source, "call:reward-signature", "def length_reward(completions, **kwargs)")
