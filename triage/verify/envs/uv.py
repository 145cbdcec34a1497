"""Calls to uv."""

import contextlib
import datetime
import os
import subprocess
import tempfile
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from triage.redaction import redact
from triage.releases.registry import configured_sources
from triage.settings import Settings
from triage.verify.result import NotRun

PYTHON = "3.11"
_SLOWEST_SECONDS = 3600
_NO_NETWORK = (
    "error sending request",
    "dns error",
    "failed to fetch",
    "network connectivity is disabled",
    "network was disabled",
)
_NO_DISK = ("No space left", "quota exceeded", "Read-only file system")


class Unresolvable(NotRun):
    """No set of releases satisfies the request."""


class NoIndex(NotRun):
    """A package index did not answer."""


@dataclass(frozen=True)
class Resolution:
    versions: Mapping[str, str]
    size: int
    """Bytes to download when uv's cache is empty."""
    backend: str | None = None
    """PyTorch's own index that torch comes from, such as `cpu` or `cu126`."""


def resolve(
    requirements: Sequence[str],
    settings: Settings,
    *,
    date: datetime.date | None = None,
    excluded: Iterable[str] = (),
    preferred: Mapping[str, str] | None = None,
    undated: Iterable[str] = (),
    python: str | None = None,
    backend: str | None = None,
    leaves: Iterable[str] = (),
) -> Resolution:
    """`undated` packages may be newer than `date`. `python` is a version, such as `3.9`, to resolve for.

    `leaves` are taken to depend on nothing, so no part of their wheels is fetched.
    """
    with tempfile.TemporaryDirectory(prefix="triage-") as scratch:
        wanted, skipped, lock = (Path(scratch, name) for name in ("wanted.txt", "skipped.txt", "pylock.toml"))
        wanted.write_text("\n".join(requirements))
        skipped.write_text("\n".join(excluded))
        static = (f'[[dependency-metadata]]\nname = "{name}"\nrequires-dist = []\n' for name in leaves)
        Path(scratch, "uv.toml").write_text("".join(static))
        arguments = ["pip", "compile", str(wanted), "--project", scratch, "--python", PYTHON]
        arguments += ["--excludes", str(skipped)]
        arguments += [*_install_options(backend), *(["--python-version", python] if python else [])]
        if date:
            arguments += ["--exclude-newer", f"{date + datetime.timedelta(days=1)}T00:00:00Z"]
            arguments += [f"--exclude-newer-package={name}=false" for name in undated]
        if preferred:
            # uv keeps the versions that it finds in its output file, unless a requirement moves them.
            previous = Path(scratch, "previous.txt")
            previous.write_text("\n".join(f"{name}=={version}" for name, version in preferred.items()))
            _run([*arguments, "--output-file", str(previous)], settings, dated=bool(date))
            arguments += ["--constraints", str(previous)]
        _run([*arguments, "--output-file", str(lock)], settings, dated=bool(date))
        packages = tomllib.loads(lock.read_text()).get("packages", [])
    versions = {package["name"]: package["version"] for package in packages}
    return Resolution(versions, sum(map(_download_size, packages)), backend)


def create(folder: Path, resolution: Resolution, settings: Settings) -> None:
    _run(["venv", "--no-project", "--python", PYTHON, str(folder)], settings)
    if resolution.versions:
        install(resolution, folder, settings)


def install(resolution: Resolution, python: Path, settings: Settings, target: Path | None = None) -> None:
    """Into the environment of `python`, or else into `target` with wheels that suit it."""
    arguments = ["pip", "install", "--python", str(python), "--no-deps", *_install_options(resolution.backend)]
    _run([*arguments, *(["--target", str(target)] if target else []), *pins(resolution.versions)], settings)


def forget(packages: Sequence[str], settings: Settings) -> None:
    """Drop these packages from uv's cache, or all of it if none is named. Environments keep their links."""
    with contextlib.suppress(NotRun):  # uv gives up when another install holds the cache for too long.
        _run(["cache", "clean", *packages], settings)


def pins(versions: Mapping[str, str]) -> list[str]:
    # With two signs, torch==2.13.0 would also take 2.13.0+cpu.
    return [f"{name}{'===' if name == 'torch' else '=='}{version}" for name, version in sorted(versions.items())]


def _install_options(backend: str | None) -> list[str]:
    return ["--only-binary", ":all:", *(["--torch-backend", backend] if backend else [])]


def _download_size(package: Mapping[str, Any]) -> int:
    return int(max((wheel.get("size", 0) for wheel in package.get("wheels", [])), default=0))


def _variables(settings: Settings, dated: bool) -> dict[str, str]:
    """Indexes go in variables, not on the command line, since their URLs may hold passwords."""
    sources = configured_sources()
    defaults = {
        "UV_HTTP_CONNECT_TIMEOUT": "5",
        "UV_HTTP_RETRIES": "1",
        "UV_DEFAULT_INDEX": sources.index_url or "",
        "UV_FIND_LINKS": ",".join(sources.find_links),
    }
    # A folder has no upload dates, so under a date its wheels would only hide the same releases of a real index.
    extras = [url for url in sources.extra_index_urls if not (dated and url.startswith("file:"))]
    if sources.from_pip and extras:
        # pip takes the best release of any index, and settings written for it rely on that.
        defaults |= {"UV_INDEX": " ".join(extras), "UV_INDEX_STRATEGY": "unsafe-best-match"}
    ignored = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_TORCH_BACKEND")
    inherited = {name: value for name, value in os.environ.items() if name not in ignored}
    # uv's cache lies beside the environments, so that they are hard links into it.
    own = {"UV_CACHE_DIR": str(settings.cache_dir / "uv"), "UV_NO_PROGRESS": "1", "NO_COLOR": "1"}
    return {name: value for name, value in defaults.items() if value} | inherited | own


def _run(arguments: Sequence[str], settings: Settings, dated: bool = False) -> None:
    from uv import find_uv_bin

    command = [find_uv_bin(), "--quiet", *(["--offline"] if settings.offline else []), *arguments]
    settings.cache_dir.mkdir(parents=True, exist_ok=True)
    try:
        done = subprocess.run(
            command,
            env=_variables(settings, dated),
            cwd=settings.cache_dir,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_SLOWEST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise NotRun("Installing the packages took over an hour.") from None
    if done.returncode == 0:
        return
    reason = redact(" ".join(done.stderr.split()))
    # uv words a full disk as a failure to fetch.
    if any(sign in reason.lower() for sign in _NO_NETWORK) and not any(sign in reason for sign in _NO_DISK):
        raise NoIndex("The packages are not cached, and the package index is unreachable.")
    if "No solution found" in reason:
        raise Unresolvable(f"These versions cannot be installed together: {reason[:400]}")
    raise NotRun(f"The packages could not be installed: {reason[:400]}")
