import os
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

CONFIG = b'{"model_type": "llama", "num_hidden_layers": 3}'
access_token = "approved-account"


class GatedHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        status = {None: 401, f"Bearer {access_token}": 200}.get(self.headers["Authorization"], 403)
        granted = {"ETag": '"config"', "X-Repo-Commit": "a" * 40}
        self.send_response_only(status)
        for name, value in (granted if status == 200 else {"X-Error-Code": "GatedRepo"}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(CONFIG))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONFIG)


hub = HTTPServer(("127.0.0.1", 0), GatedHub)
threading.Thread(target=hub.serve_forever, daemon=True).start()
os.environ.update(HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}", HF_HOME=tempfile.mkdtemp())

from transformers import AutoConfig  # noqa: E402 (the endpoint is read on import)

model_name = "acme/gated-model"
config = AutoConfig.from_pretrained(model_name)


def check():
    assert config.num_hidden_layers == 3, "this is not the repository's config"
