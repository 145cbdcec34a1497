"""A rehearsal changes nothing of the user's, however it ends."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.fix.projects import COMMAND, needs_sandbox, repaired, snapshot
from tests.support import ROOT
from triage.errors import TriageError
from triage.fix import undo

DESTRUCTIVE = """\
import os, shutil, subprocess, sys
assert len(open("out/model.bin", "rb").read()) == 2 << 20
open("out/model.bin", "w").write("new weights")
shutil.rmtree("out/checkpoint-1")
open({inside!r}, "w").write("overwritten")
os.makedirs({outside!r} + "/run", exist_ok=True)
open({outside!r} + "/run/log.txt", "w").write(open({outside!r} + "/notes.txt").read())
open({outside!r} + "/notes.txt", "w").write("overwritten")
"""
# The real command line, which kills itself at the given call of a function.
KILLED = """\
import importlib, os, signal, sys
from triage.cli import main
module, _, path = sys.argv.pop(1).partition(":")
*owners, name = path.split(".")
owner, calls = importlib.import_module(module), [int(sys.argv.pop(1))]
for part in owners:
    owner = getattr(owner, part)
original = getattr(owner, name)
def dying(*args, **kwargs):
    calls[0] -= 1
    return original(*args, **kwargs) if calls[0] else os.kill(os.getpid(), signal.SIGKILL)
setattr(owner, name, dying)
main()
"""
FIX = ["fix", "--offline", "--yes", "--apply", "--", *COMMAND]


@pytest.fixture
def used(project):
    """A project with checkpoints, beside a folder that it writes to."""
    (project / "out" / "checkpoint-1").mkdir(parents=True)
    (project / "out" / "checkpoint-1" / "state.json").write_text("{}")
    (project / "out" / "model.bin").write_bytes(bytes(2 << 20))
    (project / "results.txt").write_text("mine")
    (project.parent / "elsewhere").mkdir()
    (project.parent / "elsewhere" / "notes.txt").write_text("mine")
    return project


@needs_sandbox
def test_a_destructive_script_passes_and_destroys_nothing(used):
    script = DESTRUCTIVE.format(inside=str(used / "results.txt"), outside=str(used.parent / "elsewhere"))
    (used / "train.py").write_text(script)
    before = snapshot(used.parent)
    result = repaired(used)
    assert (result.outcome, result.account.sandboxed) == ("healthy", True), result
    assert snapshot(used.parent) == before


@pytest.mark.parametrize(
    ("stage", "call"),
    [
        ("triage.fix.start:check", 1),
        ("shutil:copy2", 2),
        ("triage.fix.rehearse:run_job", 1),
        ("triage.workspace.job:_has_ended", 1),
        ("triage.fix.loop:proposals", 1),
        ("triage.fix.scratch:Scratch._own", 1),
        ("triage.fix.result:write_with_undo", 1),
        ("pathlib:Path.replace", 1),
    ],
)
def test_a_kill_at_any_stage_leaves_the_files_intact(used, stage, call, tmp_path_factory, monkeypatch):
    (used / "train.py").write_text("open('results.txt', 'w').write('new')\nprint(math.pi)\n")
    before, temporary = snapshot(used), tmp_path_factory.mktemp("scratch")
    variables = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(temporary)}
    done = subprocess.run([sys.executable, "-c", KILLED, stage, str(call), *FIX], cwd=used, env=variables)
    assert done.returncode == -signal.SIGKILL
    assert snapshot(used) == before
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    repaired(used, command=["true"])
    assert list(temporary.glob("triage-fix-*")) == []


def test_a_write_that_is_cut_short_can_be_undone(project, monkeypatch):
    (project / "helper.py").write_text("print(json.dumps(1))\n")
    result = repaired(project, "import helper\nprint(math.pi)\n")
    before, replace = {name: (project / name).read_bytes() for name in result.after}, os.replace

    def only_the_first(source, target):
        if str(target).endswith("train.py"):
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(os, "replace", only_the_first)
        result.apply()
    assert undo(project) == ["helper.py"]
    assert {path.name: path.read_bytes() for path in project.iterdir()} == before
    with pytest.raises(TriageError):
        undo(project)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, pytest.param(signal.SIGKILL, marks=needs_sandbox)])
def test_the_whole_tree_ends_with_triage(project, number, tmp_path_factory):
    sleeper = "subprocess.Popen(['sleep', '600'], start_new_session=True).wait()"
    (project / "train.py").write_text(f"import subprocess\n{sleeper}\n")
    before = snapshot(project)
    variables = os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path_factory.mktemp("scratch"))}
    starter = (
        "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\nimport triage.cli\ntriage.cli.main()"
    )
    with psutil.Popen([sys.executable, "-c", starter, *FIX], cwd=project, env=variables) as process:
        while not (sleepers := [child for child in process.children(recursive=True) if _name(child) == "sleep"]):
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(number)
    assert psutil.wait_procs(sleepers, timeout=30)[1] == []
    assert snapshot(project) == before


def _name(process):
    try:
        return process.name()
    except psutil.Error:
        return ""


class Hub(BaseHTTPRequestHandler):
    def refuse(self):
        self.server.requests.append((self.command, self.path))
        self.send_error(404)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = refuse

    def log_message(self, *_):
        pass


PUSHING = """
import huggingface_hub, tiny, transformers
from datasets import Dataset
from transformers.integrations import INTEGRATION_TO_CALLBACK

class Tracker(transformers.TrainerCallback):
    __module__ = "transformers.integrations.tracker"
    def on_log(self, *args, **kwargs):
        huggingface_hub.get_session().post(huggingface_hub.constants.ENDPOINT + "/metrics")

INTEGRATION_TO_CALLBACK["wandb"] = Tracker
huggingface_hub.login("hf_test")
data, model = Dataset.from_list([{"input_ids": [4, 5, 6], "labels": [4, 5, 6]}] * 8), tiny.model()
options = tiny.quick(push_to_hub=True, hub_model_id="me/model", save_strategy="steps", report_to="wandb")
trainer = transformers.Trainer(model, transformers.TrainingArguments(**options), train_dataset=data)
trainer.train()
trainer.push_to_hub()
model.push_to_hub("me/model")
tiny.tokenizer().push_to_hub("me/model")
data.push_to_hub("me/data")
huggingface_hub.upload_file(path_or_fileobj=b"x", path_in_repo="x", repo_id="me/model")
huggingface_hub.HfApi().delete_repo("me/old")
huggingface_hub.get_session().get(huggingface_hub.constants.ENDPOINT + "/reads-get-through")
"""


def test_nothing_is_pushed_or_tracked(project, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.requests = []
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("PYTHONPATH", str(ROOT / "kb"))
        result = repaired(project, PUSHING, settings={"offline": False})
        hub.shutdown()
    assert result.outcome == "healthy", result.left
    assert ("GET", "/reads-get-through") in hub.requests
    assert [request for request in hub.requests if request[0] not in ("GET", "HEAD")] == []
    assert {"pushes to the Hub", "experiment trackers"} <= {*result.account.switched_off}


UPLOADING = """
import sys, urllib.request
import httpx2, requests, urllib3

address = sys.argv[1]
requests.post(address + "/webhook", json={"loss": 1}).raise_for_status()
assert urllib3.request("PUT", address + "/bucket/model", body=b"weights").status == 200
assert urllib.request.urlopen(address + "/form", data=b"done").status == 200
httpx2.delete(address + "/old-run").raise_for_status()
assert requests.get(address + "/data").status_code == 404
"""


def test_requests_that_write_are_not_sent(project):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        command = [*COMMAND, f"http://127.0.0.1:{server.server_port}"]
        passing = repaired(project, UPLOADING, command)
        asking = repaired(project, "import requests, sys\nrequests.post(sys.argv[1]).json()", command)
        server.shutdown()
    assert passing.outcome == "healthy", passing.left
    assert server.requests == [("GET", "/data")]
    assert "HTTP requests that write" in passing.account.switched_off
    assert asking.outcome == "stuck"
    assert [finding.id for finding in asking.left] == ["fix:cannot-judge"]
    assert "`POST 127.0.0.1`" in asking.left[0].cause
