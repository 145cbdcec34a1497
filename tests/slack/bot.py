"""The real `triage slack` process, pointed at a stand-in."""

import hashlib
import hmac
import json
import os
import subprocess
import time
import venv
from http.client import HTTPConnection
from urllib.parse import urlencode

from tests.slack import payloads
from tests.slack.blockkit import check_message, check_view
from tests.slack.standin import APP_TOKEN, BOT_TOKEN, SECRET
from tests.support import ROOT, TRIAGE, wait_until, write_entry


def variables(slack, folder, **settings):
    """Settings for a bot whose one team entry verifies in an empty environment, which is quick to inspect."""
    team, empty = folder / "team", folder / "environment"
    if not team.exists():
        team.mkdir()
        write_entry(team)
    if not empty.exists():
        venv.create(empty, symlinks=True)
    settings = {"slack_url": slack.url, "slack_dir": folder / "state", "kb": team, "python": empty} | settings
    secrets = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN, "SLACK_SIGNING_SECRET": SECRET}
    # Slack's SDK would send even loopback traffic to a proxy.
    direct = {name: "" for name in os.environ if name.lower().endswith("_proxy")}
    return secrets | direct | {f"TRIAGE_{name.upper()}": str(value) for name, value in settings.items()}


def signed(body, secret=SECRET, age=0):
    timestamp = str(int(time.time()) - age)
    signature = hmac.new(secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={signature}"}


def encoded(payload):
    return urlencode(payload if "command" in payload else {"payload": json.dumps(payload)})


class Bot:
    def __init__(self, slack, folder, http=True, extra=None, **settings):
        self.slack = slack
        self.state = folder / "state"
        self._http = http
        self._log = folder / "log.jsonl"
        self._variables = {
            **os.environ,
            "PYTHONPATH": str(ROOT),
            **variables(slack, folder, **settings),
            **(extra or {}),
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [*TRIAGE, "slack", "--port", "0", *(["--http"] if self._http else [])]
        connections = len(self.slack.connections)
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, env=self._variables, stderr=log)
        wait_until(lambda: self.process.poll() is not None or self.events("listening"), patience=600)
        assert self.process.poll() is None, self.log
        self.port = self.events("listening")[0]["port"]
        wait_until(lambda: self._http or len(self.slack.connections) > connections)

    def stop(self):
        self.process.terminate()
        self.process.wait(120)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    def events(self, name):
        lines = (json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if line["event"] == name]

    def request(self, verb, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(verb, path, body, {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})})
        with connection.getresponse() as response:
            reply = response.status, response.read().decode()
        connection.close()
        return reply

    def send(self, payload):
        """What the acknowledgement carries."""
        if self._http:
            body = encoded(payload)
            status, text = self.request("POST", "/slack/events", body, signed(body))
            assert status == 200, self.log
            carried = json.loads(text or "{}")
        else:
            carried = self.slack.push(payload)
        if "blocks" in carried:
            check_message(carried)
        if "view" in carried:
            check_view(carried["view"])
        return carried

    def ask(self, payload):
        """The answer."""
        self.send(payload)
        return self.slack.answer_to(payload)

    def open_form(self):
        bare = payloads.command(self.slack, "")
        assert self.send(bare) == {}
        return wait_until(lambda: self.slack.views.get(bare["trigger_id"]))

    def health(self):
        return json.loads(self.request("GET", "/health")[1])

    def drain(self):
        wait_until(lambda: self.health()["pending"] == 0, patience=600)
