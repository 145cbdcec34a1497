"""SmolLM2-135M-Instruct, in a local process and behind `transformers serve`."""

import contextlib
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests

from tests.llm.reports import AMBIGUOUS
from triage.llm.backend import Deadline, ModelFailed
from triage.llm.model import Prompt
from triage.report import read_text

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PATIENCE = 900
CAPITAL = Prompt("Answer the question.", "We flew to France.", "What is the capital of France?", most_tokens=12)


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """On a busy machine, torch's threads spend most of their time waiting for each other."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


@contextlib.contextmanager
def served():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    program = Path(sys.executable).with_name("transformers")
    options = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with subprocess.Popen([program, "serve", MODEL, *options]) as process:
        try:
            deadline = Deadline.after(PATIENCE)
            while process.poll() is None and deadline.left():
                with contextlib.suppress(requests.ConnectionError):
                    requests.get(f"http://127.0.0.1:{port}/health", timeout=PATIENCE)
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def answers(pipeline):
    assert "Paris" in pipeline.model.ask(CAPITAL, pipeline.model.deadline())


def test_a_local_model(with_model):
    pipeline = with_model(llm=f"hf:{MODEL}", llm_timeout=PATIENCE)
    with contextlib.closing(pipeline.model.backend):
        with pytest.raises(ModelFailed, match="still being fetched or loaded"):
            pipeline.model.ask(CAPITAL, Deadline.after(0.05))
        answers(pipeline)
        before = pipeline.diagnose(read_text(AMBIGUOUS), "report")
        after = pipeline.assist(before)
        assert (after.verdict, after.notes) == ("ambiguous", before.notes)
        worker = pipeline.model.backend._worker.process
        with pytest.raises(ModelFailed, match="no reply within"):
            pipeline.model.ask(Prompt("Tell a long story.", "word " * 3000, "Go on.", 900), Deadline.after(0.2))
        assert worker.poll() is not None


def test_a_real_server(with_model):
    with served() as url:
        answers(with_model(llm=url, llm_model=MODEL, llm_timeout=PATIENCE))


def test_a_folder_that_holds_no_model_costs_one_note(with_model, tmp_path):
    pipeline = with_model(llm=f"hf:{tmp_path}", llm_timeout=PATIENCE)
    answer = pipeline.assist(pipeline.diagnose(read_text(AMBIGUOUS), "report"))
    assert "the model could not be loaded" in answer.notes[-1]
