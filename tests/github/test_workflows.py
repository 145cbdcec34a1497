"""The example workflows and action.yml, as written, under `act` in host mode. The repro really runs.

Only `actions/cache` is replaced, since it needs GitHub's own service.
"""

import json
import os
import re
import shutil
import subprocess
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.github.standin import BOT, REPOSITORY, TOKEN
from triage.settings import load_settings

ROOT = Path(__file__).parents[2]
CACHE_STAND_IN = """
name: cache
description: Says what it was asked for.
inputs: {path: {}, key: {}, restore-keys: {}}
runs:
  using: composite
  steps:
    - {shell: bash, run: 'echo "cache VERB ${{ inputs.key }}"'}
"""
REPORT = """
::set-output name=verdict::forged
```
Traceback (most recent call last):
  File "/code/trainer/coach/data.py", line 31, in collate
    batch = tokenizer(texts, padding=True)  # $(touch forged) ##[error]forged
ValueError: Asking to pad but the tokenizer does not have a padding token.
```
"""
every_workflow = pytest.mark.skipif(not os.environ.get("TEST_EVERY_WORKFLOW"), reason="slow; set TEST_EVERY_WORKFLOW=1")


@pytest.fixture
def act(github, tmp_path):
    if not shutil.which("act"):
        pytest.skip("needs act: micromamba install -c conda-forge act")
    replaced = [f"--local-repository={name}={folder}" for name, folder in _local_actions(tmp_path).items()]
    variables = {
        "GITHUB_SERVER_URL": github.url,
        "GITHUB_API_URL": f"{github.url}/api/v3",
        "GITHUB_REPOSITORY": REPOSITORY,
        "TRIAGE_CACHE_DIR": load_settings().cache_dir,
        "TRIAGE_FRESH": "1",
        "RUNNER_ENVIRONMENT": "self-hosted",
    }
    command = ["act", "--json", "--no-cache-server", "--container-daemon-socket=-", "--action-offline-mode", *replaced]
    command += ["--platform=ubuntu-latest=-self-hosted", "--platform=gpu=-self-hosted", "--var=TRIAGE_GPU_RUNNER=gpu"]
    command += [f"--action-cache-path={tmp_path / 'act'}", f"--secret=GITHUB_TOKEN={TOKEN}"]
    command += [f"--env={name}={value}" for name, value in variables.items()]

    def run(workflow, event, payload, edit=lambda text: text):
        """Whether the run passed, and what each job printed."""
        workspace = tmp_path / "workspace"
        workspace.mkdir()
        (workspace / workflow).write_text(edit((ROOT / "examples/workflows" / workflow).read_text()))
        (tmp_path / "event.json").write_text(json.dumps(payload))
        done = subprocess.run(
            [*command, event, f"--workflows={workflow}", f"--eventpath={tmp_path / 'event.json'}"],
            cwd=workspace,
            env=os.environ | {"ACT_DISABLE_VERSION_CHECK": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        logs = defaultdict(str)
        for line in done.stdout.splitlines():
            record = json.loads(line) if line.startswith("{") else {"msg": line}
            if not re.search("unable to get git|not located inside a git", record["msg"]):
                logs[record.get("jobID")] += record["msg"].rstrip() + "\n"
        print(*logs.values())
        return done.returncode == 0, logs

    return run


def _local_actions(folder):
    action, cache = folder / "action", folder / "cache-action"
    for name in ("action", "triage", "kb", "index"):
        shutil.copytree(ROOT / name, action / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "action.yml", action)
    for verb in ("restore", "save"):
        (cache / verb).mkdir(parents=True)
        (cache / verb / "action.yml").write_text(CACHE_STAND_IN.replace("VERB", verb))
    [commit] = set(re.findall(r"actions/cache/\w+@(\w+)", (ROOT / "action.yml").read_text()))
    return {"OWNER/triage@REF": action, f"actions/cache@{commit}": cache}


def assert_verified_comment(github, issue):
    [comment] = github.comments_on(issue, BOT)
    assert "Your tokenizer has no padding token" in comment["body"]
    assert re.search(r"Fix \(verified on transformers [\d.]+; your version is unknown\)", comment["body"])
    assert "Reproduced in a small script" in comment["body"]
    assert "cached from" not in comment["body"]


def test_the_one_job_workflow(github, act):
    github.tree = ["coach/data.py"]
    issue = github.add_issue(REPORT)
    passed, logs = act("triage.yml", "issues", {"action": "opened", "issue": issue})
    assert passed
    assert_verified_comment(github, issue)
    assert "own code:** `coach/data.py:31`" in github.comments_on(issue)[0]["body"]
    assert "verdict=known" in logs["answer"]
    assert "verdict=forged" not in logs["answer"]
    assert "cache save" not in logs["answer"]


def test_the_gpu_workflow(github, act):
    issue = github.add_issue(REPORT)
    command = github.add_comment(issue, "/triage")
    passed, logs = act("triage-gpu.yml", "issue_comment", {"action": "created", "issue": issue, "comment": command})
    assert passed
    assert_verified_comment(github, issue)
    assert "pad-token-missing: reproduced" in logs["verify"]
    assert "forged" not in logs["verify"]
    assert "To run: nothing" in logs["answer"]


@every_workflow
def test_the_gpu_workflow_answers_when_the_gpu_job_fails(github, act):
    issue = github.add_issue(REPORT)
    event = {"action": "opened", "issue": issue}
    passed, logs = act("triage-gpu.yml", "issues", event, lambda text: text.replace("cache: false", "device: broken"))
    assert not passed
    assert "pad-token-missing: reproduced" in logs["answer"]
    assert_verified_comment(github, issue)


@every_workflow
def test_the_scheduled_workflow(github, act):
    github.add_issue(REPORT)
    passed, logs = act("triage-warm.yml", "schedule", {})
    assert passed
    assert "pad-token-missing: ready" in logs["warm"]
    assert f"{REPOSITORY}: 1 issues indexed" in logs["warm"]
    saved, restored = (set(re.findall(rf"^cache {verb} (.*)", logs["warm"], re.M)) for verb in ("save", "restore"))
    assert saved == restored
    assert len(saved) == 2


def test_the_pins_satisfy_the_projects_requirements():
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "action/requirements.txt").read_text(), re.MULTILINE))
    for text in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        requirement = Requirement(text)
        pin = pins.get(canonicalize_name(requirement.name))
        assert pin and pin in requirement.specifier, f"{text} is not pinned; run scripts/pin-action"
