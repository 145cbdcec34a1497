"""Slack's limits on messages and forms, and a reading of their text as Slack would show it."""

import html
import re

from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View

# The only markup that the bot may send: who shared an answer, and an entry's sources.
_OURS = re.compile(r"^Shared by <@U\w+>$|(?<=\n)<https://[^\s<>|]+>(?=\n|$)")


def check_message(message):
    assert message["text"] and not re.search("[<>]", message["text"]), "markup in the notification"
    assert 0 < len(message["blocks"]) <= 50
    assert sum(len(part["text"]) for part in _markup(message["blocks"])) <= 13_000
    check_blocks(message["blocks"])


def check_view(view):
    View(**view).validate_json()
    check_blocks(view["blocks"])


def check_blocks(blocks):
    for block in blocks:
        Block.parse(block).validate_json()
    for part in _markup(blocks):
        assert part["verbatim"], "Slack would find mentions and links by itself"
        assert 0 < len(part["text"]) <= 3000
        assert not re.search("[<>]", _OURS.sub("", part["text"])), f"live markup in {part['text']!r}"
        assert part["text"].count("```") in (0, 2), f"a broken fence in {part['text']!r}"


def text_of(message):
    return "\n".join(html.unescape(part["text"]) for part in _markup(message["blocks"]))


def buttons(message):
    actions = [block["elements"] for block in message["blocks"] if block["type"] == "actions"]
    return {button["text"]["text"]: button for row in actions for button in row}


def _markup(blocks):
    for block in blocks:
        if block["type"] == "section":
            yield block["text"]
        elif block["type"] == "context":
            yield from block["elements"]
