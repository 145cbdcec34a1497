"""Which build of torch suits a machine's GPUs. The limits are those of PyTorch's and NVIDIA's support matrices."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from triage.verify.gpus import Gpu
from triage.verify.result import UnusableGpu


@dataclass(frozen=True)
class _Build:
    torch: str
    local: str
    """What follows the `+` in its version. Empty for the build on PyPI."""
    driver: int
    oldest: float
    newest: float = float("inf")
    """With `oldest`, the compute capabilities that it has kernels for."""

    def suits(self, gpu: Gpu) -> bool:
        """What nvidia-smi did not say is left for the self-test to find out."""
        oldest = max(self.oldest, 8.0) if platform.machine() == "aarch64" else self.oldest
        has_kernels = gpu.capability is None or oldest <= gpu.capability <= self.newest
        return has_kernels and (gpu.driver is None or gpu.driver >= self.driver)


_BUILDS = (
    _Build(">=2.11", "", driver=580, oldest=7.5),
    _Build(">=2.8,<2.11", "", driver=525, oldest=7.0),
    _Build(">=2.1,<2.8", "", driver=525, oldest=5.0, newest=9.0),
    _Build("<2.1", "", driver=450, oldest=5.0, newest=8.9),
    _Build(">=2.8,<2.15", "cu126", driver=525, oldest=5.0, newest=9.0),
)


def build_for(torch: str, gpus: Sequence[Gpu]) -> str:
    """`cpu` for no GPU, `cu126`, or nothing for PyPI's build. Raises UnusableGpu when none fits."""
    if not gpus:
        return "cpu"
    builds = [build for build in _BUILDS if torch in SpecifierSet(build.torch)]
    for build in builds:
        if all(map(build.suits, gpus)):
            return build.local
    offered = "; ".join(
        f"{build.local or 'the default build'} needs driver {build.driver} or later and compute capability "
        + (f"{build.oldest} or later" if build.newest == float("inf") else f"{build.oldest} to {build.newest}")
        for build in builds
    )
    listed = " and ".join(dict.fromkeys(map(str, gpus)))
    raise UnusableGpu(f"No build of torch {torch} runs on {listed}, so none was downloaded: {offered}.")
