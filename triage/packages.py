"""The one table of the distributions that triage knows: their import names, aliases and repositories."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Package:
    name: str
    """The distribution's normalised name."""
    repository: str | None = None
    """On GitHub, as `owner/name`. Only a package of the training stack has one."""
    since: int | None = None
    """The first year whose releases are indexed. None if it is not indexed."""
    imports: tuple[str, ...] = ()
    """Its top-level modules, the main one first. By default its name, with underscores."""
    aliases: tuple[str, ...] = ()
    """What people call it when they state its version, normalised."""
    commands: tuple[str, ...] = ()
    needs_gpu: bool = False
    """It cannot be imported on a machine with no GPU, or with the CPU build of torch."""
    unindexed: tuple[str, ...] = ()
    """Large folders that a training job does not reach."""
    configs: str = ""
    """A glob for the YAML files whose keys are its settings."""
    dev_follows_until: str = "0"
    """Below this version, a checkout that calls itself `X.dev` came after release X, and not before it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", normalise(self.name))
        object.__setattr__(self, "imports", self.imports or (self.name.replace("-", "_"),))


def normalise(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


TABLE = (
    Package("transformers", "huggingface/transformers", 2022, aliases=("transformer", "huggingface-transformers")),
    Package("trl", "huggingface/trl", 2022, commands=("trl",)),
    Package("peft", "huggingface/peft", 2022),
    Package("accelerate", "huggingface/accelerate", 2022, commands=("accelerate",)),
    Package("datasets", "huggingface/datasets", 2022),
    Package("huggingface-hub", "huggingface/huggingface_hub", 2022, aliases=("hf-hub", "huggingfacehub")),
    Package(
        "torch",
        "pytorch/pytorch",
        2022,
        imports=("torch", "functorch", "torchgen"),
        aliases=("pytorch", "torch-version"),
        commands=("torchrun",),
    ),
    Package("axolotl", "axolotl-ai-cloud/axolotl", 2024, commands=("axolotl",), needs_gpu=True),
    Package("bitsandbytes", "bitsandbytes-foundation/bitsandbytes", 2023, aliases=("bnb",)),
    Package("deepspeed", "deepspeedai/DeepSpeed", 2023, aliases=("deepspeed-info",), commands=("deepspeed",)),
    Package("diffusers", "huggingface/diffusers", 2024),
    Package("evaluate", "huggingface/evaluate", 2022),
    Package("liger-kernel", "linkedin/Liger-Kernel", 2024, needs_gpu=True),
    Package("lightning", "Lightning-AI/pytorch-lightning", 2024),
    Package(
        "llamafactory",
        "hiyouga/LlamaFactory",
        2024,
        imports=("llamafactory", "llmtuner"),
        aliases=("llama-factory", "llmtuner"),
        commands=("llamafactory-cli",),
    ),
    Package("ms-swift", "modelscope/ms-swift", 2024, imports=("swift",), commands=("swift",)),
    Package("numpy", "numpy/numpy", 2022),
    Package(
        "pytorch-lightning", "Lightning-AI/pytorch-lightning", 2024, imports=("pytorch_lightning", "lightning_fabric")
    ),
    Package("qwen-vl-utils", "QwenLM/Qwen3-VL", 2024),
    Package("safetensors", "huggingface/safetensors", 2023),
    Package("sentence-transformers", "huggingface/sentence-transformers", 2022),
    Package(
        "sglang",
        "sgl-project/sglang",
        2024,
        needs_gpu=True,
        unindexed=("sglang/multimodal_gen/", "sglang/kernels/", "sglang/jit_kernel/", "sglang/test/"),
    ),
    Package("timm", "huggingface/pytorch-image-models", 2023),
    Package("tokenizers", "huggingface/tokenizers", 2023),
    Package("torchao", "pytorch/ao", 2024),
    Package("torchaudio", "pytorch/audio", 2023),
    Package("torchcodec", "meta-pytorch/torchcodec", 2024),
    Package("torchvision", "pytorch/vision", 2022),
    Package("triton", "triton-lang/triton", 2023, needs_gpu=True),
    Package("unsloth", "unslothai/unsloth", 2024, needs_gpu=True),
    # Its own tracker is hardly used: its crashes are reported to unsloth's.
    Package("unsloth-zoo", "unslothai/unsloth", 2024, needs_gpu=True),
    Package(
        "verl",
        "volcengine/verl",
        2024,
        needs_gpu=True,
        configs="verl/trainer/config/*ppo*trainer.yaml",
        dev_follows_until="0.7",
    ),
    Package("vllm", "vllm-project/vllm", 2024, aliases=("llm-engine",), commands=("vllm",), needs_gpu=True),
    Package("xformers", "facebookresearch/xformers", 2023, needs_gpu=True),
    Package("xtuner", "InternLM/xtuner", 2024, commands=("xtuner",), needs_gpu=True, unindexed=("xtuner/configs/",)),
    Package("auto-gptq", "AutoGPTQ/AutoGPTQ", needs_gpu=True),
    Package("autoawq", "casper-hansen/AutoAWQ", imports=("awq",), needs_gpu=True),
    Package(
        "flash-attn",
        "Dao-AILab/flash-attention",
        aliases=("flash-attention", "flashattention", "flash-attn2", "fa2"),
        needs_gpu=True,
    ),
    Package("fsspec", "fsspec/filesystem_spec"),
    Package("gradio", "gradio-app/gradio"),
    Package("jax", "jax-ml/jax"),
    Package("jaxlib", "jax-ml/jax"),
    Package("keras", "keras-team/keras"),
    Package("lm-eval", "EleutherAI/lm-evaluation-harness"),
    Package("openrlhf", "OpenRLHF/OpenRLHF", needs_gpu=True),
    Package("optimum", "huggingface/optimum"),
    Package("pandas", "pandas-dev/pandas"),
    Package("pyarrow", "apache/arrow"),
    Package("pydantic", "pydantic/pydantic"),
    Package("ray", "ray-project/ray"),
    Package("scipy", "scipy/scipy"),
    Package("sentencepiece", "google/sentencepiece"),
    Package("setfit", "huggingface/setfit"),
    Package("tensorflow", "tensorflow/tensorflow"),
    Package("tiktoken", "openai/tiktoken"),
    Package("torchtune", "pytorch/torchtune"),
    Package("wandb", "wandb/wandb"),
    Package("absl-py", imports=("absl",)),
    Package("faiss-cpu", imports=("faiss",)),
    Package("hydra-core", imports=("hydra",)),
    Package("megatron-core", imports=("megatron",), needs_gpu=True),
    Package("opencv-python", imports=("cv2",)),
    Package("pillow", imports=("PIL",)),
    Package("protobuf", imports=("google.protobuf",)),
    Package("pytest", imports=("pytest", "_pytest")),
    Package("pyyaml", imports=("yaml",)),
    Package("scikit-learn", imports=("sklearn",), aliases=("sklearn",)),
    *map(Package, ("flax", "httpx", "jinja2", "langchain", "llama-index", "mlx", "mlx-lm", "modelscope", "onnx")),
    *map(Package, ("onnxruntime", "openai", "spacy", "tensorboard", "torchmetrics", "urllib3", "whisperx")),
    *map(Package, ("mmcv", "setuptools")),
)

CORE = ("transformers", "torch", "trl", "peft", "accelerate", "datasets")
"""What nearly every training job imports."""
FRAMEWORKS = (
    "axolotl",
    "llamafactory",
    "ms-swift",
    "openrlhf",
    "sglang",
    "unsloth",
    "unsloth-zoo",
    "verl",
    "vllm",
    "xtuner",
)
"""They run the whole job from settings, so a reporter writes none of the lines that fail in them."""
BY_NAME = {package.name: package for package in TABLE}
INDEXED = tuple(package.name for package in TABLE if package.since)
ALIASES = {alias: package.name for package in TABLE for alias in package.aliases}
COMMANDS = {command: package.name for package in TABLE for command in package.commands}
DISTRIBUTIONS = {root: package.name for package in TABLE for root in package.imports}
"""By import name."""
WELL_KNOWN = frozenset(root for package in TABLE if package.repository for root in package.imports)
"""The import names of the training stack."""
_NAMED_AS_IMPORTED = """
    albumentations anthropic boto3 catboost click colorama comet_ml decord dill easydict einops emoji fairscale fastapi
    fire flask ftfy gdown gensim gym gymnasium h5py imageio ipdb ipywidgets jieba jiwer joblib jsonlines kornia librosa
    lightgbm lmdb loguru lpips matplotlib mlflow monai mpi4py natsort networkx nibabel nltk numba omegaconf openpyxl
    optuna plotly polars psutil pycocotools regex requests rich rouge_score sacrebleu sacremoses seaborn seqeval
    soundfile stable_baselines3 statsmodels swanlab sympy tabulate tensorboardX termcolor tf_keras torch_geometric
    torchinfo torchsummary torchtext tqdm tyro ultralytics uvicorn wordcloud xgboost yacs bert_score math_verify
"""
COMMON_IMPORTS = {
    **{name: normalise(name) for name in _NAMED_AS_IMPORTED.split()},
    "FlagEmbedding": "flagembedding",
    "IPython": "ipython",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "fastchat": "fschat",
    "fitz": "pymupdf",
    "git": "gitpython",
    "imblearn": "imbalanced-learn",
    "lavis": "salesforce-lavis",
    "llama_cpp": "llama-cpp-python",
    "open_clip": "open-clip-torch",
    "skimage": "scikit-image",
    "umap": "umap-learn",
    "zmq": "pyzmq",
}
"""Distributions by import name, for libraries that training code often imports and whose versions are not read."""


def named(name: str, own: Iterable[Package] = ()) -> Package | None:
    """By distribution name or alias. `own` is a team's `packages` setting, which comes first."""
    name = normalise(name)
    found = (package for package in own if name == package.name or name in package.aliases)
    return next(found, None) or BY_NAME.get(ALIASES.get(name, name))


def providing(module: str, own: Iterable[Package] = ()) -> Package | None:
    """The package that a dotted module, or a path from the import root, belongs to."""
    parts = module.removesuffix(".py").replace("/", ".").split(".")
    roots = (parts[0], ".".join(parts[:2]))
    found = (package for package in own if any(root in package.imports for root in roots))
    return next(found, None) or next((BY_NAME[DISTRIBUTIONS[root]] for root in roots if root in DISTRIBUTIONS), None)
