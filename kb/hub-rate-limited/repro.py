import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from pathlib import Path

from huggingface_hub import HfApi

# Valid both as the repository's description and as its only file.
BODY = json.dumps({"id": "acme/base", "sha": "a" * 40, "siblings": [{"rfilename": "config.json"}]}).encode()
requests = count(1)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response_only(200 if next(requests) <= 10 else 429)
        for name, value in {"ETag": '"config"', "X-Repo-Commit": "a" * 40, "Content-Length": len(BODY)}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(BODY)


def download(name):
    """Each worker has a cache of its own, as containers do."""
    return api.snapshot_download(name, cache_dir=f"cache-{len(configs)}")


hub = HTTPServer(("127.0.0.1", 0), Hub)
threading.Thread(target=hub.serve_forever, daemon=True).start()
api = HfApi(endpoint=f"http://127.0.0.1:{hub.server_port}")
model_name, num_workers, configs = "acme/base", 8, []

for _ in range(num_workers):
    model_path = download(model_name)
    configs.append(Path(model_path, "config.json").read_bytes())


def check():
    assert configs == [BODY] * num_workers, "a worker did not get the model"
