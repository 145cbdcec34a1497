"""The process: it checks its settings, resumes the queue, and listens in Socket Mode or over HTTP."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Iterator
from wsgiref.types import WSGIApplication

import psutil
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk.socket_mode.builtin import SocketModeClient
from waitress.server import create_server

from triage import logs
from triage.errors import TriageError
from triage.pipeline import shared_pipeline
from triage.render.slack import Json
from triage.report import read_text
from triage.settings import Settings
from triage.slack import web
from triage.slack.client import Slack, SlackError
from triage.slack.inbox import Inbox
from triage.slack.listeners import Listeners
from triage.slack.store import Replies, holding
from triage.slack.workers import Workers

_MOST_BODY_BYTES = 2 << 20
_MOST_CONNECTIONS = 500


def serve(settings: Settings, http: bool, host: str, port: int | None) -> None:
    """Runs until it is stopped. With no port, nothing listens."""
    slack = Slack(settings.slack_url, _secret("SLACK_BOT_TOKEN"))
    secret = _secret("SLACK_SIGNING_SECRET" if http else "SLACK_APP_TOKEN")
    _forget_secrets()
    _start_logging(settings)
    with holding(settings.slack_dir), contextlib.ExitStack() as stack:
        app = _app(slack)
        # The first diagnosis loads a model, which would hold up the first acknowledgements.
        shared_pipeline(settings).diagnose(read_text("RuntimeError: warming up"), "start-up")
        inbox = Inbox(settings.slack_dir, settings.slack_queue, settings.slack_per_user)
        replies = Replies(settings.slack_dir)
        Listeners(inbox, replies, slack, settings).attach(app)
        workers = Workers(inbox, replies, slack, settings)
        socket = None if http else stack.enter_context(_socket_mode(app, slack, secret))

        def health() -> Json:
            return {"ok": workers.alive and (socket is None or socket.is_connected()), "pending": len(inbox)}

        if port is not None:
            port = _listen(web.application(app, secret if http else None, health), host, port)
        stack.callback(_stop, workers)
        logs.event("listening", mode="http" if http else "socket", port=port, resumed=len(inbox))
        workers.start()
        while workers.alive:
            time.sleep(1)
        # As on a full disk. The queue is intact, and a supervisor's restart resumes it.
        raise SystemExit(1)


def _secret(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise TriageError(f"set {name}; it is on the Slack app's settings page")
    if not (value.isascii() and value.isprintable()):
        raise TriageError(f"{name} holds characters that no token has")
    return value


def _forget_secrets() -> None:
    """Installers would inherit these variables, and Bolt would switch to OAuth on seeing a client id."""
    for name in [name for name in os.environ if name.startswith("SLACK_")]:
        del os.environ[name]


def _start_logging(settings: Settings) -> None:
    logs.to_stderr(settings.log_level or "info", logging.getLogger())
    # Below these levels they print whole reports, response URLs, or a line per request in a burst.
    for name in ("slack_bolt", "slack_sdk", "urllib3", "github", "persistqueue"):
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    threading.excepthook = lambda failed: logs.event("thread-failed", logging.ERROR, failed.exc_value)


def _app(slack: Slack) -> App:
    _check_token("SLACK_BOT_TOKEN", slack, "auth_test")
    return App(
        name="triage",
        client=slack.web,
        logger=logging.getLogger("slack_bolt"),
        # Listeners then run in the server's threads, not in Bolt's pool of five, and the queue is written first.
        process_before_response=True,
        request_verification_enabled=False,  # `web` has done it, and Socket Mode has no signatures.
    )


def _check_token(name: str, slack: Slack, method: str, **arguments: str) -> Json:
    try:
        return slack.call(method, **arguments)
    except SlackError as error:
        raise TriageError(f"{name} could not be used: {error}") from None


@contextlib.contextmanager
def _socket_mode(app: App, slack: Slack, token: str) -> Iterator[SocketModeClient]:
    """The client reconnects by itself."""
    address = _check_token("SLACK_APP_TOKEN", slack, "apps_connections_open", app_token=token)["url"]
    client = SocketModeHandler(app, token).client
    client.wss_uri = address
    with contextlib.closing(client):
        client.connect()
        yield client


def _listen(application: WSGIApplication, host: str, port: int) -> int:
    """The port, which the system chooses if it is 0."""
    try:
        server = create_server(
            application,
            host=host,
            port=port,
            connection_limit=_MOST_CONNECTIONS,
            max_request_body_size=_MOST_BODY_BYTES,
            inbuf_overflow=_MOST_BODY_BYTES,  # An unredacted body must not spill to disk.
            asyncore_use_poll=True,
        )
    except (OSError, ValueError) as error:
        raise TriageError(f"can't listen on {host}:{port}: {error}") from None
    threading.Thread(target=server.run, daemon=True).start()
    return int(getattr(server, "effective_port", port))


def _stop(workers: Workers) -> None:
    workers.stop()
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    logs.event("stopped")
