"""A bitsandbytes model that is loaded, moved or saved in a way that it does not allow."""

from triage.answer import Finding
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules

rules = Rules("quantized")
explain = rules.explain


@rules.on("as a kwarg when passing `quantization_config`")
def configured_twice(crash: Crash) -> Finding:
    return crash.says(
        "The call sets up quantization twice",
        "`load_in_4bit` and `load_in_8bit` are short for a `BitsAndBytesConfig`, and the call has one already.",
        "Remove them from `from_pretrained`, and set them only inside the `BitsAndBytesConfig`",
        general=True,
    )


@rules.on("`.to` is not supported for `", "Calling `cuda()` is not supported for `")
def moved(crash: Crash) -> Finding:
    if crash.through("big_modeling.py:dispatch_model"):
        return crash.says(
            "Your accelerate moves the quantized model while loading it, and your transformers forbids that",
            "The `.to` is not in your code. These two versions are incompatible.",
            "Upgrade transformers and bitsandbytes, or install the accelerate that was current for your transformers",
            general=True,
        )
    return crash.says(
        "A quantized model is moved or cast after loading",
        "bitsandbytes puts the weights on their GPU while it quantizes them.",
        "Remove the `.to(...)`, `.cuda()` or `device=`, and choose the GPU with `device_map` in `from_pretrained`",
        general=True,
    )
