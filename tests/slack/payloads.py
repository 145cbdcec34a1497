"""What Slack sends when somebody types the command, submits the form, uses the shortcut or clicks a button."""

import html

from tests.slack.blockkit import buttons


def command(slack, text, user=None):
    return {
        "command": "/triage",
        "text": text,
        "team_id": "T1",
        "channel_id": "C1",
        "user_id": user or slack.new_id("U"),
        "trigger_id": slack.new_id("trigger"),
        "response_url": slack.response_url(),
    }


def submission(slack, form, text=None, files=(), user=None):
    """The state follows the form that the bot opened."""
    entered = {
        "plain_text_input": {"value": text},
        "file_input": {"files": list(files)},
        "conversations_select": {"selected_conversation": "C1"},
    }
    values, response_urls = {}, []
    for block in form["blocks"]:
        element = block["element"]
        values[block["block_id"]] = {element["action_id"]: {"type": element["type"], **entered[element["type"]]}}
        if element.get("response_url_enabled"):
            response_urls.append({"channel_id": "C1", "response_url": slack.response_url()})
    view = form | {"id": "V1", "state": {"values": values}}
    return _interaction(slack, "view_submission", user, view=view, response_urls=response_urls)


def shortcut(slack, text, user=None, **fields):
    message = {"type": "message", "ts": "1700000000.000200", "text": html.escape(text, quote=False), **fields}
    return _interaction(
        slack, "message_action", user, callback_id="triage_message", message=message, response_url=slack.response_url()
    )


def click(slack, message, label, user):
    container = {"type": "message", "is_ephemeral": message.get("response_type") == "ephemeral"}
    action = buttons(message)[label] | {"block_id": "b1"}
    return _interaction(
        slack, "block_actions", user, actions=[action], container=container, response_url=slack.response_url()
    )


def _interaction(slack, kind, user, **fields):
    return {"type": kind, "team": {"id": "T1"}, "user": {"id": user or slack.new_id("U")}, **fields}
