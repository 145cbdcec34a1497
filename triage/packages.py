"""The distributions that triage knows by name, and the names that they are imported by."""

import re

# Import names whose distribution is called something else.
DISTRIBUTIONS = {
    "PIL": "pillow",
    "_pytest": "pytest",
    "absl": "absl-py",
    "awq": "autoawq",
    "cv2": "opencv-python",
    "faiss": "faiss-cpu",
    "functorch": "torch",
    "hydra": "hydra-core",
    "lightning_fabric": "pytorch-lightning",
    "llmtuner": "llamafactory",
    "megatron": "megatron-core",
    "sklearn": "scikit-learn",
    "swift": "ms-swift",
    "torchgen": "torch",
    "yaml": "pyyaml",
}
_WELL_KNOWN = """
    accelerate auto_gptq axolotl bitsandbytes datasets deepspeed diffusers evaluate flash_attn fsspec gradio
    huggingface_hub jax jaxlib keras liger_kernel lightning llamafactory llmtuner lm_eval numpy optimum pandas peft
    pyarrow pydantic pytorch_lightning ray safetensors scipy sentence_transformers sentencepiece setfit sglang
    tensorflow tiktoken timm tokenizers torch torchao torchaudio torchtune torchvision transformers triton trl unsloth
    unsloth_zoo verl vllm wandb xformers
"""
WELL_KNOWN = frozenset(_WELL_KNOWN.split())


def normalise(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
