"""Slack on loopback: its Web API, response URLs, files and Socket Mode. What it is sent is held to Slack's limits."""

import itertools
import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.slack.blockkit import check_message, check_view
from tests.support import wait_until

BOT_TOKEN = "xoxb-stand-in"
APP_TOKEN = "xapp-stand-in"
SECRET = "stand-in-signing-secret"


class StandIn:
    def __init__(self):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.slack = self
        self._sockets = serve(self._converse, "127.0.0.1", 0, compression=None)
        self._ids = itertools.count(1)
        self._files = {}
        self._acknowledgements = {}
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.paths = []
        self.responses = defaultdict(list)
        """The messages that each response URL took."""
        self.faults = defaultdict(list)
        """The statuses that a response URL answers first. None drops the connection."""
        self.views = {}
        self.direct_messages = []
        self.connections = []
        self.takes_connections = True
        self.downloads = threading.Event()
        """While it is clear, downloads wait, which keeps a worker busy for as long as a test likes."""
        self.downloads.set()
        self.violations = []

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.downloads.set()
        self._http.shutdown()
        self._http.server_close()
        self._sockets.shutdown()
        assert not self.violations, self.violations

    def new_id(self, prefix):
        return f"{prefix}{next(self._ids):06}"

    def response_url(self):
        return f"{self.url}/respond/{self.new_id('R')}"

    def upload(self, data, url=None):
        """The file as a payload lists it. With a `url`, it is stored in another service."""
        file = self.new_id("F")
        self._files[file] = (url or f"{self.url}/files/{file}", data)
        return {"id": file, "name": "train.log"}

    def answer_to(self, payload):
        """Waits for the first message to the payload's response URL, other than "Checking"."""
        return wait_until(lambda: self.answers_to(payload))[0]

    def answers_to(self, payload):
        messages = self.responses[response_url_of(payload)]
        return [message for message in messages if not message["text"].startswith("Checking")]

    def push(self, payload):
        """Sends a payload in Socket Mode, and gives what the acknowledgement carries."""
        envelope = self.new_id("E")
        self._acknowledgements[envelope] = (arrived := threading.Event()), (carried := {})
        kind = "slash_commands" if "command" in payload else "interactive"
        message = {"envelope_id": envelope, "type": kind, "payload": payload, "accepts_response_payload": True}
        self.connections[-1].send(json.dumps(message))
        assert arrived.wait(120), "no acknowledgement"
        return carried

    def _converse(self, connection):
        connection.send(json.dumps({"type": "hello"}))
        self.connections.append(connection)
        try:
            for message in map(json.loads, connection):
                arrived, carried = self._acknowledgements.pop(message["envelope_id"])
                carried.update(message.get("payload", {}))
                arrived.set()
        except ConnectionClosed:
            pass

    def handle(self, path, token, arguments):
        self.paths.append(path)
        area, name = path.split("/")[1:]
        try:
            if area == "api":
                return 200, json.dumps(self._api(name, token, arguments)).encode()
            if area == "respond":
                return self._respond(self.url + path, arguments)
        except Exception as error:
            self.violations.append(f"{path}: {error!r}")
            return 400, b"invalid_blocks"
        self.downloads.wait()
        return (200, self._files[name][1]) if token == BOT_TOKEN else (403, b"")

    def _respond(self, url, message):
        check_message(message)
        if self.faults[url]:
            return self.faults[url].pop(0), b"failed"
        assert len(self.responses[url]) < 5, "a response URL has five uses"
        self.responses[url].append(message)
        return 200, b"ok"

    def _api(self, method, token, arguments):
        if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
            return {"ok": False, "error": "invalid_auth"}
        match method:
            case "auth.test":
                return {"ok": True, "team_id": "T1", "user_id": "UBOT", "bot_id": "B1"}
            case "apps.connections.open" if not self.takes_connections:
                return {"ok": False, "error": "service_unavailable"}
            case "apps.connections.open":
                return {"ok": True, "url": f"ws://127.0.0.1:{self._sockets.socket.getsockname()[1]}/link"}
            case "files.info" if arguments["file"] in self._files:
                return {
                    "ok": True,
                    "file": {
                        "url_private": f"{self.url}/viewer",
                        "url_private_download": self._files[arguments["file"]][0],
                    },
                }
            case "files.info":
                return {"ok": False, "error": "file_not_found"}
            case "views.open" if arguments["trigger_id"] == "expired":
                return {"ok": False, "error": "expired_trigger_id"}
            case "views.open":
                check_view(arguments["view"])
                self.views[arguments["trigger_id"]] = arguments["view"]
            case "chat.postMessage":
                check_message(arguments)
                self.direct_messages.append(arguments)
            case _:
                raise LookupError("the stand-in has no such method")
        return {"ok": True}


def response_url_of(payload):
    return payload.get("response_url") or payload["response_urls"][0]["response_url"]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A killed bot leaves broken connections."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        address = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        arguments = json.loads(sent) if sent.startswith("{") else dict(parse_qsl(sent or address.query))
        token = self.headers.get("Authorization", "").partition(" ")[2]
        status, data = self.server.slack.handle(address.path, token, arguments)
        if status is None:
            return
        self.send_response(status)
        self.send_header("Content-Type", "application/json" if data.startswith(b"{") else "text/plain")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass
