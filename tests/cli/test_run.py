import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support import ROOT, SCRIPT, TRIAGE, triage, write_entry
from triage.workspace.interpreter import interpreter_of


@pytest.mark.parametrize("status", [0, 3])
def test_output_and_status_pass_through(status):
    program = f"import sys; print(input()); print('err', file=sys.stderr); sys.exit({status})"
    done = triage("run", "--", sys.executable, "-c", program, stdin="out\n")
    assert (done.stdout, done.stderr, done.returncode) == ("out\n", "err\n", status)


@pytest.mark.parametrize(("flags", "expected"), [((), "Not run"), (("--verify",), "Fix (verified)")])
def test_a_crash_is_explained_with_the_true_versions(team, tmp_path, flags, expected):
    write_entry(team)
    (tmp_path / "train.py").write_text(f"print('transformers version: 4.0.0')\n{SCRIPT}")
    done = triage(
        "run",
        "--verbose",
        "--kb",
        team,
        *flags,
        "--",
        sys.executable,
        tmp_path / "train.py",
        TRIAGE_PYTHON=sys.executable,
    )
    assert (done.returncode, done.stdout) == (1, "transformers version: 4.0.0\n")
    assert expected in done.stderr
    assert f"transformers {version('transformers')}" in " ".join(done.stderr.split())


def test_a_killed_command_is_a_crash():
    done = triage("run", "--", sys.executable, "-c", "import os; os.kill(os.getpid(), 9)")
    assert done.returncode == 137
    assert "SIGKILL" in done.stderr


def test_a_missing_command_exits_as_a_shell_would():
    done = triage("run", "--", "no-such-program")
    assert (done.returncode, done.stderr) == (127, "triage: no-such-program: No such file or directory\n")


def test_a_schedulers_signal_reaches_the_command():
    program = (
        "import os, signal, time; signal.signal(15, lambda *_: os._exit(7)); print('up', flush=True); time.sleep(600)"
    )
    with subprocess.Popen(
        [*TRIAGE, "run", "--", sys.executable, "-c", program], cwd=ROOT, stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGTERM)
        assert run.wait() == 7


def test_a_launcher_runs_on_the_python_of_its_first_line(tmp_path):
    launcher = tmp_path / "torchrun"
    launcher.write_text(f"#!{sys.executable}\n")
    launcher.chmod(0o755)
    assert (interpreter_of(str(launcher)), interpreter_of("sh")) == (Path(sys.executable), None)


UNLEARNING = """
import sys, torch
model = torch.nn.Linear(2, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0)
for step in range(4):
    model(torch.ones(2)).backward()
    optimizer.step()
print("read", sys.stdin.readline())
"""


@pytest.mark.parametrize(("flags", "status", "output"), [((), 0, b"read on\n"), (("--stop-on-warning",), 1, b"")])
def test_a_warning_is_shown_while_the_job_runs(flags, status, output):
    command = [*TRIAGE, "run", *flags, "--", sys.executable, "-c", UNLEARNING]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, **pipes) as run:
        assert any(b"The learning rate was 0" in line for line in run.stderr)
        if flags:
            run.wait()
        assert (run.communicate(b"on")[0], run.returncode) == (output, status)
