"""Folders and addresses that can't be used."""

import errno
import sys

import pytest

from tests.support import LOG, run_entry, triage, write_entry
from triage import TriageError
from triage.authoring import check
from triage.kb.load import KnowledgeBase
from triage.settings import config_path, load_settings
from triage.verify.observer import SILENT


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"cache_dir": "~no-such-user/cache"}, "no such home"),
        ({"kb": "~no-such-user"}, "no such home"),
        ({"llm": "http://[host"}, "llm"),
    ],
)
def test_a_setting_that_leads_nowhere_is_named(setting, cause):
    with pytest.raises(TriageError, match=cause):
        load_settings(**setting)


def test_the_settings_file_may_lie_under_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("TRIAGE_CONFIG", "~/triage.toml")
    assert config_path() == tmp_path / "triage.toml"


def test_a_file_in_place_of_a_folder_gets_one_line(tmp_path):
    log = tmp_path / "crash.log"
    log.write_text(LOG)
    done = triage("kb", "new", log, "--kb", log, TRIAGE_OFFLINE=1)
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert "crash.log" in line


def test_a_folder_without_entries_does_not_pass_as_sound(team):
    done = triage("kb", "lint", "--kb", team)
    assert (done.returncode, "no entries in" in done.stderr) == (2, True)


def test_a_check_stands_when_its_pass_cannot_be_recorded(team, tmp_path, monkeypatch):
    def read_only(folder, passes):
        raise OSError(errno.EROFS, "Read-only file system", str(folder))

    write_entry(team)
    monkeypatch.setattr(check, "write_passes", read_only)
    kb, settings = KnowledgeBase([team]), load_settings(python=sys.executable, cache_dir=tmp_path / "cache")
    [checked] = check.check_entries([kb.entry("single-quotes")], kb, settings, SILENT, jobs=1)
    assert checked.state == "passed"
    assert "Read-only file system" in checked.problems[0][0]


def test_a_reason_for_not_running_names_the_file_but_not_its_owner(team, tmp_path):
    write_entry(team)
    blocked = tmp_path / "home" / "carol" / "cache"
    blocked.parent.mkdir(parents=True)
    blocked.touch()
    result = run_entry(team, python=None, cache_dir=blocked)
    assert result.status == "not-run"
    assert "/home/user/cache" in result.detail
