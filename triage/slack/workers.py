"""The threads that take requests from the queue and see that each reply reaches the person who asked."""

import itertools
import logging
import threading
import time

from triage import logs
from triage.settings import Settings
from triage.slack import messages
from triage.slack.answering import Answerer
from triage.slack.client import Slack, SlackError
from triage.slack.inbox import Inbox
from triage.slack.messages import Reply
from triage.slack.request import Request
from triage.slack.store import Replies

_MOST_SERVER_ERRORS = 4
_LONGEST_PAUSE = 30


class Workers:
    def __init__(self, inbox: Inbox, replies: Replies, slack: Slack, settings: Settings) -> None:
        self._inbox = inbox
        self._replies = replies
        self._slack = slack
        self._answerer = Answerer(slack, settings)
        self._stopping = threading.Event()
        self._sending = [threading.Lock() for _ in range(settings.slack_workers)]
        self._threads = [threading.Thread(target=self._work, args=(lock,), daemon=True) for lock in self._sending]

    @property
    def alive(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Waits only for replies that are being sent, which a restart would repeat. The rest stay in the queue."""
        self._stopping.set()
        for lock in self._sending:
            with lock:
                pass

    def _work(self, sending: threading.Lock) -> None:
        while not self._stopping.is_set():
            request = self._inbox.take()
            reply = self._replies.load(request.id) or self._answerer.reply(request)
            with sending:
                if self._stopping.is_set():
                    return
                self._keep(reply)
                if way := self._deliver(request, reply):
                    self._inbox.finish(request)
                    logs.event(
                        "answered", request=request.id, way=way, seconds=round(time.time() - request.received, 2)
                    )

    def _keep(self, reply: Reply) -> None:
        try:
            self._replies.save(reply)
        except OSError as error:  # Only the buttons need the copy.
            logs.event("reply-not-kept", logging.ERROR, error, request=reply.id)

    def _deliver(self, request: Request, reply: Reply) -> str | None:
        """How it went out, or None if the bot is stopping and must try again when it restarts."""
        message = messages.private(reply, request.thread if request.in_thread else None)
        server_errors = 0
        for attempt in itertools.count():
            try:
                self._slack.respond(request.response_url, message)
                return "response-url"
            except SlackError as error:
                logs.event("not-sent", logging.WARNING, request=request.id, reason=error)
                server_errors += (error.status or 0) >= 500
                refused = error.status is not None and error.status < 500 and error.status != 429
                pause = max(error.retry_after, min(2**attempt / 4, _LONGEST_PAUSE))
            if refused or server_errors == _MOST_SERVER_ERRORS or time.time() + pause > request.expires:
                break
            if self._stopping.wait(pause):
                return None
        return self._deliver_directly(reply)

    def _deliver_directly(self, reply: Reply) -> str:
        try:
            self._slack.call("chat_postMessage", **messages.direct(reply))
        except SlackError as error:
            logs.event("undeliverable", logging.ERROR, request=reply.id, reason=error)
            return "none"
        return "direct-message"
