"""Slack's payloads to requests: a command, the form, or a message."""

import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

from triage.errors import TriageError
from triage.issues.addresses import is_url
from triage.render.slack import Json
from triage.report.clean.text import clean
from triage.settings import Settings
from triage.slack.request import Request
from triage.slack.sources import MOST_FILES, allowed_issue

# Slack wraps whatever looks like an address, `train.py` included. `<module>` has no scheme and stays.
_LINK = re.compile(r"<((?:https?://|mailto:|tel:)[^\s|<>]*+)(?:\|([^<>\n]*+))?>")
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")


def from_command(body: Json, settings: Settings) -> Request:
    return _request(body["user_id"], body["response_url"], body["text"], [], settings)


def from_form(body: Json, settings: Settings) -> Request:
    values = body["view"]["state"]["values"]
    text = values["text"]["text"].get("value") or ""
    files = values["files"]["files"].get("files") or []
    if not body.get("response_urls"):
        raise TriageError("Slack does not let me answer in that conversation; choose another")
    return _request(body["user"]["id"], body["response_urls"][0]["response_url"], text, files, settings)


def from_shortcut(body: Json, settings: Settings) -> Request:
    message = body["message"]
    text = "\n".join(dict.fromkeys(_texts(message)))
    request = _request(body["user"]["id"], body["response_url"], text, message.get("files", []), settings)
    thread = message.get("thread_ts")
    return request.model_copy(update={"thread": thread or message["ts"], "in_thread": thread is not None})


def _request(user: str, response_url: str, text: str, files: Sequence[Json], settings: Settings) -> Request:
    issue = _lone_address(text) if not files else None
    if issue:
        ref = allowed_issue(issue, settings)
        issue, text = f"{settings.github_url}/{ref.repository}/issues/{ref.number}", ""
    elif not (text.strip() or files):
        raise TriageError("there is nothing to read; give a traceback, a log file or an issue's address")
    return Request(
        user=user,
        response_url=response_url,
        received=time.time(),
        text=clean(_as_typed(text))[0],
        issue=issue,
        # One too many is kept, so that the answer can say that some were left out.
        files=tuple(file["id"] for file in files[: MOST_FILES + 1]),
    )


def _lone_address(text: str) -> str | None:
    text = text.strip().strip("`")
    link = _LINK.fullmatch(text)
    address = link[1] if link else text
    return address if is_url(address) else None


def _as_typed(text: str) -> str:
    """Without what Slack's editor adds. The reader undoes `&lt;` and the like by itself."""
    text = _LINK.sub(lambda link: link[2] or link[1], text)
    return text.replace("```", "\n").translate(_STRAIGHT_QUOTES)


def _texts(part: Any) -> Iterator[str]:
    """A person's words are all in `text`. An alert from an app keeps its traceback in blocks or attachments."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from _texts(item)
    elif isinstance(part, dict) and part.get("type") != "rich_text":
        for key in ("pretext", "text", "value", "fields", "blocks", "attachments"):
            yield from _texts(part.get(key))
