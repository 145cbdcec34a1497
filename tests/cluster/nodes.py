"""A real Ray cluster on loopback."""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import psutil

from tests.support import ROOT, wait_until

# Ray would swap 127.0.0.1 for the address of the network card, but leaves the rest of the loopback range alone.
HEAD = "127.0.0.2"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as client:
        return client.connect_ex((HEAD, port)) == 0


def kill_tree(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


class Cluster:
    """The head offers no CPU, so that all work goes to the workers."""

    def __init__(self):
        # Short, since Ray's sockets lie under it and their paths are limited to 107 bytes.
        self._folder = tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True)
        self.home = Path(self._folder.name)
        # Without this file the head asks cloud metadata services where it runs, even with usage statistics off.
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")
        self._port, self._client_port = free_port(), free_port()
        self.address = f"ray://{HEAD}:{self._client_port}"
        self._nodes = []
        # The nodes and every client that this process starts share one token.
        self._token = mock.patch.dict(os.environ, RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex())

    def __enter__(self):
        options = [f"--port={self._port}", f"--ray-client-server-port={self._client_port}", f"--temp-dir={self.home}"]
        self._token.start()
        try:
            self._start(["--head", "--num-cpus=0", "--include-dashboard=false", "--disable-usage-stats", *options], {})
            wait_until(lambda: listening(self._client_port))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if "ray" in sys.modules:  # A client that outlives its cluster keeps trying to reconnect.
            sys.modules["ray"].shutdown()
        for node in self._nodes:
            kill_tree(node)
        self._folder.cleanup()
        self._token.stop()

    def add_worker(self, cpus=1, gpus=0, **variables):
        return self._start([f"--address={HEAD}:{self._port}", f"--num-cpus={cpus}", f"--num-gpus={gpus}"], variables)

    def _start(self, options, variables):
        environment = {
            **os.environ,
            "PYTHONPATH": str(ROOT),
            "RAY_USAGE_STATS_ENABLED": "0",
            "GRPC_ENABLE_FORK_SUPPORT": "0",  # With it, the server that the head forks for a client can die at birth.
            "RAY_health_check_period_ms": "1000",
            **({"HOME": str(self.home)} if "--head" in options else {}),
            **{name: str(value) for name, value in variables.items()},
        }
        host = f"127.0.0.{2 + len(self._nodes)}"
        ports = ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        command = [Path(sys.executable).with_name("ray"), "start", "--block", f"--node-ip-address={host}", *ports]
        log = self.home / f"node{len(self._nodes)}.log"
        with log.open("w") as output:
            node = subprocess.Popen(
                [*command, "--object-store-memory=80000000", *options],
                env=environment,
                cwd=self.home,
                stdout=output,
                stderr=output,
            )
        self._nodes.append(node)
        wait_until(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None)
        assert node.poll() is None, log.read_text()
        return node
