"""A shared library or a standard module that the code expects the system to supply."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.quoting import quoted
from triage.report.parse import python_errors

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
_FROM_NVIDIA = ("libcudnn", "libcublas", "libcublasLt", "libcusparse", "libcusparseLt", "libnccl", "libcupti")
_UNIX_ONLY = ("fcntl", "resource", "pwd", "termios", "SIGALRM", "SIGUSR1", "SIGKILL", "fork")
_NO_STANDARD = re.compile(r"No module named '(?:fcntl|resource|pwd|termios)'|module 'signal' has|'os' has no \w+ 'fork")
_BUILT_IN = {"_lzma": "liblzma-dev", "_bz2": "libbz2-dev", "_sqlite3": "libsqlite3-dev", "_ctypes": "libffi-dev"}
_CTRANSLATE = re.compile(r"Library (?:cublas64_|libcublas\.so\.)(\d\d)\S* is not found")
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
        elif absent and absent[1] in _FROM_NVIDIA:
            yield _no_nvidia_library(absent[0].partition(":")[0])
        elif "cannot be loaded" in message and (cublas := _CTRANSLATE.search(message)):
            cause = f"It was built for CUDA {cublas[1]}, and does not bring that version's cuBLAS with it."
            fix = Fix(f"Install the CUDA {cublas[1]} libraries, or a ctranslate2 that was built for your CUDA")
            yield Finding("system:cublas", "ctranslate2 needs another CUDA than you have", cause, fixes=(fix,))
        elif (name := python_errors.subject(message)) in _UNIX_ONLY and _NO_STANDARD.search(message):
            cause = f"Python has `{name}` only on Linux and macOS, and pip cannot add it."
            fix = Fix("Run the code on Linux or under WSL, or remove the part that uses it")
            yield Finding("system:windows", "This code does not run on Windows", cause, fixes=(fix,))
        elif name in _BUILT_IN and message.startswith("No module named"):
            cause = f"`{name}` is part of Python. It is left out when Python is compiled without {_BUILT_IN[name]}."
            fix = Fix(f"Install {_BUILT_IN[name]} and build Python again, or use a Python from conda or uv")
            yield Finding("system:python-build", f"This Python was built without `{name}`", cause, fixes=(fix,))
        elif "fbgemm" in message and _TORCH_DLL.search(message):
            cause = "torch 2.4.0 for Windows needs `libomp140.x86_64.dll`, which neither it nor Windows includes."
            fix = Fix("Upgrade torch to 2.4.1 or later", requirements=("torch>=2.4.1",))
            yield Finding("system:libomp", "This build of torch lacks a DLL that it needs", cause, fixes=(fix,))
        else:
            continue
        return


def _no_nvidia_library(file: str) -> Finding:
    cause = (
        f"torch gets {quoted(file)} from an `nvidia-*` package that it pins. That package is missing or at another "
        "major version, or the code that asks for it was built for another CUDA than your torch."
    )
    fixes = (
        Fix("If `import torch` fails too, reinstall torch with its dependencies, from one package index"),
        Fix("Otherwise install the build of the failing package for the CUDA that `torch.version.cuda` shows"),
    )
    return Finding("system:nvidia", f"No installed NVIDIA package has {quoted(file)}", cause, fixes=fixes, general=True)


def _not_installed(library: str) -> Finding:
    cause = "It comes from the operating system and not from pip, and slim containers and servers leave it out."
    fixes = [Fix("Install it. On Debian or Ubuntu", steps=f"apt-get update && apt-get install -y {DEBIAN[library]}")]
    if library in _GRAPHICAL:
        steps = "pip uninstall -y opencv-python\npip install --force-reinstall --no-deps opencv-python-headless"
        fixes.append(Fix("If OpenCV asks for it, use the build that opens no windows", steps=steps))
    return Finding(f"system:{library}", f"The system library `{library}` is not installed", cause, fixes=tuple(fixes))
