"""The real Hub client, against a local server that answers with the status in the path."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(int(self.path.rpartition("/")[2]))

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address():
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "phrase"),
    [(401, "token is missing or invalid"), (403, "may not read"), (404, "no such file"), (503, "fault on the server")],
)
def test_each_status_of_the_hub_has_its_own_answer(project, address, status, phrase):
    source = f"""
from huggingface_hub.utils import get_session, hf_raise_for_status
hf_raise_for_status(get_session().get("{address}/{status}"))"""
    assert phrase in project.explain(project.run(source)).words


def test_a_link_to_the_manual_is_not_taken_for_the_repository(project, address):
    source = f"""
from huggingface_hub.utils import get_session, hf_raise_for_status
try:
    hf_raise_for_status(get_session().get("{address}/huggingface.co/acme/tiny/resolve/403"))
except OSError as error:
    raise OSError("See https://huggingface.co/docs/transformers/installation") from error"""
    assert "may not read `acme/tiny`" in project.explain(project.run(source)).words


@pytest.mark.parametrize(("status", "expected"), [(429, "service:refused"), (418, "")])
def test_another_server_is_not_taken_for_the_hub(project, address, status, expected):
    project.check(f"import requests\nrequests.get('{address}/{status}').raise_for_status()", expected)
