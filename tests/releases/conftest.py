"""A package index on localhost that serves real wheels of small made-up packages."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from triage.releases.build import build
from triage.releases.index import own_folder
from triage.report import read_text


class Registry:
    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"
        self.listings = {}
        self.wheels = {}
        self.requests = []
        self.sent = 0
        self.ranges = True
        self.broken = False
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler_for(self))
        self.url = f"http://127.0.0.1:{self.server.server_port}/simple/"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def publish(self, package, version, files, *, date="2024-01-01", yanked=False, requires=(), python=">=3.7"):
        stem = f"{package.replace('-', '_')}-{version}"
        metadata = ["Metadata-Version: 2.1", f"Name: {package}", f"Version: {version}", f"Requires-Python: {python}"]
        metadata += [f"Requires-Dist: {line}" for line in requires]
        content = io.BytesIO()
        records = {"METADATA": "\n".join(metadata), "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true", "RECORD": ""}
        with zipfile.ZipFile(content, "w") as wheel:
            for path, text in (files | {f"{stem}.dist-info/{name}": text for name, text in records.items()}).items():
                wheel.writestr(path, text)
        return self._list(package, f"{stem}-py3-none-any.whl", content.getvalue(), date, yanked)

    def publish_sdist(self, package, version, files):
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            for path, text in (files | {"PKG-INFO": f"Metadata-Version: 1.0\nName: {package}\n"}).items():
                entry = tarfile.TarInfo(f"{package}-{version}/{path}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        return self._list(package, f"{package}-{version}.tar.gz", content.getvalue(), "2024-01-01", False)

    def _list(self, package, name, content, date, yanked):
        self.wheels[name] = content
        self.listings.setdefault(package, []).append(
            {
                "filename": name,
                "url": f"/files/{name}",
                "hashes": {"sha256": hashlib.sha256(self.wheels[name]).hexdigest()},
                "size": len(self.wheels[name]),
                "upload-time": f"{date}T12:00:00Z",
                "yanked": yanked,
            }
        )
        return name

    def index(self, package):
        return build(package, own_folder(self.cache), progress=lambda line: None)

    def crash(self, files, script, *, folder="site-packages"):
        """Run a script against these files and read its real traceback."""
        site = self.folder / f"run-{len(list(self.folder.iterdir()))}" / folder
        site.mkdir(parents=True)
        for path, text in files.items():
            (site / path).parent.mkdir(parents=True, exist_ok=True)
            (site / path).write_text(text)
        (site.parent / "train.py").write_text(script)
        command = [sys.executable, "-S", str(site.parent / "train.py")]
        done = subprocess.run(command, env={**os.environ, "PYTHONPATH": str(site)}, capture_output=True, text=True)
        assert done.returncode == 1, done.stderr
        return read_text(done.stderr)


def handler_for(registry):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            registry.requests.append(self.path)
            area, name = self.path.strip("/").split("/")
            body = registry.wheels.get(name)
            if area == "simple" and name in registry.listings:
                page = {"meta": {"api-version": "1.1"}, "name": name, "files": registry.listings[name]}
                body = json.dumps(page).encode()
            status = 503 if registry.broken else 200 if body else 404
            if status == 200 and registry.ranges and "Range" in self.headers:
                first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
                status, body = 206, body[first : last + 1]
            self.send_response(status)
            self.send_header("Content-Length", str(len(body or b"")))
            self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
            self.end_headers()
            if self.command == "GET":
                registry.sent += len(body or b"")
                self.wfile.write(body or b"")

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    return Handler


@pytest.fixture
def shared_model(registry):
    """For a diagnosis with the registry's cache: the embedding model and the entries' index are every test's."""
    registry.cache.mkdir(exist_ok=True)
    for name in ("model", "entries"):
        shared = Path(os.environ["TRIAGE_CACHE_DIR"], name)
        shared.mkdir(parents=True, exist_ok=True)
        (registry.cache / name).symlink_to(shared)


@pytest.fixture
def unconfigured(monkeypatch):
    for variable in [name for name in os.environ if name.startswith(("UV_", "PIP_"))]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)


@pytest.fixture
def registry(tmp_path, monkeypatch, unconfigured):
    registry = Registry(tmp_path)
    monkeypatch.setenv("UV_DEFAULT_INDEX", registry.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield registry
    registry.stop()
