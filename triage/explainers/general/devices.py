"""A GPU that is missing, busy or faulty, where no entry knows more."""

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.quoting import quoted

rules = Rules("device")
explain = rules.explain

_CHECK = 'nvidia-smi\npython -c "import torch; print(torch.__version__, torch.cuda.is_available())"'


@rules.on(
    "No CUDA GPUs are available",
    "Found no NVIDIA driver",
    "CUDA is required but not available",
    "No GPU found",
    "no CUDA-capable device",
    "No supported gpu backend found",
    "only supported with GPUs, no GPUs found",
    "No NVIDIA GPU found",
    "can only be used on CUDA",
)
def no_gpu(crash: Crash) -> Finding:
    return crash.says(
        "The code needs a GPU, and torch sees no GPU here",
        """The machine or the job has none (a login node, no `--gres=gpu`, a container without `--gpus`, a CPU runtime),
        `CUDA_VISIBLE_DEVICES` hides it, or torch is a CPU build.""",
        Fix("Check both the machine and torch", steps=_CHECK),
        "To run on the CPU, remove `.cuda()`, quantization and fp16",
        general=True,
    )


@rules.on("busy or unavailable")
def busy(crash: Crash) -> Finding:
    return crash.says(
        "Another process holds the GPU",
        "A GPU in exclusive mode serves one process at a time.",
        Fix("See what is running, and choose a free GPU with `CUDA_VISIBLE_DEVICES`", steps="nvidia-smi"),
        general=True,
    )


@rules.on(
    "uncorrectable ECC error", "uncorrectable NVLink error", "CUDA unknown error", "CUDA driver initialization failed"
)
def faulty(crash: Crash) -> Finding:
    return crash.says(
        "The GPU or its driver is in a bad state",
        "This comes from the machine, and not from your code.",
        Fix("Use another GPU or node, or have this one restarted", steps="nvidia-smi"),
        general=True,
    )


@rules.on(
    "CUBLAS_STATUS_ALLOC_FAILED",
    "CUDNN_STATUS_ALLOC_FAILED",
    "CUDNN_STATUS_NOT_INITIALIZED",
    "Unable to find a valid cuDNN algorithm",
)
def no_workspace_memory(crash: Crash) -> Finding:
    return crash.says(
        "A CUDA library could not get GPU memory for its own work",
        "Usually the GPU is nearly full, with this job or another process. Otherwise torch does not fit the driver.",
        Fix("Free the GPU, or use a smaller batch", steps="nvidia-smi"),
        general=True,
    )


@rules.on("Cannot convert a MPS Tensor to float64")
def mps_float64(crash: Crash) -> Finding:
    cause = "NumPy and pandas give float64 by default."
    return crash.says("Apple's GPU has no float64", cause, "Convert with `.float()` before moving the tensor to `mps`")


@rules.on("The operator '{name}' is not currently implemented for the MPS")
def mps_operator(crash: Crash, name: str) -> Finding:
    return crash.says(
        f"This torch cannot run {quoted(name)} on Apple's GPU",
        "The fallback to the CPU must be set before torch is imported.",
        Fix("Run that operation on the CPU, or upgrade torch", steps="export PYTORCH_ENABLE_MPS_FALLBACK=1"),
    )


@rules.on(
    "Input type ({given}) and weight type ({weights}) should be", "Input type ({given}) and bias type ({weights})"
)
def input_and_weights(crash: Crash, given: str, weights: str) -> Finding:
    moved = ("cuda" in given) != ("cuda" in weights)
    return crash.says(
        f"The input is {quoted(given)} and the layer's weights are {quoted(weights)}",
        "Only one of them was moved to the GPU." if moved else "A layer needs its input in the type of its weights.",
        "Move both with `.to(device)`" if moved else "Convert the input, usually with `.float()`",
        general=True,
    )


@rules.on("Tensors of the same index must be on the same device and the same dtype")
def optimizer_state(crash: Crash) -> Finding:
    return crash.says(
        "The optimizer's state has another dtype or device than its parameters",
        "The model was cast or moved after the state was made, or resumed from a run in another precision.",
        "Cast and move the model before creating the optimizer, and resume with the same precision and devices",
        general=True,
    )


@rules.on("expected CPU (got CUDA)", "expected TensorOptions(dtype=float, device=cpu")
def legacy_constructor(crash: Crash) -> Finding | None:
    if not crash.own or "Tensor(" not in crash.code:
        return None
    cause = "`torch.Tensor(...)` builds only float tensors on the CPU."
    return crash.says("The value is already a tensor", cause, "Drop that call, or use `torch.as_tensor`")


@rules.on("device() received an invalid combination of arguments - got (NoneType)")
def no_device_index(crash: Crash) -> Finding | None:
    if not crash.through("accelerator.py:prepare_model"):
        return None
    return crash.says(
        "The quantized model's `device_map` names a device without a GPU number",
        'accelerate needs the index of the GPU, and a bare "cuda" or the CPU has none.',
        'Load the model with `device_map={"": 0}`, or with the local rank in place of 0',
        general=True,
    )


@rules.on("peer access is not supported between these two devices", anywhere=True)
def no_peer_access(crash: Crash) -> Finding:
    return crash.says(
        "These GPUs cannot read each other's memory",
        "Consumer cards and many virtual machines have no peer-to-peer transfers, and the job tried to use them.",
        Fix("Turn them off for NCCL", steps="export NCCL_P2P_DISABLE=1"),
        "For vLLM or SGLang, also pass `--disable-custom-all-reduce`",
    )


@rules.on("No available kernel. Aborting execution", "No available kernel.  Aborting execution")
def no_attention_kernel(crash: Crash) -> Finding:
    return crash.says(
        "The code allows only attention kernels that cannot run here",
        """It turns off torch's fallback with `sdp_kernel` or `sdpa_kernel`. The flash kernel needs half precision, an
        Ampere GPU or newer, and a torch that was built with it. The warnings above the error say which is missing.""",
        "Allow the math kernel there: `enable_math=True`, or add `SDPBackend.MATH`",
    )
