"""Block Kit for any text, the stored replies, and the manifest."""

import os
import time

import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.slack.blockkit import check_message, text_of
from tests.support import ROOT
from triage.quoting import quoted
from triage.render.blocks import CodeBlock, Links, View, paragraph
from triage.slack import messages, store
from triage.slack.listeners import SHORTCUT
from triage.slack.request import Request

WORDS = ["<!channel>", "<@U1>", "@everyone", "`", "```", "&", "&lt;", "*", "_", "\n", " ", "a", "\x1b[2J", "é"]
TEXT = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from([1, 1, 2, 700]))).map(
    lambda parts: "".join(word * times for word, times in parts)
)


def reply(*blocks, url="url"):
    return messages.reply_of(Request(user="U1", response_url=url, received=0), View(blocks), shareable=True)


@given(TEXT, TEXT)
def test_any_text_makes_a_message_within_slacks_limits_and_without_markup(words, code):
    check_message(
        messages.shared(reply(paragraph("Cause:", f"at {quoted(words)}"), CodeBlock(code), paragraph("", words)))
    )


def test_a_long_diff_is_whole_or_absent():
    lines = [f"+step_{number} = a < b" for number in range(300)]
    blocks = paragraph("Fix:"), CodeBlock("\n".join(lines)), CodeBlock("other\n" * 2000)
    text = text_of(messages.private(reply(*blocks)))
    assert [line for line in text.splitlines() if line.startswith("+")] == lines
    assert "other" not in text and text.endswith("`triage explain` shows all of it.")


def test_words_that_slack_would_style_become_code_and_sources_stay_links():
    blocks = paragraph("Fix:", "pass *args to pad_token in __init__ :fire:"), Links("Sources:", ("https://a.test/1",))
    text = text_of(messages.private(reply(*blocks)))
    assert text == "*Fix:* pass `*args` to pad_token in `__init__` `:fire:`\n*Sources:*\n<https://a.test/1>"


def test_replies_are_dropped_by_age_and_by_number(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MOST_REPLIES", 3)
    ages = [5, 4, 3, 2, 1]
    assert _kept(tmp_path / "many", ages) == [3, 2, 1]
    assert _kept(tmp_path / "old", [store.KEPT_SECONDS + 60, 1]) == [1]


def _kept(folder, ages):
    folder.mkdir()
    replies = store.Replies(folder)
    saved = {age: reply(paragraph("A"), url=str(age)) for age in ages}
    for age, one in saved.items():
        replies.save(one)
        os.utime(folder / "replies" / f"{one.id}.json", (time.time() - age,) * 2)
    store.Replies(folder).save(reply(paragraph("A")))
    return [age for age, one in saved.items() if replies.load(one.id)]


def test_the_manifest_declares_what_the_bot_uses():
    manifest = yaml.safe_load((ROOT / "examples" / "slack-manifest.yml").read_text())
    [declared] = manifest["features"]["shortcuts"]
    assert (declared["type"], declared["callback_id"]) == ("message", SHORTCUT)
    assert declared["name"] in messages.USAGE and len(declared["description"]) <= 150
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == {"commands", "files:read", "chat:write"}
    assert manifest["settings"]["interactivity"]["is_enabled"]
