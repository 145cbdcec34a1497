"""The one line at the top of a notebook, in a real ipykernel."""

import os
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from triage.cli.notebook import LINE

CELLS = {
    "load": LINE,
    "load again": LINE,
    "healthy": "import sys\nsettings = dict.fromkeys(['learning_rate', 'warmup' + '_steps'])\nprint(len(settings))",
    "missing import": "total = 0\nbatch = np.zeros(3)",
    "wrong key": "settings['warmup_step']  # <b>",
    "silent": """\
import torch

model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(6):
    loss = torch.nn.functional.mse_loss(model(torch.randn(8, 4)), torch.full((8, 1), float("nan")))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
""",
    "apart": "print([name for name in sys.modules if name.partition('.')[0] in ('triage', 'onnxruntime')])",
    "break triage": "get_ipython()._triage_watcher._command = [sys.executable, '-c', 'raise SystemExit(\"broken\")']",
    "after a fault": "1 / 0",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in CELLS.values()])
    variables = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    NotebookClient(book, allow_errors=True, timeout=600).execute(cwd=tmp_path_factory.mktemp("book"), env=variables)
    return {name: cell.outputs for name, cell in zip(CELLS, book.cells, strict=True)}


def kinds(outputs):
    return [output.output_type for output in outputs]


def test_a_failing_cell_shows_its_traceback_and_then_one_answer(outputs):
    assert kinds(outputs["missing import"]) == ["error", "display_data"]
    text = outputs["missing import"][1].data["text/plain"]
    assert "cell 4, line 2" in text
    assert "import numpy as np" in text


def test_the_answer_uses_the_real_values_and_they_stay_text(outputs):
    html = outputs["wrong key"][1].data["text/html"]
    assert "warmup_steps" in html
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


def test_a_healthy_cell_is_left_alone(outputs):
    assert "".join(output.text for output in outputs["healthy"]) == "2\n"


def test_training_that_fails_silently_is_warned_of(outputs):
    shown = [output.data["text/plain"] for output in outputs["silent"] if output.output_type == "display_data"]
    assert "NaN" in shown[0]


def test_triage_is_not_imported_into_the_kernel(outputs):
    assert outputs["apart"][0].text == "[]\n"


def test_a_fault_in_triage_leaves_the_real_traceback(outputs):
    error, *rest = outputs["after a fault"]
    assert error.ename == "ZeroDivisionError"
    assert "".join(output.text for output in rest) == "triage could not explain this cell: broken\n"
