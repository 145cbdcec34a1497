"""What the bot refuses, and what it keeps to itself."""

import json

import pytest

from tests.slack.blockkit import buttons, text_of
from tests.slack.bot import encoded, signed
from tests.slack.payloads import click, command, shortcut
from tests.slack.standin import StandIn
from tests.support import LOG, wait_until

HOSTILE = "@everyone <!channel> <@U1> <https://example.com|x> ``` <b>x</b> ::set-output ##[error] $(id) <!-- triage -->"
TOKEN = "hf_" + "aB3" * 12


@pytest.mark.parametrize(
    "headers",
    [
        lambda body: {},
        lambda body: signed(body, secret="another secret"),
        lambda body: signed(body + "&more=1"),
        lambda body: signed(body, age=600),
        lambda body: signed(body, age=-3600),
        lambda body: signed(body) | {"X-Slack-Request-Timestamp": "soon"},
        lambda body: signed(body) | {"X-Slack-Signature": "v0=é"},
    ],
    ids=["unsigned", "forged", "altered", "stale", "future", "bad timestamp", "bad signature"],
)
def test_a_request_that_slack_did_not_just_sign_is_refused(bot, slack, headers):
    asked = command(slack, LOG)
    assert bot.request("POST", "/slack/events", encoded(asked), headers(encoded(asked))) == (401, "")
    bot.drain()
    assert not slack.answers_to(asked)


def test_other_routes_and_broken_bodies(bot):
    assert bot.request("GET", "/health") == (200, '{"ok": true, "pending": 0}')
    assert bot.request("GET", "/slack/events")[0] == 404
    assert bot.request("POST", "/slack/events", "ssl_check=1&token=x") == (200, "")
    assert bot.request("POST", "/slack/events", "payload=%7B", signed("payload=%7B"))[0] == 400
    assert bot.request("POST", "/slack/events", None, {"Content-Length": str(3 << 20)})[0] == 413


def test_a_request_that_arrives_twice_is_answered_once(bot, slack):
    asked = command(slack, LOG)
    bot.send(asked)
    bot.send(asked)
    bot.drain()
    assert bot.send(asked)["text"] == "I have answered this already."
    assert len(slack.answers_to(asked)) == 1


def test_one_person_cannot_fill_the_queue(bot, slack):
    slack.downloads.clear()
    for _ in range(3):
        bot.send(shortcut(slack, "", "UBUSY", files=[slack.upload(LOG.encode())]))
    assert "limit of 3" in bot.send(command(slack, LOG, "UBUSY"))["text"]
    assert "limit of 3" in bot.ask(shortcut(slack, LOG, "UBUSY"))["text"]
    assert bot.send(command(slack, LOG))["text"].endswith("Ahead of you in the queue: 3.")
    slack.downloads.set()
    bot.drain()
    assert bot.send(command(slack, LOG, "UBUSY"))["text"].startswith("Checking")


@pytest.mark.parametrize("shape", ["{}", "<{}>", "<{}#issuecomment-1|the issue>"])
def test_an_issue_in_a_listed_repository_is_read_with_its_attachment(bot, slack, github, shape):
    issue = github.add_issue(f"Log: {github.attach('train.log', LOG.encode())}")
    text = text_of(bot.ask(command(slack, shape.format(issue["html_url"]))))
    assert "Your JSON goes wrong" in text and f"acme/trainer#{issue['number']}" in text


def test_an_issue_elsewhere_is_never_fetched(bot, slack, github):
    issue = github.add_issue(LOG, repository="acme/trainer-private")
    github.calls.clear()
    assert "not in a repository that I may read" in bot.send(command(slack, issue["html_url"]))["text"]
    assert "is not on" in bot.send(command(slack, f"{slack.url}/acme/trainer/issues/1"))["text"]
    bot.drain()
    assert not github.calls


def test_an_issue_that_moved_to_another_repository_is_not_read(bot, slack, github):
    issue = github.add_issue(LOG)
    url, issue["html_url"] = issue["html_url"], f"{github.url}/acme/private/issues/7"
    text = text_of(bot.ask(command(slack, url)))
    assert "not in a repository that I may read" in text and "JSON" not in text and "private" not in text


def test_a_missing_issue_or_crash_is_said_and_has_nothing_to_share(bot, slack, github):
    missing = bot.ask(command(slack, f"{github.url}/acme/trainer/issues/999"))
    chatter = bot.ask(command(slack, "is the cluster down?"))
    assert "does not exist" in text_of(missing) and chatter["text"] == "No crash found."
    assert not buttons(missing) and not buttons(chatter)


def test_nothing_is_sent_to_a_server_that_is_not_the_configured_slack(bot, slack):
    with StandIn() as other:
        external = slack.upload(b"", url=f"{other.url}/files/F1")
        assert "not stored in Slack" in text_of(bot.ask(shortcut(slack, "", files=[external])))
        bot.send(command(slack, LOG) | {"response_url": other.response_url()})
        bot.drain()
        assert not other.paths


def test_an_oversized_file_is_named(bot, slack):
    answer = bot.ask(shortcut(slack, "", files=[slack.upload(b"step\n" * (6 << 20))]))
    assert "over 25 MiB" in text_of(answer)


def test_hostile_text_stays_text_also_when_shared(bot, slack, github):
    """The stand-in refuses any message with live markup."""
    log = LOG.replace("config = json.loads(text)", HOSTILE).rpartition("json.decoder")[0] + f"OddError: {HOSTILE}"
    answer = bot.ask(command(slack, github.add_issue(log)["html_url"], "UHOSTILE"))
    shared = bot.ask(click(slack, answer, "Share in channel", "UHOSTILE"))
    assert "@everyone <!channel> <@U1>" in text_of(shared)
    assert "<!channel>" not in json.dumps(shared)
    assert "<!here>" in text_of(bot.send(command(slack, "https://<!here>/a")))


def test_secrets_reach_neither_the_disk_nor_the_log(bot, slack):
    slack.downloads.clear()
    log = f'Traceback (most recent call last):\n  File "/home/mallory/a.py", line 1, in f\nOddError: kept {TOKEN}'
    asked = shortcut(slack, log, files=[slack.upload(b"epoch 1")])
    bot.send(asked)
    queued = b"".join(path.read_bytes() for path in bot.state.glob("queue*")).decode(errors="replace")
    slack.downloads.set()
    answer = text_of(slack.answer_to(asked))
    bot.drain()
    assert "kept [redacted]" in queued and "kept [redacted]" in answer
    assert not any(secret in queued + answer + bot.log for secret in (TOKEN, "mallory", "xoxb"))
    assert "/respond/" not in bot.log and all(map(json.loads, bot.log.splitlines()))
    assert bot.state.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("statuses", [[429], [503, None]])
def test_sending_is_retried(bot, slack, statuses):
    asked = command(slack, LOG)
    slack.faults[asked["response_url"]] += statuses
    bot.send(asked)
    bot.drain()
    assert len(slack.answers_to(asked)) == 1 and not slack.faults[asked["response_url"]]


@pytest.mark.parametrize("statuses", [[404], [500] * 4])
def test_a_dead_response_url_gives_way_to_a_direct_message(bot, slack, statuses):
    asked = command(slack, LOG)
    slack.faults[asked["response_url"]] += statuses
    bot.send(asked)
    bot.drain()
    [message] = [message for message in slack.direct_messages if message["channel"] == asked["user_id"]]
    assert "Your JSON goes wrong" in text_of(message) and not slack.answers_to(asked)


def test_buttons_and_the_form_say_when_they_fail(bot, slack):
    answer = bot.ask(command(slack, LOG, "UCLICK"))
    failing = click(slack, answer, "Share in channel", "UCLICK")
    slack.faults[failing["response_url"]].append(500)
    assert "not shared" in bot.ask(failing)["text"]
    assert bot.ask(click(slack, answer, "Share in channel", "UCLICK"))["response_type"] == "in_channel"
    for path in wait_until(lambda: list(bot.state.glob("replies/*.json"))):
        path.unlink()
    assert "no longer have" in bot.ask(click(slack, answer, "More fixes and proof", "UCLICK"))["text"]
    assert "expired_trigger_id" in bot.ask(command(slack, "") | {"trigger_id": "expired"})["text"]
    assert "upload a log" in bot.send(command(slack, "help"))["text"]
