import os
import signal
import socket
import subprocess
import sys
import uuid

import pytest

from tests.support import LOG, ROOT, SCRIPT, TRIAGE, living, repro, run_entry, wait_until, write_entry
from triage.verify.sandbox import bubblewrap, supervise

needs_bubblewrap = pytest.mark.skipif(bool(bubblewrap.bubblewrap_problem()), reason="needs a working bubblewrap")


@pytest.fixture(params=[pytest.param("bubblewrap", marks=needs_bubblewrap), "process"])
def isolation(request, monkeypatch):
    if request.param == "process":
        monkeypatch.setattr(bubblewrap, "_problem", lambda *_: "bubblewrap is not installed")
    return request.param


def sleeper():
    """A marker that names one process, and code that starts it in a session of its own."""
    marker = f"600.{uuid.uuid4().int % 10**9}"
    return marker, f"import subprocess, time\nsubprocess.Popen(['sleep', '{marker}'], start_new_session=True)\n"


def test_a_repro_cannot_see_the_callers_variables(team, monkeypatch, isolation):
    monkeypatch.setenv("TEAM_SECRET", "swordfish")
    write_entry(team, script="import os\nprint(sorted(os.environ.items()))\n" + SCRIPT)
    result = run_entry(team)
    assert result.isolation == isolation
    assert "HF_HUB_OFFLINE" in result.output
    assert "swordfish" not in result.output


@needs_bubblewrap
def test_a_repro_reaches_neither_the_network_nor_files_and_cannot_write_its_environment(team, tmp_path):
    (tmp_path / "secret").write_text("swordfish")
    with socket.create_server(("127.0.0.1", 0)) as server:
        probe = f"""import os, socket, sys
print("connects:", socket.socket().connect_ex({server.getsockname()}) == 0)
print("reads:", os.path.exists({str(tmp_path / "secret")!r}))
print("writes:", os.access(sys.prefix, os.W_OK))
"""
        write_entry(team, script=probe + SCRIPT)
        assert run_entry(team).output.splitlines()[:3] == ["connects: False", "reads: False", "writes: False"]


@pytest.mark.parametrize(
    ("runaway", "limit"),
    [
        ("time.sleep(600)", "timed out"),
        ("while True: print('x' * 10_000)", "printed more than"),
        ("import os\nwhile os.fork(): time.sleep(0.005)\ntime.sleep(600)", "more than 64 processes"),
        ("hoard = b'x' * (400 << 20)\ntime.sleep(600)", "GB of memory"),
    ],
)
def test_a_runaway_repro_is_stopped_with_its_children(team, monkeypatch, isolation, runaway, limit):
    monkeypatch.setattr(supervise, "MOST_MEMORY", 300 << 20 if "memory" in limit else 8 << 30)
    marker, start = sleeper()
    write_entry(team, script=f"{start}time.sleep(0.5)\n{runaway}\n{SCRIPT}")
    result = run_entry(team, timeout=1.5 if limit == "timed out" else 120)
    assert result.status == "not-run"
    assert limit in result.detail
    wait_until(lambda: not living(marker))


@needs_bubblewrap
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_triage_leaves_no_process(team, tmp_path, number):
    marker, start = sleeper()
    write_entry(team, script=f"{start}time.sleep(600)\n{SCRIPT}")
    (tmp_path / "log").write_text(LOG)
    command = [*TRIAGE, "explain", tmp_path / "log", "--kb", team, "--python", sys.executable]
    # A background job inherits an ignored SIGINT, which a user at a terminal does not have.
    listening = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, preexec_fn=listening) as process:
        wait_until(lambda: living(marker))
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    wait_until(lambda: not living(marker))


@pytest.mark.parametrize(
    ("device", "visible", "seen"), [("either", None, "GPU-a"), ("either", "1", "1"), ("cpu", None, "")]
)
def test_a_repro_is_shown_only_its_own_gpu(team, tmp_path, monkeypatch, device, visible, seen):
    listing = tmp_path / "nvidia-smi"
    listing.write_text("#!/bin/sh\necho GPU-a\necho GPU-b\n")
    listing.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    write_entry(team, run=repro(device), script="import os\nprint([os.environ['CUDA_VISIBLE_DEVICES']])\n" + SCRIPT)
    result = run_entry(team)
    assert result.output.splitlines()[0] == str([seen])
    assert result.device == "CPU", "the device is where tensors were, not what was offered"
