import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import ROOT
from triage.fix import start


@pytest.fixture(autouse=True)
def _own_folders(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state"))
    monkeypatch.setenv("HF_HOME", str(home / "huggingface"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture(scope="session")
def server():
    """The folder of a running `preloaded.py`, which also holds its checkpoints."""
    with tempfile.TemporaryDirectory() as folder:
        variables = {"PYTHONPATH": str(ROOT / "kb"), "HF_HOME": f"{folder}/hf", "HF_HUB_OFFLINE": "1"}
        variables |= {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
        script = Path(__file__).with_name("preloaded.py")
        command = [sys.executable, script, "serve", folder]
        with subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"ready\n"
            client = Path(folder, "python")
            ask = f'case "$1" in *.py) exec {sys.executable} -IS {script} ask {folder} "$@";; esac'
            client.write_text(f'#!/bin/sh\n{ask}\nexec {sys.executable} "$@"\n')
            client.chmod(0o755)
            yield Path(folder)
            process.kill()


@pytest.fixture
def preloaded(server, project, monkeypatch):
    """`python train.py` forks an interpreter that has imported the libraries. That is outside any sandbox."""
    monkeypatch.setenv("PATH", f"{server}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(start, "bubblewrap_problem", lambda: "it is not wanted here")
    (project / "models").symlink_to(server / "models")
