"""The WSGI application: Slack's signed requests, and the health route."""

import json
from collections.abc import Callable, Iterable
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from slack_bolt import App, BoltRequest
from slack_sdk.signature import SignatureVerifier

from triage import logs
from triage.render.slack import Json

EVENTS = "/slack/events"
HEALTH = "/health"


def application(app: App, secret: str | None, health: Callable[[], Json]) -> WSGIApplication:
    """Without a signing secret, as in Socket Mode, only the health route is served."""

    def route(environ: WSGIEnvironment) -> tuple[int, str]:
        if environ["PATH_INFO"] == HEALTH:
            state = health()
            return 200 if state["ok"] else 503, json.dumps(state)
        if secret and (environ["REQUEST_METHOD"], environ["PATH_INFO"]) == ("POST", EVENTS):
            return _dispatch(app, secret, environ)
        return 404, ""

    def respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        status, body = route(environ)
        kind = "application/json" if body.startswith("{") else "text/plain"
        start_response(f"{status} {HTTPStatus(status).phrase}", [("Content-Type", f"{kind}; charset=utf-8")])
        return [body.encode()]

    return respond


def _dispatch(app: App, secret: str, environ: WSGIEnvironment) -> tuple[int, str]:
    body: bytes = environ["wsgi.input"].read()
    if b"ssl_check=1" in body.split(b"&"):  # Slack probes the certificate, and wants only an empty 200.
        return 200, ""
    if not _signed(body, secret, environ):
        logs.event("unsigned")
        return 401, ""
    try:
        request = BoltRequest(body=body.decode(), headers={"content-type": environ.get("CONTENT_TYPE", "")})
    except ValueError:
        return 400, ""
    response = app.dispatch(request)
    return response.status, response.body


def _signed(body: bytes, secret: str, environ: WSGIEnvironment) -> bool:
    """Checked here because Bolt parses a body before it checks it, and logs the body of one that fails."""
    timestamp, signature = (environ.get(f"HTTP_X_SLACK_{name}", "") for name in ("REQUEST_TIMESTAMP", "SIGNATURE"))
    try:
        return SignatureVerifier(secret).is_valid(body, timestamp, signature)
    except (ValueError, TypeError, OverflowError):
        return False
