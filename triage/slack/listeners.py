"""What Slack calls. A listener writes to the queue at most, and never waits for the network or a check."""

import logging
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from slack_bolt import Ack, App

from triage import logs
from triage.errors import TriageError
from triage.render.slack import Json
from triage.settings import Settings
from triage.slack import messages, payloads
from triage.slack.client import Slack, SlackError
from triage.slack.inbox import Inbox
from triage.slack.request import Request
from triage.slack.store import Replies

SHORTCUT = "triage_message"
_ERRAND_THREADS = 16


class Listeners:
    def __init__(self, inbox: Inbox, replies: Replies, slack: Slack, settings: Settings) -> None:
        self._inbox = inbox
        self._replies = replies
        self._slack = slack
        self._settings = settings
        self._errands = ThreadPoolExecutor(_ERRAND_THREADS)

    def attach(self, app: App) -> None:
        # Any name, so that a workspace may rename the command in its manifest.
        app.command(re.compile(".+"))(self._command)
        app.view(messages.FORM)(self._form)
        app.message_shortcut(SHORTCUT)(self._shortcut)
        app.action(messages.SHARE)(self._click)
        app.action(messages.MORE)(self._click)

    def _command(self, ack: Ack, body: Json) -> None:
        text = body.get("text", "").strip()
        if not text:
            self._later(self._open_form, body)
            ack()
            return
        try:
            said = messages.USAGE if text == "help" else self._accept(payloads.from_command(body, self._settings))
        except TriageError as error:
            said = _refusal(error)
        ack(messages.notice(said))

    def _form(self, ack: Ack, body: Json) -> None:
        try:
            said = self._accept(payloads.from_form(body, self._settings))
        except TriageError as error:
            # The form stays open, with all that was put in it.
            ack(response_action="errors", errors={"text": _refusal(error)})
        else:
            ack(response_action="update", view=messages.form_accepted(said))

    def _shortcut(self, ack: Ack, body: Json) -> None:
        try:
            said = self._accept(payloads.from_shortcut(body, self._settings))
        except TriageError as error:
            said = _refusal(error)
        # A shortcut's acknowledgement can't carry a message.
        self._later(self._slack.respond, body["response_url"], messages.notice(said, body["message"].get("thread_ts")))
        ack()

    def _click(self, ack: Ack, body: Json) -> None:
        self._later(self._obey, body)
        ack()

    def _accept(self, request: Request) -> str:
        if self._replies.load(request.id):
            return "I have answered this already."
        ahead = self._inbox.put(request)
        logs.event("accepted", request=request.id, user=request.user, ahead=ahead)
        waiting = f" Ahead of you in the queue: {ahead}." if ahead >= self._settings.slack_workers else ""
        return f"Checking. Only you will see the answer.{waiting}"

    def _open_form(self, body: Json) -> None:
        try:
            self._slack.call("views_open", trigger_id=body["trigger_id"], view=messages.form())
        except SlackError as error:
            self._slack.respond(body["response_url"], messages.notice(f"The form did not open: {error}. Try again."))

    def _obey(self, click: Json) -> None:
        [button], url = click["actions"], click["response_url"]
        thread = click.get("container", {}).get("thread_ts")
        reply = self._replies.load(button["value"])
        if reply is None:
            self._slack.respond(url, messages.notice("I no longer have that answer. Ask again.", thread))
        elif button["action_id"] == messages.MORE:
            self._slack.respond(url, messages.more(reply, thread))
        elif click["user"]["id"] == reply.user and self._replies.claim_share(reply):
            try:
                self._slack.respond(url, messages.shared(reply))
            except SlackError as error:
                self._replies.release_share(reply)
                self._slack.respond(url, messages.notice(f"It was not shared: {error}. Try again.", thread))

    def _later(self, errand: Callable[..., None], *arguments: object) -> None:
        def run() -> None:
            try:
                errand(*arguments)
            except Exception as error:
                logs.event("errand-failed", logging.ERROR, error)

        self._errands.submit(run)


def _refusal(error: TriageError) -> str:
    logs.event("refused", reason=error)
    return messages.sentence(error)
