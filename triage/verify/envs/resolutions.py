"""Turning a request into exact versions. Each answer is kept, so a repeat needs no network."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass

from triage.files import digest, write_atomically
from triage.releases.registry import configured_sources
from triage.settings import Settings
from triage.verify.envs import uv
from triage.verify.envs.choose import EnvironmentRequest
from triage.verify.envs.uv import Resolution
from triage.verify.result import NotRun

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


def resolve_stack(request: EnvironmentRequest, gpu: bool, settings: Settings) -> Stack:
    torch = request.torch
    base = _kept((torch, gpu), settings, lambda: _resolve_torch(torch, gpu, settings)) if torch else None
    # torch's own dependencies stay as they are whatever the date, but datasets caps fsspec and torch takes any.
    excluded = sorted({*base.versions} - {"fsspec", *request.packages}) if base else []
    requirements = [f"{name}{span}" for name, span in sorted(request.packages.items())]
    preferred = {name: version for name, version in request.preferred.items() if name != "torch"}

    def resolve_top() -> Resolution:
        if not requirements:
            return Resolution({}, 0)
        return uv.resolve(requirements, settings, date=request.date, excluded=excluded, preferred=preferred)

    return Stack(base, _kept((requirements, request.date, excluded, preferred), settings, resolve_top))


def _resolve_torch(version: str, gpu: bool, settings: Settings) -> Resolution:
    def attempt(local: str, least_size: int, cpu_index: bool = False) -> Resolution:
        found = uv.resolve([*uv.pins({"torch": version + local}), "setuptools<81"], settings, cpu_index=cpu_index)
        cuda = any(name.startswith("nvidia-") for name in found.versions)
        return Resolution(found.versions, max(found.size, least_size if cuda or local else 0), cpu_index)

    if not gpu:
        # Someone who has named an index does not expect packages from another.
        for cpu_index in (False,) if configured_sources().index_url else (False, True):
            try:
                return attempt("+cpu", _CPU_TORCH_BYTES, cpu_index)
            except NotRun:
                continue
    return attempt("", _CUDA_TORCH_BYTES)


def _kept(question: object, settings: Settings, resolve: Callable[[], Resolution]) -> Resolution:
    path = settings.cache_dir / "resolutions" / f"{digest(_FORMAT, question, configured_sources())}.json"
    try:
        return Resolution(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        resolution = resolve()
    write_atomically(path, json.dumps(asdict(resolution)))
    return resolution
