"""Starting, stopping, being killed, and running out of time."""

import json
import time

import psutil
import pytest

from tests.slack.blockkit import text_of
from tests.slack.bot import Bot, variables
from tests.slack.payloads import command, shortcut
from tests.support import HEAD, LOG, SCRIPT, triage, wait_until, write_entry
from triage.errors import TriageError
from triage.slack.answering import MOST_STARTS, SPARE_SECONDS
from triage.slack.inbox import Inbox
from triage.slack.request import RESPONSE_SECONDS, Request
from triage.slack.store import holding


def test_accepted_requests_outlive_a_kill_and_answered_ones_are_not_repeated(slack, tmp_path):
    with Bot(slack, tmp_path, slack_per_user=1) as bot:
        done = command(slack, LOG)
        bot.send(done)
        bot.drain()
        slack.downloads.clear()
        files = [slack.upload(LOG.encode()) for _ in range(2)]
        pending = [*(shortcut(slack, "", files=[file]) for file in files), command(slack, LOG, "UWAITING")]
        for asked in pending:
            bot.send(asked)
        wait_until(lambda: all(f"/files/{file['id']}" in slack.paths for file in files))
        bot.kill()
        bot.start()
        assert bot.health()["pending"] == 3
        assert "limit of 1" in bot.send(command(slack, LOG, "UWAITING"))["text"]
        slack.downloads.set()
        bot.drain()
    for asked in (done, *pending):
        [answer] = slack.answers_to(asked)
        assert "With the fix" in text_of(answer)


def test_a_check_that_never_ends_delays_neither_an_answer_past_slacks_limit_nor_a_stop(slack, tmp_path, team):
    write_entry(team, script="import time\n\ntime.sleep(3600)\n" + SCRIPT)
    late, stopped = command(slack, LOG), command(slack, LOG)
    with Bot(slack, tmp_path, timeout=3600) as bot:
        bot.send(stopped)
        repro = wait_until(lambda: _sleeping_descendants(bot))
        bot.stop()
        wait_until(lambda: not any(map(_running, repro)))
        assert not slack.answers_to(stopped)
        _enqueue(bot, late, received=time.time() - RESPONSE_SECONDS + SPARE_SECONDS + 6)
        bot.start()
        text = text_of(slack.answer_to(late))
        assert "Your JSON goes wrong" in text and "could not end within Slack's time limit" in text
        wait_until(lambda: bot.health()["pending"] == 1)


def test_after_a_long_outage_or_many_deaths_there_is_still_a_reply(slack, tmp_path):
    bot = Bot(slack, tmp_path)
    expired, deadly = command(slack, LOG), command(slack, LOG)
    slack.faults[expired["response_url"]].append(404)
    _enqueue(bot, deadly, received=time.time())
    for _ in range(MOST_STARTS):
        Inbox(bot.state, 10, 10).take()
    _enqueue(bot, expired, received=time.time() - 2 * RESPONSE_SECONDS)
    with bot:
        bot.drain()
    assert "stopped 5 times" in text_of(slack.answer_to(deadly))
    assert slack.direct_messages[-1]["channel"] == expired["user_id"]


def test_socket_mode_reconnects_and_takes_no_requests_over_http(slack, tmp_path, monkeypatch):
    with Bot(slack, tmp_path, http=False) as bot:
        first = slack.connections[-1]
        first.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
        wait_until(lambda: slack.connections[-1] is not first and first.close_code is not None and bot.health()["ok"])
        assert "Your JSON" in bot.ask(command(slack, LOG))["text"]
        assert bot.request("POST", "/slack/events", "command=/triage")[0] == 404
        monkeypatch.setattr(slack, "takes_connections", False)
        slack.connections[-1].close()
        wait_until(lambda: bot.request("GET", "/health")[0] == 503)


def test_a_changed_entry_is_used_without_a_restart(slack, tmp_path):
    with Bot(slack, tmp_path) as bot:
        assert bot.ask(command(slack, LOG))["text"].startswith("Your JSON goes wrong")
        write_entry(tmp_path / "team", head=HEAD.replace("goes wrong", "breaks"))
        assert bot.ask(command(slack, LOG))["text"].startswith("Your JSON breaks")


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"SLACK_APP_TOKEN": ""}, "set SLACK_APP_TOKEN"),
        ({"SLACK_BOT_TOKEN": "xoxb-revoked"}, "SLACK_BOT_TOKEN could not be used: Slack answered invalid_auth"),
        ({"SLACK_APP_TOKEN": "xapp-revoked"}, "SLACK_APP_TOKEN could not be used: Slack answered invalid_auth"),
        ({"TRIAGE_SLACK_REPOSITORIES": "acme"}, "OWNER/REPO"),
    ],
)
def test_a_wrong_setting_is_named(slack, tmp_path, wrong, said):
    result = triage("slack", **variables(slack, tmp_path) | wrong)
    assert result.returncode == 2 and said in " ".join(result.stderr.split())


def test_a_folder_in_use_or_of_a_newer_format_is_refused(tmp_path):
    with holding(tmp_path), pytest.raises(TriageError, match="another `triage slack`"), holding(tmp_path):
        pass
    (tmp_path / "format").write_text("2")
    with pytest.raises(TriageError, match="upgrade triage"), holding(tmp_path):
        pass


def test_a_damaged_queue_is_set_aside(tmp_path):
    (tmp_path / "queue.sqlite").write_bytes(b"not a database" * 100)
    inbox = Inbox(tmp_path, 1, 1)
    inbox.put(Request(user="U1", response_url="url", received=0, text="log"))
    assert inbox.take().text == "log"
    assert (tmp_path / "damaged-queue.sqlite").read_bytes().startswith(b"not a database")


def _enqueue(bot, asked, received):
    with holding(bot.state):
        request = Request(user=asked["user_id"], response_url=asked["response_url"], received=received, text=LOG)
        Inbox(bot.state, 10, 10).put(request)


def _sleeping_descendants(bot):
    """The repro's processes, once they have outlived any probe."""
    children = psutil.Process(bot.process.pid).children(recursive=True)
    return [child for child in children if _running(child) and time.time() - child.create_time() > 2]


def _running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
