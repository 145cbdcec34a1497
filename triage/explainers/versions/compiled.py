"""A compiled extension that was built for another torch, or a torch that loads another release's libraries."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.explainers.versions import wording
from triage.packages import named, providing
from triage.quoting import quoted
from triage.releases.installed import written
from triage.releases.pin import pin_for
from triage.report import Error
from triage.report.parse.paths import locate

_SYMBOL = re.compile(r"(?<!\S)(\S{1,400}\.so[\d.]*): (?:undefined symbol:|symbol) (\w+)")
_TORCH_SYMBOL = re.compile(r"_Z\w{0,8}?(?:3c10|2at|5torch|6caffe2)|aoti_torch|torch_")
_OPERATOR = re.compile(r"operator (torchvision|torchao|torchaudio|xformers)::\w+ does not exist")
_BUILT_FOR = re.compile(r"xFormers (?:was built for|wasn.t buil[dt] with CUDA)")
_NO_VLLM_OPERATOR = re.compile(r"'_OpNamespace' '(?:_C|_moe_C|_C_cache_ops|_vllm_fa2_C)' object has no attribute")
# These builds of vLLM leave many operators out.
_OTHER_BACKEND = re.compile(r"cpu_(?:executor|worker)\.py|rocm_flash_attn|ROCM used to build PyTorch *: \d")
_SPLIT_TORCH = re.compile(r"libtorch_cuda_(?:cu|cpp)\.so: cannot open")
_OTHER_TOOLKIT = re.compile(r"detected CUDA version \(([\d.]{1,8})\) mismatches[^(]{1,80}\(([\d.]{1,8})\)")
_UNBUILT = re.compile(r"No module named '(\w{1,40})\._(?:moe_)?C'")
# vLLM 0.4 imports `vllm._C` under these names, and ignores a failure.
_NO_VLLM_EXTENSION = re.compile(r"name 'vllm_(?:cache_)?ops' is not defined")
_SYSTEM_LIBRARY = re.compile(
    r"version .(GLIBC|GLIBCXX|CXXABI)_([\d.]{1,12})' not found(?: \(required by ([^)]{1,400}))?"
)
_EXTENSIONS = {"flash-attn-2-cuda": "flash-attn", "flash-attn-cuda": "flash-attn", "selective-scan-cuda": "mamba-ssm"}
_FROM_SOURCE = "--force-reinstall --no-deps --no-cache-dir --no-build-isolation --no-binary"
_NVIDIA = re.compile(r"nccl|__nvJitLink|nvJitLink|cudnn|cublas|cusparse|cupti|cuda[A-Z]|_ZN\d+cudnn")


def explain(case: Case) -> Iterator[Finding]:
    for error in case.failure.errors:
        message = error.message[:2000]
        symbol = _SYMBOL.search(message) if "symbol" in message else None
        if symbol and _TORCH_SYMBOL.match(symbol[2]):
            package = locate(symbol[1])[0] or next((item.package for item in reversed(error.frames)), None)
            if package and package != "torch":
                yield _other_torch(_EXTENSIONS.get(package, package), "uses a C++ symbol that your torch lacks", case)
                return
        elif symbol and symbol[2].startswith("iJIT_"):
            fix = Fix("Pin MKL to 2024.0", steps="conda install 'mkl<2024.1'", cost="Or install torch with pip.")
            cause = "conda's build of torch calls a profiler function that MKL 2024.1 removed."
            yield Finding("compiled:mkl", "Your MKL is too new for this build of torch", cause, fixes=(fix,))
            return
        elif symbol and _NVIDIA.match(symbol[2]) and re.search(r"/(?:torch|nvidia)/", symbol[1]):
            yield _other_cuda_library(symbol[1], symbol[2])
            return
        elif operator := _OPERATOR.search(message):
            yield _other_torch(operator[1], "could not register its operators", case)
            return
        elif _NO_VLLM_OPERATOR.search(message) and not _OTHER_BACKEND.search(case.report.text):
            yield _other_torch("vllm", "could not load its kernels; the reason is in an earlier warning", case)
            return
        elif (unbuilt := _UNBUILT.search(message)) and (row := providing(unbuilt[1])) and row.name != "torch":
            yield _not_built(row.name, unbuilt[1], any("-packages" in frame.path for frame in error.frames[-1:]))
            return
        elif _NO_VLLM_EXTENSION.search(message):
            yield _not_built("vllm", "vllm", any("-packages" in frame.path for frame in error.frames[-1:]))
            return
        elif system := _SYSTEM_LIBRARY.search(message):
            yield _old_system_library(system[1], system[2], system[3] or "")
            return
        elif _SPLIT_TORCH.search(message) and (package := _importer(error)):
            yield _other_torch(package, "links to a library that only some older builds of torch have", case)
            return
        elif toolkit := _OTHER_TOOLKIT.search(message):
            yield _other_toolkit(toolkit[1], toolkit[2])
            return
        elif _BUILT_FOR.search(message):
            yield _other_torch("xformers", "could not load its CUDA kernels", case)
            return


def _importer(error: Error) -> str | None:
    return next((frame.package for frame in reversed(error.frames) if frame.package not in ("python", "torch")), None)


def _other_toolkit(nvcc: str, built_with: str) -> Finding:
    cause = (
        f"An extension is compiled with the system's `nvcc`, which is CUDA {nvcc}. Your torch brings its own CUDA "
        f"{built_with}, and the major versions have to match."
    )
    fixes = (
        Fix(f"Install the CUDA {built_with} toolkit, and point `CUDA_HOME` at it"),
        Fix(f"Install a build of torch for CUDA {nvcc.partition('.')[0]}"),
    )
    return Finding("compiled:toolkit", "The CUDA toolkit does not match your build of torch", cause, fixes=fixes)


def _other_torch(package: str, symptom: str, case: Case) -> Finding:
    installed = case.installed
    index, torch = installed.index(package), installed.candidates("torch")
    who = wording.library(package, installed)
    cause = (
        f"It {symptom}. A compiled extension works only with the release and CUDA build of torch that it was built for."
    )
    fixes: list[Fix] = []
    if index:
        needs = {release.version: installed.requirements(release).get("torch") for release in index.releases}
        pinned = index.bits_of(version for version, need in needs.items() if need and "==" in str(need.specifier))
        theirs = index.listed(installed.releases(index) & pinned)
        if len(theirs) == 1 and (need := needs[theirs[0].version]):
            cause += f" {wording.opening(who)} was built for `torch{written(need.specifier)}`."
        fitting = pinned & installed.accepting(index, "torch", torch[0].partition("+")[0]) if len(torch) == 1 else 0
        if not fitting & installed.releases(index) and (pin := pin_for(index, fitting, installed)):
            fixes.append(wording.pin_fix(pin, why=f"It was built for {installed.label('torch')}."))
        if pinned:
            title = f"Reinstall torch and {package} together, from one index"
            steps = f"pip install --force-reinstall torch {package}"
            fixes.append(Fix(title, steps=steps, cost="torch may change. Add your CUDA build's `--index-url`."))
    if not fixes and (row := named(package) or providing(package)):
        steps = f"pip install {_FROM_SOURCE} {row.name} {row.name}"
        fixes.append(Fix(f"Build {row.name} again against the installed torch", steps=steps, cost="It needs `nvcc`."))
    elif not fixes:
        fixes.append(Fix(f"Rebuild {who} against the installed torch, or install the torch that it was built with"))
    return Finding(
        f"compiled:{package}", f"{wording.opening(who)} was built for another torch", cause, fixes=tuple(fixes)
    )


def _not_built(package: str, module: str, is_installed: bool) -> Finding:
    leave = Fix(f"Run from a folder that has no `{module}` folder in it, or build the checkout with `pip install -e .`")
    reinstall = Fix(f"Install a build of {package} for this platform", cost="Its wheels are only for some platforms.")
    cause = (
        "The installed copy was built without its extension, or for another Python."
        if is_installed
        else "A source checkout has none until it is built, and Python imports one in the working directory first."
    )
    title = f"The {package} that Python imported has no compiled extension"
    return Finding(f"compiled:unbuilt:{package}", title, cause, fixes=(reinstall if is_installed else leave,))


def _other_cuda_library(path: str, symbol: str) -> Finding:
    cause = (
        f"{quoted(path.rpartition('/')[2])} needs {quoted(symbol, 60)}, and the NVIDIA library that was loaded is too "
        "old to have it. Either `LD_LIBRARY_PATH` puts the system's CUDA before torch's own copy, or another package "
        "replaced that copy."
    )
    fixes = (
        Fix("Let torch load its own CUDA libraries", steps="unset LD_LIBRARY_PATH LD_PRELOAD"),
        Fix(
            "If it still fails, reinstall torch, which restores the `nvidia-*` packages that it pins",
            steps="pip install --force-reinstall \"torch==$(pip show torch | sed -n 's/^Version: //p')\"",
            cost="Add your CUDA build's `--index-url`.",
        ),
    )
    return Finding("compiled:nvidia", "torch loaded an older NVIDIA library than it was built for", cause, fixes=fixes)


def _old_system_library(library: str, version: str, path: str) -> Finding:
    package = locate(path)[0] if path else None
    who = quoted(_EXTENSIONS.get(package, package), 40) if package else "A compiled package"
    if library == "GLIBC":
        cause = f"{who} was built on a newer Linux, and needs glibc {version}. glibc cannot be upgraded on its own."
        fixes = (
            Fix("Install an earlier release of that package, or build it from source on this machine"),
            Fix("Use a container with a newer Linux"),
        )
        return Finding("compiled:glibc", "This Linux is too old for a prebuilt package", cause, fixes=fixes)
    cause = f"{who} needs `{library}_{version}`, and the `libstdc++` that was loaded first is older than that."
    steps = 'conda install -c conda-forge libstdcxx-ng\nexport LD_LIBRARY_PATH="$CONDA_PREFIX/lib:$LD_LIBRARY_PATH"'
    fix = Fix("Install a newer `libstdc++`, and load it first", steps=steps)
    return Finding("compiled:libstdc++", "The C++ runtime is too old for a prebuilt package", cause, fixes=(fix,))
