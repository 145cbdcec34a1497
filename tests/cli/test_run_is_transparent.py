"""`triage run` against a bare run: signals, descriptors, the terminal and the exit status."""

import contextlib
import os
import pty
import shlex
import signal
import subprocess
import sys
import termios

import pytest

from tests.support import ROOT, TRIAGE, living, triage, wait_until

RUN = [*TRIAGE, "run", "--"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(ROOT)}
COUNTING = """
import os, signal, sys, time
seen = []
signal.signal(int(sys.argv[1]), lambda *_: seen.append(1))
print("up", flush=True)
while not seen:
    time.sleep(0.01)
time.sleep(1)
print("count", len(seen))
"""
SLEEPING = "import time; print('up', flush=True); time.sleep(600)"


def bash(line, cwd=None):
    """`run` in the line stands for `triage run --`."""
    script = f'run() {{ {shlex.join(RUN)} "$@"; }}; python={shlex.quote(sys.executable)}; {line}'
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=ENVIRONMENT, cwd=cwd, timeout=300)


def started(*command):
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT, start_new_session=True)
    assert process.stdout.readline() == b"up\n"
    return process


@contextlib.contextmanager
def on_a_terminal(*command):
    master, slave = pty.openpty()
    termios.tcsetwinsize(master, (24, 80))
    login = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"
    with subprocess.Popen([sys.executable, "-c", login, *command], stdin=slave, env=ENVIRONMENT) as process:
        os.close(slave)
        try:
            read_until(master, b"up")
            yield process, master
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            os.close(master)


def read_until(master, word):
    text = b""
    while not (word in text and text.endswith(b"\n")):
        text += os.read(master, 4096)
    return text


@pytest.mark.parametrize(
    ("number", "send"),
    [
        *((number, os.killpg) for number in (signal.SIGTERM, signal.SIGUSR1, signal.SIGINT)),
        *((number, os.kill) for number in (signal.SIGUSR1, signal.SIGQUIT)),
    ],
)
def test_a_signal_arrives_once(number, send):
    with started(*RUN, sys.executable, "-c", COUNTING, str(int(number))) as process:
        send(process.pid, number)
        assert (process.stdout.read(), process.wait()) == (b"count 1\n", 0)


@pytest.mark.parametrize("by_key", [True, False])
def test_an_interrupt_arrives_once_on_a_terminal(by_key):
    with on_a_terminal(*RUN, sys.executable, "-c", COUNTING, "2") as (process, master):
        os.write(master, b"\x03") if by_key else process.send_signal(signal.SIGINT)
        assert b"count 1" in read_until(master, b"count")


@pytest.mark.parametrize("number", [signal.SIGQUIT, signal.SIGKILL])
def test_a_fatal_signal_leaves_no_orphan(tmp_path, number):
    with started("sh", "-c", 'ulimit -c 0; exec "$@"', "-", *RUN, sys.executable, "-c", SLEEPING, str(tmp_path)) as run:
        run.send_signal(number)
        assert run.wait() == -number
    wait_until(lambda: not living(str(tmp_path)))


def test_ctrl_c_stops_a_shell_loop():
    loop = f"for i in 1 2; do {shlex.join([*RUN, sys.executable, '-c', SLEEPING])}; done"
    with on_a_terminal("bash", "-c", loop) as (shell, master):
        os.write(master, b"\x03")
        assert shell.wait(120) == -signal.SIGINT


def test_an_ignored_signal_stays_ignored():
    assert bash("""trap '' HUP; run sh -c 'kill -HUP $$; echo alive'""").stdout == "alive\n"


def test_a_resize_is_passed_on():
    program = (
        "import os, time\nprint('up')\nwhile os.get_terminal_size().columns == 80: time.sleep(0.01)\nprint('wide')"
    )
    with on_a_terminal(*RUN, sys.executable, "-c", program) as (_, master):
        termios.tcsetwinsize(master, (24, 132))
        assert b"wide" in read_until(master, b"wide")


def test_inherited_descriptors_stay_open():
    assert bash("run cat <(echo hi)").stdout == "hi\n"


@pytest.mark.parametrize("redirection", ["2>&1", ">log 2>&1; cat log"])
def test_output_and_errors_keep_their_order(tmp_path, redirection):
    done = bash(f"run sh -c 'for i in $(seq 200); do echo o$i; echo e$i >&2; done' {redirection}", tmp_path)
    assert done.stdout.split() == [f"{stream}{number}" for number in range(1, 201) for stream in "oe"]


def test_a_background_child_goes_on_writing(tmp_path):
    job = "(while [ ! -e ended ]; do sleep 0.05; done; echo late; echo later) &"
    assert bash(f"run sh -c '{job}'; touch ended", tmp_path).stdout == "late\nlater\n"


@pytest.mark.parametrize(
    "line",
    [
        "{} $python -c 'print(1)' >/dev/full",
        "{} $python -c '1/0' 2>/dev/full",
        "{} yes | head -1",
        "exec 3> >(true); wait $!; {} $python -c 'print(1)' >&3",
        "exec 3> >(true); wait $!; {} $python -c '1/0' 2>&3",
    ],
)
def test_the_status_is_the_same_when_output_cannot_be_written(line):
    bare, wrapped = (bash(line.format(run) + '; echo "${PIPESTATUS[0]}"').stdout for run in ("", "run"))
    assert wrapped == bare
    assert bare.split()[-1] != "0"


@pytest.mark.parametrize("start", [r"\x1f\x8b\x08", r"\x89PNG", r"\xff\xfe", r"\0\1\2\3"])
def test_binary_output_does_not_hide_the_crash(start):
    program = f"import os; os.write(2, b'{start}' * 500 + bytes(range(256)) + b'\\n'); {{}}['lr']"
    done = subprocess.run([*RUN, sys.executable, "-c", program], capture_output=True, env=ENVIRONMENT)
    assert b"KeyError" in done.stderr.partition(b"\ntriage ")[2]


def test_a_crash_is_read_back_from_a_log_file(tmp_path):
    (tmp_path / "log").write_text("Traceback (most recent call last):\n  File 'a.py', line 1\nValueError: old\n")
    answer = bash("run $python -c '1/0' >>log 2>&1; cat log", tmp_path).stdout.partition("\ntriage ")[2]
    assert "ZeroDivisionError" in answer
    assert "ValueError" not in answer


def test_no_module_of_the_project_is_imported(tmp_path):
    for name in ("csv", "json", "random", "typer"):
        (tmp_path / f"{name}.py").write_text("open('imported', 'w')")
    done = bash("run $python -c '1/0'", tmp_path)
    assert "ZeroDivisionError" in done.stderr.partition("\ntriage ")[2]
    assert not (tmp_path / "imported").exists()


def test_without_the_probe_the_environment_is_untouched():
    assert triage("run", "--no-probe", "--", "sh", "-c", "env | grep -c 'TRIAGE_PROBE\\|startup'").stdout == "0\n"
