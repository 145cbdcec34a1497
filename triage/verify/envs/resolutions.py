"""Turning a request into exact versions. Each answer is kept, so a repeat needs no network."""

import contextlib
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

from packaging.version import Version

from triage.files import digest, write_atomically
from triage.releases.registry import configured_sources
from triage.settings import Settings
from triage.verify.envs import uv
from triage.verify.envs.choose import EnvironmentRequest
from triage.verify.envs.torch_builds import build_for
from triage.verify.envs.uv import NoIndex, Resolution, Unresolvable
from triage.verify.gpus import Gpu
from triage.verify.result import UnusableGpu

_FORMAT = 1
# What indexes that state no sizes are taken to serve.
_CPU_TORCH_BYTES = 200 << 20
_CUDA_TORCH_BYTES = 3 << 30


@dataclass(frozen=True)
class Stack:
    """torch and what it needs, shared by all environments, under a layer of everything else."""

    base: Resolution | None
    top: Resolution

    @property
    def versions(self) -> dict[str, str]:
        return {**(self.base.versions if self.base else {}), **self.top.versions}


def resolve_stack(request: EnvironmentRequest, gpus: Sequence[Gpu], settings: Settings) -> Stack:
    """With the build of torch that suits the GPUs that the repro will see."""
    base = _torch(request.torch, gpus, settings) if request.torch else None
    # torch's own dependencies stay as they are whatever the date, but datasets caps fsspec and torch takes any.
    excluded = sorted({*base.versions} - {"fsspec", *request.packages}) if base else []
    requirements = [f"{name}{span}" for name, span in sorted(request.packages.items())]
    preferred = {name: version for name, version in request.preferred.items() if name != "torch"}

    def resolve_top() -> Resolution:
        if not requirements:
            return Resolution({}, 0)
        return uv.resolve(requirements, settings, date=request.date, excluded=excluded, preferred=preferred)

    return Stack(base, kept((requirements, request.date, excluded, preferred), settings, resolve_top))


def kept(question: object, settings: Settings, resolve: Callable[[], Resolution]) -> Resolution:
    """Only an answer is kept, never a failure. A file that does not hold a whole answer is replaced."""
    path = settings.cache_dir / "resolutions" / f"{digest(_FORMAT, question, configured_sources())}.json"
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(path.read_bytes())
        versions = {name: str(Version(version)) for name, version in stored["versions"].items()}
        return Resolution(versions, int(stored["size"]), stored.get("backend") and str(stored["backend"]))
    resolution = resolve()
    write_atomically(path, json.dumps(asdict(resolution)))
    return resolution


def _torch(version: str, gpus: Sequence[Gpu], settings: Settings) -> Resolution:
    """Each build is kept under its own name, so a fallback to PyPI's lasts only while the right one is missing."""
    build = build_for(version, gpus)
    if build and sys.platform != "darwin":
        try:
            return kept(("torch", version, build), settings, lambda: _local_build(version, build, settings))
        except (Unresolvable, NoIndex) as reason:
            if gpus:
                raise UnusableGpu(
                    f"{gpus[0]} needs torch {version}+{build}, which is not available. {reason}"
                ) from None
    return kept(("torch", version, ""), settings, lambda: _resolve_torch(version, None, settings))


def _local_build(version: str, build: str, settings: Settings) -> Resolution:
    try:
        return _resolve_torch(f"{version}+{build}", None, settings)
    except (Unresolvable, NoIndex):
        if configured_sources().index_url:  # Someone who has named an index does not expect packages from another.
            raise
    return _resolve_torch(f"{version}+{build}", build, settings)


def _resolve_torch(version: str, backend: str | None, settings: Settings) -> Resolution:
    found = uv.resolve([*uv.pins({"torch": version}), "setuptools<81"], settings, backend=backend)
    cuda = any(name.startswith("nvidia-") for name in found.versions)
    least = _CUDA_TORCH_BYTES if cuda else _CPU_TORCH_BYTES if version.endswith("+cpu") else 0
    return Resolution(found.versions, max(found.size, least), backend)
