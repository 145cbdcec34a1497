"""A shared library that a wheel expects the operating system to supply."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case

_ABSENT = re.compile(r"\b(lib[\w+-]{1,40}?)(?:-?[\d.]*)\.so[\d.]*'?: cannot open shared object file")
_GRAPHICAL = ("libGL", "libgthread", "libglib", "libSM", "libXext", "libXrender", "libxcb")
DEBIAN = {
    **dict.fromkeys(_GRAPHICAL, "libgl1 libglib2.0-0 libsm6 libxext6 libxrender1"),
    "libsndfile": "libsndfile1",
    "libsox": "libsox-dev",
    "libaio": "libaio-dev",
    "libmpi": "libopenmpi-dev",
    "libnuma": "libnuma1",
    "libgomp": "libgomp1",
    "libibverbs": "libibverbs1",
}
_TORCH_DLL = re.compile(r"WinError 126.{0,300}?torch\\+lib\\+fbgemm\.dll")


def explain(case: Case) -> Iterator[Finding]:
    for error in case.failure.errors:
        message = error.message[:2000]
        absent = _ABSENT.search(message) if "shared object" in message else None
        if absent and absent[1] in DEBIAN:
            yield _not_installed(absent[1])
        elif absent and absent[1] == "libpython":
            cause = "A compiled package links to Python's own library, which conda keeps outside the loader's path."
            steps = 'export LD_LIBRARY_PATH="$CONDA_PREFIX/lib:$LD_LIBRARY_PATH"'
            fix = Fix("Add the environment's `lib` folder to that path", steps=steps)
            yield Finding("system:libpython", "The loader cannot find `libpython`", cause, fixes=(fix,))
        elif "fbgemm" in message and _TORCH_DLL.search(message):
            cause = "torch 2.4.0 for Windows needs `libomp140.x86_64.dll`, which neither it nor Windows includes."
            fix = Fix("Upgrade torch to 2.4.1 or later", requirements=("torch>=2.4.1",))
            yield Finding("system:libomp", "This build of torch lacks a DLL that it needs", cause, fixes=(fix,))
        else:
            continue
        return


def _not_installed(library: str) -> Finding:
    cause = "It comes from the operating system and not from pip, and slim containers and servers leave it out."
    fixes = [Fix("Install it. On Debian or Ubuntu", steps=f"apt-get update && apt-get install -y {DEBIAN[library]}")]
    if library in _GRAPHICAL:
        steps = "pip uninstall -y opencv-python\npip install --force-reinstall --no-deps opencv-python-headless"
        fixes.append(Fix("If OpenCV asks for it, use the build that opens no windows", steps=steps))
    return Finding(f"system:{library}", f"The system library `{library}` is not installed", cause, fixes=tuple(fixes))
