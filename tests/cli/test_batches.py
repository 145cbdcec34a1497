import fcntl
import json
import os
import signal
import subprocess
import sys
import termios

import psutil
import pytest

from tests.support import LOG, ROOT, TRIAGE, triage, wait_until, write_entry
from triage.files import digest
from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.tracker.store import path_of

EXPLAIN = ("explain", "--json", "--no-verify")


def test_names_that_cannot_be_opened_cost_only_their_own_answers():
    done = triage(*EXPLAIN, "", "x" * 5000, "-", stdin=LOG, TRIAGE_FORMAT="json")
    empty, long, good = map(json.loads, done.stdout.splitlines())
    assert "name is empty" in empty["error"] and "can't be read" in long["error"]
    assert good["failure"] and done.returncode == 2


@pytest.mark.parametrize("damage", [b"", b"SQLite format 3\0" + b"\xff" * 4096])
def test_damaged_team_indexes_cost_no_answer(tmp_path, damage):
    (tmp_path / "kb").mkdir()
    write_entry(tmp_path / "kb")
    (log := tmp_path / "job.log").write_text(LOG)
    settings = load_settings(cache_dir=tmp_path / "cache", kb=tmp_path / "kb")
    entries = settings.cache_dir / "entries" / digest(settings.embedding_model, KnowledgeBase(settings.kb).roots)
    for path in (entries / "cards.json", entries / "vectors.faiss", path_of("acme/lib", settings)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(damage)
    flags = ("--offline", "--kb", tmp_path / "kb", "--tracker", "acme/lib")
    done = triage(*EXPLAIN, *flags, log, log, TRIAGE_CACHE_DIR=settings.cache_dir)
    answers = list(map(json.loads, done.stdout.splitlines()))
    assert [answer["matches"][0]["id"] for answer in answers] == ["single-quotes"] * 2
    assert all("triage index tracker acme/lib" in " ".join(answer["notes"]) for answer in answers)


def test_standard_input_joins_the_files_of_a_job(tmp_path):
    (tmp_path / "pip.txt").write_text("peft==0.11.1\n")
    answer = json.loads(triage(*EXPLAIN, "--together", tmp_path / "pip.txt", "-", stdin=LOG).stdout)
    assert answer["failure"] and answer["versions"]["peft"]["stated"] == "0.11.1"


def test_closed_streams_give_no_traceback():
    def closing(redirections):
        command = ["sh", "-c", f'"$@" {redirections}', "sh", *TRIAGE, *EXPLAIN, "-"]
        return subprocess.run(command, input="all is well", capture_output=True, text=True, cwd=ROOT)

    assert json.loads(closing("<&- 2>&-").stdout)["error"] == "standard input is closed"
    done = closing(">&-")
    assert (done.returncode, done.stderr) == (0, "")


def test_ctrl_c_explains_what_a_pipe_has_sent():
    reading, writing = os.pipe()
    with subprocess.Popen([*TRIAGE, *EXPLAIN, "-"], stdin=reading, stdout=subprocess.PIPE, cwd=ROOT) as process:
        for text in (LOG, "\n"):
            os.write(writing, text.encode())
            wait_until(lambda: not any(fcntl.ioctl(reading, termios.FIONREAD, bytes(4))))
        wait_until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=120)[0])["failure"]
    os.close(reading)
    os.close(writing)


def test_only_the_terminal_shows_the_owners_name():
    log = "cd /home/marta\nFileNotFoundError: [Errno 2] No such file or directory: '/scratch/marta/a.json'\n"
    assert "/scratch/marta/a.json" in triage("explain", "--no-verify", "-", stdin=log).stdout
    for flag in ("--json", "--markdown"):
        assert "marta" not in triage("explain", "--no-verify", flag, "-", stdin=log).stdout


def test_onnxruntime_leaves_nothing_in_the_home_folder(tmp_path):
    script = (
        "import contextlib, sys\nfrom triage.embedding import ModelUnavailable, embedder\n"
        "from triage.settings import Settings\nwith contextlib.suppress(ModelUnavailable):\n"
        "    embedder(Settings(cache_dir=sys.argv[1], offline=True))\n"
        "from huggingface_hub import constants\nassert constants.HF_HUB_DISABLE_TELEMETRY"
    )
    home = tmp_path / "home"
    home.mkdir()
    subprocess.run([sys.executable, "-c", script, tmp_path / "cache"], env={"HOME": str(home)}, cwd=ROOT, check=True)
    assert not [path for path in home.rglob("*") if path.is_file()]
