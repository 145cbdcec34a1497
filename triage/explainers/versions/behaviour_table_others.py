"""Changes in how the libraries other than transformers behave."""

from triage.explainers.versions.behaviour import Behaviour

CHANGES = (
    Behaviour(
        "batch-samples",
        "trl",
        "0.12",
        "'generator' object has no attribute 'generate'",
        "",
        "transformers 4.46 added `Trainer.get_batch_samples`. Before 0.12, trl's preference trainers have an unrelated "
        "method of that name, which is now called in its place.",
        "Or, for a copy of such a trainer, rename its `get_batch_samples` or pin transformers to 4.45.2",
        too_old=True,
    ),
    Behaviour(
        "engine-process",
        "vllm",
        "0.8",
        "'LLMEngine' object has no attribute 'model_executor'",
        "",
        "Since vLLM 0.8 the default V1 engine keeps the model in another process, where this code cannot reach it.",
        "Set `VLLM_ENABLE_V1_MULTIPROCESSING=0` before vLLM is imported",
    ),
    Behaviour(
        "unpad-input",
        "flash-attn",
        "2.7",
        "too many values to unpack (expected 4",
        r"\bunpad_input\(",
        "Since flash-attn 2.7 `unpad_input` returns five values, and this line unpacks four.",
        "Add `*_` to the end of the names that the line unpacks",
    ),
    Behaviour(
        "boolean-schema",
        "pydantic",
        "2.11",
        "argument of type 'bool' is not",
        r"if \"const\" in schema",
        "pydantic 2.11 writes `additionalProperties: true` into schemas, which older releases of gradio cannot read.",
        "Upgrade gradio",
    ),
    Behaviour(
        "keyword-only",
        "librosa",
        "0.10",
        "mel() takes 0 positional|resample() takes 1 positional|pad_center() takes 1 positional",
        "",
        "Since librosa 0.10 most arguments have to be passed by keyword.",
        "Name each argument, as in `sr=16000`",
    ),
    Behaviour(
        "grpo-inputs",
        "trl",
        "0.15",
        "list indices must be integers or slices, not str",
        r"inputs\[[\"']prompt_ids[\"']\]",
        "Since trl 0.15 GRPO generates before `compute_loss` and passes it tensors. This `compute_loss` expects those, "
        "and got the dataset's rows, as in earlier releases.",
        too_old=True,
        inside=False,
    ),
    Behaviour(
        "adafactor",
        "mmengine",
        "0.10.6",
        "Adafactor is already registered in optimizer",
        "",
        "torch 2.5 added an `Adafactor`. Before 0.10.6, mmengine registers it and transformers' under one name.",
        "Pin torch below 2.5",
        too_old=True,
    ),
    Behaviour(
        "scheduler-groups",
        "torch",
        "2.10",
        "zip() argument 2 is longer than argument 1",
        "",
        "Since torch 2.10 a scheduler checks that it has one rate for each parameter group. DeepSpeed drops an empty "
        "group after the scheduler is made, and with LoRA the group without weight decay is empty.",
        "Upgrade transformers or your framework, or leave empty groups out of the optimizer",
        mention=r"(?is)^(?=.*(?:deepspeed|zero.?[123]))(?=.*(?:lr_schedul|param_groups|lora))",
    ),
)
