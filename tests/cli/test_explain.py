import json
import sys

import pytest

from tests.support import LOG, triage, write_entry
from triage import TriageError
from triage.settings import load_settings


def test_the_diagnosis_comes_first_and_the_checked_answer_after(team):
    write_entry(team)
    done = triage("explain", "-", "--kb", team, "--python", sys.executable, "--why", stdin=LOG)
    assert done.stderr.startswith("Checking: Your JSON goes wrong")
    assert "Fix (verified): Use double quotes." in done.stdout
    assert "`single-quotes` 2 points" in done.stdout


def test_bad_files_get_a_message_and_the_rest_an_answer(tmp_path):
    contents = {"empty": b"", "binary": bytes(range(256)) * 9, "good": LOG.encode("utf-16")}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    paths = [str(tmp_path / name) for name in ("absent", *contents)]
    done = triage("explain", "--json", "--no-verify", *paths)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["source"] for line in lines] == paths
    assert [line.get("verdict") for line in lines] == [None, None, None, "known"]
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--device", "tpu"], "device"),
        (["--kb", "absent"], "no such folder"),
        (["--json", "--markdown"], "choose one"),
        (["--python", "/bin/false"], "not a working Python"),
        (["--runner", "http://x"], "runner"),
    ],
)
def test_a_wrong_call_names_its_cause(team, arguments, cause):
    write_entry(team)
    done = triage("explain", "-", "--kb", team, *arguments, stdin=LOG)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_flags_override_variables_which_override_the_file(tmp_path, monkeypatch):
    config = tmp_path / "config.toml"
    config.write_text('device = "cuda"\ntimeout = 5\noffline = true\n', encoding="utf-8-sig", newline="\r\n")
    monkeypatch.setenv("TRIAGE_CONFIG", str(config))
    monkeypatch.setenv("TRIAGE_DEVICE", "cpu")
    monkeypatch.setenv("TRIAGE_TIMEOUT", "6")
    settings = load_settings(timeout=7, device=None)
    assert (settings.offline, settings.device, settings.timeout) == (True, "cpu", 7)
    config.write_text("devise = 1\n")
    with pytest.raises(TriageError, match=r"config\.toml: devise: unknown key"):
        load_settings()


def test_logs_are_json_and_redacted(tmp_path):
    token = "hf_" + "a1B2" * 9
    (tmp_path / token).write_text(LOG)
    done = triage("explain", tmp_path / token, "--no-verify", TRIAGE_LOG_LEVEL="info")
    [event] = map(json.loads, done.stderr.splitlines())
    assert (event["event"], event["verdict"]) == ("diagnosed", "known")
    assert str(tmp_path) in event["source"]
    assert token not in done.stderr


def test_doctor_runs_torch_in_the_sandbox():
    done = triage("doctor", "--python", sys.executable, "--device", "cpu")
    assert "trained a tiny Llama for one step on CPU" in done.stdout
    assert "no  cuda" in done.stdout


def test_cache_commands(team, tmp_path):
    write_entry(team)
    variables = {"TRIAGE_CACHE_DIR": tmp_path / "cache", "TRIAGE_PYTHON": sys.executable}
    assert triage("cache", "warm", "single-quotes", "--kb", team, **variables).stdout == "single-quotes: ready\n"
    assert triage("cache", "info", **variables).stdout.splitlines()[2].split()[:2] == ["results", "2"]
    assert triage("cache", "clean", **variables).stdout == "Removed 2 items.\n"
