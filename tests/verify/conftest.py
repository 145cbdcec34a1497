"""A package index on loopback, with dated releases of a made-up library."""

import hashlib
import io
import json
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

BROKEN = "import json\n\nload = json.loads\n"
FIXED = "import ast\n\nload = ast.literal_eval\n"
# name, version, upload date, source, requirement
RELEASES = [
    ("configlib", "1.0", "2023-06-01", BROKEN, "sidelib"),
    ("configlib", "1.1", "2024-01-01", BROKEN, "sidelib"),
    ("configlib", "1.2", "2024-03-01", FIXED, "sidelib"),
    ("configlib", "1.3", "2024-04-01", "raise OSError('a bad release')\n", "sidelib"),
    ("configlib", "2.0", "2025-01-01", FIXED, "sidelib"),
    ("configlib", "2.1", "2025-06-01", FIXED, "sidelib"),
    ("sidelib", "1.0", "2023-03-01", "", None),
    ("sidelib", "2.0", "2023-12-01", "", None),
    ("sidelib", "3.0", "2024-12-01", "", None),
]


def wheel(name, version, source, requirement):
    info = f"{name}-{version}.dist-info"
    needs = f"Requires-Dist: {requirement}\n" if requirement else ""
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return buffer.getvalue()


class Index(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.stated_size = None
        self.asked = []
        self.wheels = {}
        for release in RELEASES:
            self.add(*release)

    def add(self, name, version, date, source="", requirement=None):
        self.wheels[f"{name}-{version}-py3-none-any.whl"] = (date, wheel(name, version, source, requirement))

    def page(self, package):
        files = [
            {
                "filename": filename,
                "url": f"/files/{filename}",
                "hashes": {"sha256": hashlib.sha256(content).hexdigest()},
                "upload-time": f"{date}T12:00:00Z",
                "size": self.stated_size or len(content),
            }
            for filename, (date, content) in self.wheels.items()
            if filename.startswith(f"{package}-")
        ]
        return json.dumps({"meta": {"api-version": "1.1"}, "name": package, "files": files}).encode()

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        _, kind, name, *_ = self.path.split("/")
        body = self.server.wheels[name][1] if kind == "files" else self.server.page(name)
        self.send_response(200)
        self.send_header(
            "Content-Type", "application/zip" if kind == "files" else "application/vnd.pypi.simple.v1+json"
        )
        self.send_header("Content-Length", str(len(body)))
        if kind == "files":
            self.send_header("Cache-Control", "max-age=3600, immutable")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def index(monkeypatch):
    """Configured as a pip user would, which uv does not read by itself."""
    server = Index()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}/simple/")
    yield server
    server.stop()
