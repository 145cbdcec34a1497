"""The import that gives a name its usual meaning in training code."""

import sys
from pathlib import Path

from triage.packages import COMMON_IMPORTS, DISTRIBUTIONS

_ALIASES = {
    "np": "numpy",
    "pd": "pandas",
    "plt": "matplotlib.pyplot",
    "sns": "seaborn",
    "tf": "tensorflow",
    "jnp": "jax.numpy",
    "nn": "torch.nn",
    "F": "torch.nn.functional",
    "optim": "torch.optim",
    "dist": "torch.distributed",
    "cudnn": "torch.backends.cudnn",
    "bnb": "bitsandbytes",
    "pl": "pytorch_lightning",
    "px": "plotly.express",
    "nx": "networkx",
    "osp": "os.path",
    "xgb": "xgboost",
    "lgb": "lightgbm",
    "gr": "gradio",
}
_MEMBERS = {
    "PIL": "Image ImageDraw",
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "copy": "deepcopy",
    "dataclasses": "asdict dataclass field",
    "datetime": "timedelta",
    "dotenv": "load_dotenv",
    "einops": "rearrange",
    "functools": "partial",
    "omegaconf": "DictConfig OmegaConf",
    "pathlib": "Path",
    "sklearn.metrics": """accuracy_score classification_report confusion_matrix f1_score mean_absolute_error
        mean_squared_error precision_recall_fscore_support precision_score r2_score recall_score roc_auc_score
        roc_curve ConfusionMatrixDisplay""",
    "sklearn.model_selection": "GridSearchCV KFold StratifiedKFold cross_val_score train_test_split",
    "sklearn.preprocessing": "LabelEncoder MinMaxScaler OneHotEncoder StandardScaler",
    "sklearn.decomposition": "PCA",
    "sklearn.manifold": "TSNE",
    "sklearn.linear_model": "LinearRegression LogisticRegression",
    "sentence_transformers": "SentenceTransformer",
    "torch": "Tensor",
    "torch.amp": "GradScaler autocast",
    "torch.nn": "CrossEntropyLoss",
    "torch.nn.utils.rnn": "pad_sequence",
    "torch.optim": "Adam AdamW SGD",
    "torch.utils.data": "DataLoader DistributedSampler RandomSampler Subset TensorDataset random_split",
    "torch.utils.tensorboard": "SummaryWriter",
    "torchvision": "transforms",
    "tqdm": "tqdm trange",
    "transformers": "pipeline set_seed Trainer",
    "typing": "Any Callable Dict Iterable List Literal Optional Sequence Tuple Union",
    "unsloth": "FastLanguageModel is_bfloat16_supported",
    "vllm": "LLM SamplingParams",
}
# Modules whose names people also give to variables and to their own functions.
_AMBIGUOUS = """code cmd token tokenize dataset select signal stat string struct parser queue array types test trace
    profile resource platform site keyword symbol this wave chunk numbers operator email calendar evaluate tokenizers
    datasets"""


def usual_import(name: str, is_dotted: bool) -> str:
    """`is_dotted` says that the line goes on with `name.`, as it does for a module. Empty if none is usual."""
    if name in _ALIASES and is_dotted:
        return f"import {_ALIASES[name]} as {name}"
    if home := next((module for module, names in _MEMBERS.items() if name in names.split()), None):
        return f"from {home} import {name}"
    is_module = name in sys.stdlib_module_names or name in DISTRIBUTIONS or name in COMMON_IMPORTS
    if is_module and is_dotted and name not in _AMBIGUOUS.split():
        return f"import {name}"
    return ""


def exported(name: str, cache_dir: Path) -> str:
    """From the release index, for a name that is too long to be the reporter's own by chance."""
    from triage.releases.names import in_full

    if "_" not in name.strip("_") and sum(map(str.isupper, name)) < 2 and name not in ("Dataset", "Accelerator"):
        return ""
    homes = [full.rpartition(".")[0] for full in in_full(name, cache_dir)]
    top = [home for home in homes if "." not in home and home != "torch"]
    return f"from {top[0]} import {name}" if top and not name.isupper() else ""
