"""Running small scripts under the probe."""

import os
import sys
from pathlib import Path

from tests.support import ROOT
from triage.pipeline import shared_pipeline
from triage.settings import load_settings
from triage.workspace import Workspace
from triage.workspace.facts import FactsFile
from triage.workspace.job import Job, run_job

# Set this to another interpreter to run the same scripts on older releases.
PYTHON = os.environ.get("PROBE_TEST_PYTHON", sys.executable)
VARIABLES = {"PYTHONPATH": str(ROOT / "kb"), "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", "CUDA_VISIBLE_DEVICES": ""}


def run_script(folder, script, *launcher, **options):
    (folder / "train.py").write_text(script)
    return run_job([PYTHON, *launcher, "train.py"], cwd=folder, **{"variables": VARIABLES, "timeout": 900, **options})


def run_forked(root, scripts):
    """A job for each script, by name, for the price of one import of torch and transformers."""
    folders = {name: root / str(number) for number, name in enumerate(scripts)}
    for name, folder in folders.items():
        folder.mkdir()
        (folder / "train.py").write_text(scripts[name])
    command = [PYTHON, str(Path(__file__).with_name("forks.py")), *map(str, folders.values())]
    server = run_job(command, cwd=root, variables=VARIABLES, timeout=1800)
    assert server.status == 0, server.output.decode()
    return {name: _job_in(folder) for name, folder in folders.items()}


def _job_in(folder):
    output = (folder / "output.txt").read_bytes()
    workspace = Workspace(folder, Path(PYTHON), ("python", "train.py"), FactsFile(folder / "facts.jsonl").read())
    return Job(0 if b"FINISHED" in output else 1, output, workspace)


def warnings_of(job):
    assert job.status == 0, job.output.decode()
    assert job.workspace.observed.records("fault") == []
    return [alert.name for alert in job.workspace.observed.warnings]


def answer_to(job):
    return shared_pipeline(load_settings(verify=False)).explain(job.report(), "job", workspace=job.workspace)
