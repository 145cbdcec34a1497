"""A GitHub Enterprise Server on loopback. Every request body and reply is checked against GitHub's description.

with StandIn() as github:
    issue = github.add_issue("Traceback ...")
    github.close(issue, pull_request="Pad the labels")
    fetch_thread(Client(github.url, TOKEN), parse_issue_url(issue["html_url"], github.url))

A subprocess finds it through `github.variables`.
"""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.github import openapi
from tests.github.operations import OPERATIONS, Refused
from tests.github.tracker import BOT, MAINTAINER, REPORTER, REPOSITORY, Tracker

__all__ = ["BOT", "MAINTAINER", "READ_ONLY_TOKEN", "REPORTER", "REPOSITORY", "TOKEN", "StandIn"]

TOKEN = "stand-in-token"
READ_ONLY_TOKEN = "stand-in-read-only-token"
_API = "/api/v3"
_STORAGE = "/storage"


@dataclass
class Call:
    verb: str
    path: str
    query: dict
    token: str | None
    body: object
    arguments: dict = field(default_factory=dict)

    @property
    def repository(self):
        return f"{self.arguments['owner']}/{self.arguments['repo']}".lower()


@dataclass
class Fault:
    verb: str
    path: str
    status: int | None
    message: str
    headers: dict
    times: int
    stored: bool


class StandIn(Tracker):
    def __init__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        super().__init__(f"http://127.0.0.1:{self._server.server_port}")
        self.variables = {"TRIAGE_GITHUB_URL": self.url, "GH_TOKEN": TOKEN}
        self.calls = []
        self.redirects = {}
        """Attachment paths that lead somewhere other than the stand-in's storage."""
        self.patches = {}
        """For a pull request's number or a commit's hash, the diff of each file."""
        self.limits = {}
        """For `core` or `search`, the limit and what remains of it. Replies count it down in their headers."""
        self.violations = []
        self._faults = []
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, self.violations

    @property
    def writes(self):
        return [call for call in self.calls if call.verb != "GET"]

    def fail(self, verb, path, status, message="Server Error", headers=None, times=1, stored=False):
        """Spoil the next calls whose path ends so. No status drops the connection; `stored` does the work first."""
        self._faults.append(Fault(verb, path, status, message, headers or {}, times, stored))

    def answer(self, call):
        with self._lock:
            self.calls.append(call)
            if not call.path.startswith(_API):
                return self._file(call)
            try:
                template = _route(call)
                openapi.check_request(template, call.verb, call.body)
                status, body, headers = self._faulty(call, template)
                if status:
                    openapi.check_reply(template, call.verb, status, body)
            except Exception as error:
                self.violations.append(f"{call.verb} {call.path}: {error!r}")
                return 500, b"", {}
            data = b"" if body is None else json.dumps(body).encode()
            return status, data, {"Content-Type": "application/json", **self._counted(call), **headers}

    def _counted(self, call):
        resource = "search" if call.path.startswith(f"{_API}/search/") else "core"
        if resource not in self.limits:
            return {}
        limit, remaining = self.limits[resource]
        self.limits[resource] = limit, remaining - 1
        values = {"resource": resource, "limit": limit, "remaining": remaining - 1, "reset": int(time.time()) + 1800}
        return {f"X-RateLimit-{name}": value for name, value in values.items()}

    def _faulty(self, call, template):
        for fault in self._faults:
            if fault.times and fault.verb == call.verb and call.path.endswith(fault.path):
                fault.times -= 1
                if fault.stored:
                    self._operate(call, template)
                return *Refused(fault.status, fault.message).reply, fault.headers
        return self._operate(call, template)

    def _operate(self, call, template):
        try:
            if call.token not in (None, TOKEN, READ_ONLY_TOKEN):
                raise Refused(401, "Bad credentials")
            if call.arguments and call.repository in self.private and not call.token:
                raise Refused(404, "Not Found")
            if call.verb != "GET" and call.token != TOKEN:
                raise Refused(403, "Resource not accessible by integration")
            status, body = OPERATIONS[call.verb, template](self, call)
        except Refused as refusal:
            return *refusal.reply, {}
        return (
            (status, *self._page(call, body)) if call.verb == "GET" and isinstance(body, list) else (status, body, {})
        )

    def _page(self, call, items):
        size, page = min(int(call.query.get("per_page", 30)), 100), int(call.query.get("page", 1))
        following = f'<{self.url}{call.path}?{urlencode(call.query | {"page": page + 1})}>; rel="next"'
        return items[(page - 1) * size : page * size], {"Link": following} if len(items) > page * size else {}

    def _file(self, call):
        """Like GitHub, it redirects a download to storage. With any private repository, files need the token."""
        if call.path.startswith(_STORAGE):
            return 200, self.files[call.path.removeprefix(_STORAGE)], {}
        if call.path not in self.files or (self.private and not call.token):
            return 404, b"Not Found", {}
        return 302, b"", {"Location": self.redirects.get(call.path, self.url + _STORAGE + call.path)}


def _route(call):
    for verb, template in OPERATIONS:
        match = re.fullmatch(_API + re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template), call.path)
        if match and verb == call.verb:
            call.arguments = {name: unquote(value) for name, value in match.groupdict().items()}
            return template
    raise LookupError("the stand-in has no such operation")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").partition(" ")[2] or None
        call = Call(self.command, address.path, dict(parse_qsl(address.query)), token, json.loads(sent or "null"))
        status, data, headers = self.server.github.answer(call)
        if status is None:
            return
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
