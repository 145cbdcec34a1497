import os
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from huggingface_hub import HfApi

BODY = b'{"model_type": "llama"}'
access_token = "own-account"
QUOTAS = {None: 6, f"Bearer {access_token}": 60}
requests = Counter()


class Hub(BaseHTTPRequestHandler):
    """Like the Hub, it counts requests by token, and allows fewer without one."""

    def do_HEAD(self):
        sender = self.headers["Authorization"]
        requests[sender] += 1
        self.send_response_only(200 if requests[sender] <= QUOTAS[sender] else 429)
        for name, value in {"ETag": '"config"', "X-Repo-Commit": "a" * 40, "Content-Length": len(BODY)}.items():
            self.send_header(name, value)
        self.send_header("RateLimit", '"resolvers";r=0;t=0')
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(BODY)


def download(name):
    """Each worker has a cache of its own, as containers do."""
    return api.hf_hub_download(name, "config.json", cache_dir=f"cache-{len(configs)}")


hub = HTTPServer(("127.0.0.1", 0), Hub)
threading.Thread(target=hub.serve_forever, daemon=True).start()
os.environ.pop("HF_TOKEN", None)
api = HfApi(endpoint=f"http://127.0.0.1:{hub.server_port}")

model_name, num_workers, configs = "acme/base", 8, []
for _ in range(num_workers):
    model_path = download(model_name)
    configs.append(Path(model_path).read_bytes())


def check():
    assert configs == [BODY] * num_workers, "a worker did not get the model"
