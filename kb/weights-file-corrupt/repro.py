import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file, save

WEIGHT = np.arange(256, dtype=np.float32)
FILE = save({"weight": WEIGHT})


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response_only(200)
        for name, value in {"ETag": '"weights"', "X-Repo-Commit": "a" * 40, "Content-Length": len(FILE)}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(FILE)


hub = HTTPServer(("127.0.0.1", 0), Hub)
threading.Thread(target=hub.serve_forever, daemon=True).start()
download = partial(hf_hub_download, endpoint=f"http://127.0.0.1:{hub.server_port}", cache_dir="cache")
model_name = "acme/model"
# What an interrupted copy of the cache leaves behind.
Path(download(model_name, "model.safetensors")).write_bytes(FILE[:500])

path = download(model_name, "model.safetensors")
state_dict = load_file(path)


def check():
    assert np.array_equal(state_dict["weight"], WEIGHT), "the weights differ from the source"
