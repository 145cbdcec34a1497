from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from huggingface_hub import hf_hub_download

token = "example"


class PrivateHub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.headers["Authorization"] == f"Bearer {token}" else 401)
        for name, value in {"ETag": "1", "X-Repo-Commit": "a" * 40, "Content-Length": "2"}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{}")


server = ThreadingHTTPServer(("127.0.0.1", 0), PrivateHub)
Thread(target=server.serve_forever, daemon=True).start()
endpoint = f"http://127.0.0.1:{server.server_port}"

path = hf_hub_download("team/private", "config.json", endpoint=endpoint, cache_dir="cache", use_auth_token=token)


def check():
    assert Path(path).read_text() == "{}"
