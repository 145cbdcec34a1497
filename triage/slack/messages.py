"""Everything that the bot shows: answers with their buttons, short notices, and the form."""

from pydantic import BaseModel, ConfigDict

from triage.redaction import redact
from triage.render.blocks import View, paragraph
from triage.render.slack import Json, render_blocks, small_print, summary
from triage.slack.request import Request
from triage.slack.sources import MOST_FILES

FORM = "triage_form"
SHARE = "triage_share"
MORE = "triage_more"

USAGE = (
    "Give `/triage` a traceback or an issue's address, or nothing to upload a log. "
    "In a thread, choose Triage this from a message's menu. Only you see the answer, until you share it."
)


class Reply(BaseModel):
    """A rendered answer. Slack does not send a private message back with a click, so the buttons need this copy."""

    model_config = ConfigDict(frozen=True)

    id: str
    user: str
    thread: str | None
    summary: str
    lead: list[Json]
    folded: list[Json]
    shareable: bool


def reply_of(request: Request, view: View, shareable: bool) -> Reply:
    return Reply(
        id=request.id,
        user=request.user,
        thread=request.thread,
        summary=summary(view.lead),
        lead=render_blocks(view.lead),
        folded=render_blocks(view.folded),
        shareable=shareable,
    )


def private(reply: Reply, thread: str | None = None) -> Json:
    return _response("ephemeral", reply.summary, [*reply.lead, *_buttons(reply, reply.shareable)], thread)


def direct(reply: Reply) -> Json:
    """The arguments of `chat.postMessage`, for when the response URL no longer works."""
    blocks = [small_print("Your `/triage` could not be answered in its channel."), *reply.lead, *_buttons(reply, False)]
    return {"channel": reply.user, "text": reply.summary, "blocks": blocks, "unfurl_links": False}


def shared(reply: Reply) -> Json:
    blocks = [*reply.lead, small_print(f"Shared by <@{reply.user}>"), *_buttons(reply, False)]
    return _response("in_channel", reply.summary, blocks, reply.thread) | {"delete_original": True}


def more(reply: Reply, thread: str | None) -> Json:
    return _response("ephemeral", "More fixes, proof and sources", reply.folded, thread)


def notice(text: str, thread: str | None = None) -> Json:
    blocks = [paragraph("", text)]
    return _response("ephemeral", summary(blocks), render_blocks(blocks), thread)


def sentence(error: Exception) -> str:
    """An error's message, which may repeat what somebody typed."""
    text = redact(str(error))[:500].rstrip(".") + "."
    return text if "/" in text.partition(" ")[0] else text[0].upper() + text[1:]


def form() -> Json:
    # A form has no response URL unless it asks for a conversation in this way.
    place = {"type": "conversations_select", "default_to_current_conversation": True, "response_url_enabled": True}
    blocks = [
        _input("text", "Traceback or issue URL", {"type": "plain_text_input", "multiline": True}, optional=True)
        | {"hint": _plain("Slack takes 3,000 characters here. Upload a longer log as a file.")},
        _input("files", "Log files", {"type": "file_input", "max_files": MOST_FILES}, optional=True),
        _input("place", "Answer me privately in", place, optional=False),
    ]
    return _modal(blocks) | {"callback_id": FORM, "submit": _plain("Check")}


def form_accepted(text: str) -> Json:
    return _modal(render_blocks([paragraph("", text)]))


def _response(audience: str, text: str, blocks: list[Json], thread: str | None) -> Json:
    message = {"response_type": audience, "text": text, "blocks": blocks}
    return message | {"replace_original": False, "unfurl_links": False} | ({"thread_ts": thread} if thread else {})


def _buttons(reply: Reply, share: bool) -> list[Json]:
    labels = {SHARE: "Share in thread" if reply.thread else "Share in channel"} if share else {}
    if reply.folded:
        labels[MORE] = "More fixes and proof"
    buttons = [
        {"type": "button", "action_id": action, "text": _plain(label), "value": reply.id}
        for action, label in labels.items()
    ]
    return [{"type": "actions", "elements": buttons}] if buttons else []


def _modal(blocks: list[Json]) -> Json:
    return {"type": "modal", "title": _plain("Triage a crash"), "close": _plain("Close"), "blocks": blocks}


def _input(name: str, label: str, element: Json, optional: bool) -> Json:
    element = element | {"action_id": name}
    return {"type": "input", "block_id": name, "label": _plain(label), "element": element, "optional": optional}


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text}
