"""Every way to ask, over HTTP and in Socket Mode."""

import gzip
import html
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.slack.blockkit import buttons, text_of
from tests.slack.payloads import click, command, shortcut, submission
from tests.support import LOG, wait_until

pytestmark = pytest.mark.parametrize("bot", ["http", "socket"], indirect=True)

HEADLINE = "Your JSON goes wrong at column 2."
AT_TOP_LEVEL = LOG.replace("load_config", "<module>")


def test_a_command_is_acknowledged_then_answered_privately_with_a_verified_fix(bot, slack):
    asked = command(slack, LOG)
    assert bot.send(asked)["text"].startswith("Checking")
    answer = slack.answer_to(asked)
    assert (answer["response_type"], answer["text"]) == ("ephemeral", HEADLINE)
    assert "config = json.loads(text.replace" in text_of(answer)
    assert "With the fix" in text_of(answer) and "Not run" not in text_of(answer)


@pytest.mark.parametrize(
    "text",
    [
        AT_TOP_LEVEL,
        html.escape(AT_TOP_LEVEL, quote=False),
        f"any idea?```{AT_TOP_LEVEL.strip()}```thanks",
        AT_TOP_LEVEL.replace('File "', "File \u201c").replace('", line', "\u201d, line"),
        AT_TOP_LEVEL.replace("train.py", "<http://train.py|train.py>"),
    ],
    ids=["raw", "entities", "fenced", "curly quotes", "linked"],
)
def test_what_slack_does_to_a_paste_changes_nothing(bot, slack, text):
    assert text_of(bot.ask(command(slack, text))) == text_of(bot.ask(command(slack, AT_TOP_LEVEL)))


def test_an_answer_is_shared_once_and_only_by_who_asked(bot, slack):
    answer = bot.ask(command(slack, LOG, "UASKER"))
    stranger, *own = [click(slack, answer, "Share in channel", user) for user in ("UOTHER", "UASKER", "UASKER")]
    for clicked in (stranger, *own):
        bot.send(clicked)
    shared, *_ = wait_until(lambda: slack.answers_to(own[0]) + slack.answers_to(own[1]))
    assert (shared["response_type"], shared["delete_original"]) == ("in_channel", True)
    assert text_of(shared) == text_of(answer) + "\nShared by <@UASKER>"
    assert list(buttons(shared)) == ["More fixes and proof"]
    more = bot.ask(click(slack, shared, "More fixes and proof", "UOTHER"))
    assert more["response_type"] == "ephemeral" and "JSONDecodeError: Expecting" in text_of(more)
    assert sum(len(slack.answers_to(clicked)) for clicked in (stranger, *own)) == 1


def test_the_form_reads_text_and_files_as_one_report(bot, slack):
    files = [slack.upload(gzip.compress(LOG.encode("utf-16"))), slack.upload(b"\x89PNG\r\n"), {"id": "FGONE"}]
    submitted = submission(slack, bot.open_form(), "with transformers==4.44.2", files, "UFORM")
    assert text_of(bot.send(submitted)["view"]).startswith("Checking")
    answer = slack.answer_to(submitted)
    assert answer["text"] == HEADLINE
    more = text_of(bot.ask(click(slack, answer, "More fixes and proof", "UFORM")))
    assert "4.44.2" in more and "is an image" in more and "File 3 was not read" in more


def test_an_empty_form_stays_open(bot, slack):
    form = bot.open_form()
    refusal = bot.send(submission(slack, form))
    [(block, reason)] = refusal["errors"].items()
    assert refusal["response_action"] == "errors" and "nothing to read" in reason
    assert block in [block["block_id"] for block in form["blocks"]]


def test_the_shortcut_answers_and_shares_in_the_thread(bot, slack):
    answer = bot.ask(shortcut(slack, "see file", "UTHREAD", thread_ts="1.5", files=[slack.upload(LOG.encode())]))
    assert (answer["text"], answer["response_type"], answer["thread_ts"]) == (HEADLINE, "ephemeral", "1.5")
    assert bot.ask(click(slack, answer, "Share in thread", "UTHREAD"))["thread_ts"] == "1.5"


def test_an_alert_from_an_app_is_read_and_sharing_starts_its_thread(bot, slack):
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": f"```{LOG}```"}}]
    alert = shortcut(slack, "Run failed", "UALERT", attachments=[{"blocks": blocks}])
    answer = bot.ask(alert)
    assert answer["text"] == HEADLINE and "thread_ts" not in answer
    assert bot.ask(click(slack, answer, "Share in thread", "UALERT"))["thread_ts"] == alert["message"]["ts"]


def test_of_100_commands_at_once_each_is_answered_once_or_told_that_the_queue_is_full(bot, slack):
    bot.drain()
    slack.downloads.clear()
    for _ in range(2):
        bot.send(shortcut(slack, "", files=[slack.upload(LOG.encode())]))
    commands = [command(slack, LOG) for _ in range(100)]
    with ThreadPoolExecutor(100) as pool:
        acknowledgements = [carried["text"][:17] for carried in pool.map(bot.send, commands)]
    slack.downloads.set()
    bot.drain()
    answers = [tuple(answer["text"] for answer in slack.answers_to(asked)) for asked in commands]
    outcomes = Counter(zip(acknowledgements, answers, strict=True))
    assert outcomes == {("Checking. Only yo", (HEADLINE,)): 18, ("The queue is full", ()): 82}
