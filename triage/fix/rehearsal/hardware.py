"""On a machine without a GPU, leaving out the settings that need one, so that none of them is taken for a fault."""

from __future__ import annotations

import contextlib
import os
import sys
from typing import Any

from . import session
from .patching import Call, hide_frame, wrap

_SWITCHES = {
    "fp16": "fp16",
    "fp16_full_eval": "fp16",
    "bf16_full_eval": "bf16",
    "tf32": "tf32",
    "deepspeed": "DeepSpeed",
    "fsdp": "FSDP",
    "use_liger_kernel": "Liger kernels",
    "use_vllm": "vLLM",
}
_CUDA_ANSWERS = {
    "get_device_capability": (8, 0),
    "get_device_name": "CPU",
    "is_bf16_supported": True,
    "current_device": 0,
    "set_device": None,
    "synchronize": None,
    "reset_peak_memory_stats": None,
}


def has_gpu() -> bool:
    return bool(sys.modules["torch"].cuda.is_available())


def in_loading(options: dict[str, Any]) -> None:
    """The keywords of a `from_pretrained`."""
    if has_gpu():
        return
    if options.pop("quantization_config", None):
        session.left_out("quantisation")
    if "flash" in str(options.get("attn_implementation")):
        del options["attn_implementation"]
        session.left_out("FlashAttention")
    if "flash" in str(getattr(options.get("config"), "_attn_implementation", "")):  # An Auto class puts it there.
        options["config"]._attn_implementation = None
        session.left_out("FlashAttention")
    places = options.get("device_map")
    if any(map(_is_cuda, places.values() if isinstance(places, dict) else [places])):
        options["device_map"] = "cpu"
        session.left_out("placing tensors on a GPU")


def in_arguments(module: Any) -> None:
    wrap(module.TrainingArguments, "__post_init__", _without_gpu_settings)


def _without_gpu_settings(call: Call) -> None:
    arguments = call.args[0]
    if has_gpu():
        return
    for name, what in _SWITCHES.items():
        if getattr(arguments, name, None) and not (name == "fp16" and arguments.bf16 and _was_given(arguments, "bf16")):
            setattr(arguments, name, getattr(type(arguments), name, None))
            session.left_out(what)
    optimizer = str(getattr(arguments.optim, "value", arguments.optim))
    if any(word in optimizer for word in ("8bit", "32bit", "paged", "bnb", "apex")):
        with contextlib.suppress(ValueError):  # A name that does not exist is the user's fault.
            sys.modules["transformers.training_args"].OptimizerNames(optimizer)
            arguments.optim = "adamw_torch"
            session.left_out(f"the optimizer {optimizer}")
    if getattr(arguments, "ddp_backend", None) == "nccl":
        arguments.ddp_backend = "gloo"
        session.left_out("NCCL")
    if os.environ.pop("ACCELERATE_USE_DEEPSPEED", "") == "true":
        session.left_out("DeepSpeed")
    # trl switches bf16 on by itself. In a script with no other sign of a GPU, that crash is real.
    is_for_gpu = _was_given(arguments, "bf16") or session.lacks_gpu_features
    if arguments.bf16 and is_for_gpu and not arguments.fp16 and not getattr(arguments, "use_cpu", False):
        arguments.bf16 = False
        session.left_out("bf16")


def _was_given(arguments: Any, name: str) -> bool:
    frame: Any = sys._getframe()
    while frame:
        if frame.f_code.co_name == "__init__" and frame.f_locals.get("self") is arguments and name in frame.f_locals:
            return bool(frame.f_locals[name])
        frame = frame.f_back
    return True


def in_torch(torch: Any) -> None:
    wrap(torch.nn.functional, "linear", _linear_in_float32)
    wrap(torch, "mm", _mm_in_float32)
    if "cpu-for-cuda" in session.MODES:
        _cpu_for_cuda(torch)


def _are_slow(tensors: list[Any]) -> bool:
    """Most processors multiply 16-bit matrices many times slower. A call that would fail is left to fail."""
    torch = sys.modules["torch"]
    if any(type(item) not in (torch.Tensor, torch.nn.Parameter) or item.device.type != "cpu" for item in tensors):
        return False
    is_half = {item.dtype for item in tensors} in ({torch.float16}, {torch.bfloat16})
    return is_half and not torch.is_autocast_enabled("cpu")


def _linear_in_float32(call: Call) -> None:
    tensors = [item for item in call.args if item is not None]
    if not call.kwargs and _are_slow(tensors) and tensors[0].shape[-1:] == tensors[1].shape[1:]:
        try:
            call.answer(sys.modules["torch"]._C._nn.linear(*(item.float() for item in tensors)).to(tensors[0].dtype))
        except Exception as error:
            # Checkpointing ends its second pass with this one, and a second call would then be one too many.
            if type(error).__name__ != "_StopRecomputationError":
                raise
            call.answer(error=error)


def _mm_in_float32(call: Call) -> None:
    """trl computes the logits with it."""
    if len(call.args) == 2 and {*call.kwargs} <= {"out"} and _are_slow(call.args):
        left, right, out = *call.args, call.kwargs.get("out")
        if left.dim() == right.dim() == 2 and left.shape[1] == right.shape[0]:
            product = (left.float() @ right.float()).to(left.dtype)
            if out is None or out.shape == product.shape:
                call.answer(product if out is None else out.copy_(product))


def _is_cuda(place: Any) -> bool:
    return type(place) is int or (type(place).__name__ in ("str", "device") and str(place).startswith("cuda"))


def _cpu_for_cuda(torch: Any) -> None:
    """For a script that names `cuda` whatever the machine has."""

    def dispatch(self: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = dict(kwargs or {})
        if function is torch.Tensor.cuda:
            return args[0]
        if function is torch.Tensor.to:
            args = ["cpu" if position == 1 and _is_cuda(item) else item for position, item in enumerate(args)]
        if _is_cuda(kwargs.get("device")):
            kwargs["device"] = "cpu"
        try:
            return function(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise

    def use_gloo(call: Call) -> None:
        if call.get(0, "backend") == "nccl":
            call.set(0, "backend", "gloo")
            session.left_out("NCCL")

    def load_on_cpu(call: Call) -> None:
        if _is_cuda(call.get(1, "map_location")):
            call.set(1, "map_location", "cpu")

    session.left_out("placing tensors on a GPU")
    type("CpuForCuda", (torch.overrides.TorchFunctionMode,), {"__torch_function__": dispatch})().__enter__()
    for name, answer in _CUDA_ANSWERS.items():
        wrap(torch.cuda, name, lambda call, answer=answer: call.answer(answer))  # type: ignore[misc]
    wrap(torch.distributed, "init_process_group", use_gloo)
    wrap(torch, "load", load_on_cpu)
    wrap(torch.nn.parallel.DistributedDataParallel, "__init__", _without_devices)


def _without_devices(call: Call) -> None:
    call.set(2, "device_ids", None)
    call.set(3, "output_device", None)
