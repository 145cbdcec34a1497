"""A missing module that `pip install` of the same name does not supply: a project's checkout, or a compiled part."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.quoting import quoted
from triage.releases.api import causes
from triage.report.parse import python_errors

REPOSITORIES = {
    "alignment": "huggingface/alignment-handbook",
    "apex": "NVIDIA/apex",
    "clip": "openai/CLIP",
    "detectron2": "facebookresearch/detectron2",
    "groundingdino": "IDEA-Research/GroundingDINO",
    "internvl": "OpenGVLab/InternVL",
    "llava": "haotian-liu/LLaVA",
    "open_r1": "huggingface/open-r1",
    "pytorch3d": "facebookresearch/pytorch3d",
    "sam2": "facebookresearch/sam2",
    "segment_anything": "facebookresearch/segment-anything",
    "taming": "CompVis/taming-transformers",
}
_FORKED = ("llava", "open_r1", "alignment", "internvl")
_APEX = "Build NVIDIA's apex from its repository, with its C++ and CUDA extensions switched on"
_FLASH = "Install flash-attn again with `--no-build-isolation`, on a machine that has `nvcc`"
_FLASH_PART = "Run `pip install --no-build-isolation .` in `csrc/{}` of the flash-attention release that you use"
EXTENSIONS = {
    "flash_attn_2_cuda": ("flash-attn", _FLASH),
    "flash_attn_cuda": ("flash-attn", "Only flash-attn 1 has it: install `flash-attn<2` with `--no-build-isolation`"),
    "dropout_layer_norm": ("flash-attn", _FLASH_PART.format("layer_norm")),
    "fused_dense_lib": ("flash-attn", _FLASH_PART.format("fused_dense_lib")),
    "rotary_emb": ("flash-attn", _FLASH_PART.format("rotary")),
    "xentropy_cuda_lib": ("flash-attn", _FLASH_PART.format("xentropy")),
    "amp_C": ("apex", _APEX),
    "fused_layer_norm_cuda": ("apex", _APEX),
    "fused_weight_gradient_mlp_cuda": ("apex", _APEX),
    "mmcv._ext": ("mmcv", "Uninstall it, and run `mim install mmcv-full` for mmcv 1 or `mim install mmcv` for mmcv 2"),
    "selective_scan_cuda": ("mamba-ssm", "Install mamba-ssm again with `--no-build-isolation`, where `nvcc` works"),
    "causal_conv1d_cuda": ("causal-conv1d", "Install it again with `--no-build-isolation`, where `nvcc` works"),
}
_UNDEFINED_EXTENSION = re.compile(r"(?i)grounding.?dino|ms_deform_attn")


def explain(case: Case) -> Iterator[Finding]:
    for error in causes(case.failure.errors):
        missing = python_errors.no_module(error.message)
        module = missing.module if missing and not missing.not_a_package else ""
        imported = python_errors.no_import(error.message)
        is_in_checkout = any(f"/{module}/" in frame.path for frame in error.frames[:1])
        if module in EXTENSIONS:
            yield _unbuilt(module, *EXTENSIONS[module])
        elif "name '_C' is not defined" in error.message and _UNDEFINED_EXTENSION.search(case.report.text):
            yield _unbuilt("_C", "GroundingDINO", "Set `CUDA_HOME`, then run `pip install -e .` in its checkout again")
        elif module in REPOSITORIES and not is_in_checkout and case.report.title:
            yield _from_its_repository(module)
        elif (name := module or (f"{imported.module}.{imported.name}" if imported else "")) and _is_forked(name, case):
            yield _other_fork(name)
        else:
            continue
        return


def _unbuilt(module: str, package: str, fix: str) -> Finding:
    cause = f"`{module}` is a compiled extension of {package}. It was not built, or was built for another Python."
    title = f"{package} was installed without its CUDA extension"
    return Finding(f"compiled:unbuilt:{package}", title, cause, fixes=(Fix(fix),))


def _from_its_repository(module: str) -> Finding:
    repository = REPOSITORIES[module]
    cause = f"It is the package in {repository}, which is installed from a checkout and not by its name."
    fixes = (
        Fix(
            f"If the project has its own `{module}` folder, run `pip install -e .` beside it, or put it on `PYTHONPATH`"
        ),
        Fix(f"Otherwise clone {repository}, or the fork that the project names, and install {module} from there"),
    )
    return Finding(f"checkout:{module}", f"`{module}` has to be installed from its repository", cause, fixes=fixes)


def _is_forked(name: str, case: Case) -> bool:
    """Unless the package's own `__init__` asked, which is how a swallowed import error shows."""
    frames = case.failure.frames
    is_reexport = bool(frames) and frames[-1].code.startswith("from .")
    is_inner = "." in name and name.partition(".")[0] in _FORKED
    return is_inner and not is_reexport and not name.endswith("ForCausalLM") and bool(case.report.title)


def _other_fork(name: str) -> Finding:
    root = name.partition(".")[0]
    cause = (
        f"Many projects ship their own edited `{root}` under that same name, and Python imports only one. The one that "
        f"it found lacks {quoted(name)}: it is another copy or another version, or the project never published that."
    )
    fixes = (
        Fix("See which copy is imported", steps=f"python -c 'import {root}; print({root}.__path__)'"),
        Fix("If it is another, uninstall it and run `pip install -e .` in the checkout that the project names"),
        Fix(f"If the name is only not exported there, import it from the submodule of `{root}` that defines it"),
    )
    title = f"The `{root}` that Python imports is not the one that this code was written for"
    return Finding(f"checkout:other:{root}", title, cause, fixes=fixes, general=True)
