"""Which distribution a frame's path belongs to."""

import re
from functools import lru_cache

from triage.packages import COMMANDS, DISTRIBUTIONS, WELL_KNOWN, normalise

# Projects often have folders of their own with these names, so a checkout needs more proof than the name.
_ORDINARY_WORDS = frozenset({"datasets", "evaluate", "lightning", "tokenizers", "optimum", "ray", "triton", "wandb"})
_ORDINARY_WORDS |= {"swift"}
_IN_CHECKOUTS = WELL_KNOWN | {"swift"}
_NOT_PACKAGE_CODE = frozenset({"examples", "example", "scripts", "tests", "test", "recipes", "benchmarks", "docs"})
# Folders and files under a library's name that only the library itself has.
_LIBRARY_ONLY = """
    torch/nn torch/autograd torch/distributed transformers/models transformers/generation transformers/trainer.py
    transformers/modeling_utils.py transformers/tokenization_utils_base.py trl/trainer peft/tuners peft/peft_model.py
    vllm/engine vllm/v1 vllm/worker vllm/model_executor vllm/entrypoints
"""

_INSTALLED = re.compile(r"(?:site|dist)-packages/(?:[^/]{1,200}\.egg/)?")
_STANDARD = re.compile(
    r"(?:/lib(?:64)?/python[23]\.\d{1,2}t?"
    r"|(?:[Pp]ython[\d._]{0,8}(?:embedd?ed)?|cpython-[^/]{1,60}|envs/[^/]{1,80}|(?:conda|forge)3?)/[Ll]ib)/"
)


@lru_cache(maxsize=4096)
def locate(path: str) -> tuple[str | None, str]:
    """The distribution that a frame's file belongs to, and the file's path from the import root."""
    path = re.sub(r"[\\/]+", "/", path)
    if path.startswith("<frozen "):
        return "python", ""
    if "transformers_modules/" in path:
        return "transformers-modules", path[path.index("transformers_modules/") :]
    if "unsloth_compiled_cache/" in path:
        return "unsloth", ""
    if installed := list(_INSTALLED.finditer(path)):
        return _distribution(path[installed[-1].end() :])
    if standard := _STANDARD.search(path):
        return "python", path[standard.end() :]
    parts = path.split("/")
    if len(parts) > 1 and parts[-2] in ("bin", "Scripts") and parts[-1] in COMMANDS:
        return COMMANDS[parts[-1]], ""
    return _in_checkout(parts)


def repair_path(path: str) -> str:
    """Markdown shows `__init__.py` as `init.py`, which in a library is hardly ever a file's real name."""
    slashed = path.replace("\\", "/")
    if slashed.endswith("/init.py") and not slashed.endswith("nn/init.py") and locate(path)[0]:
        return path.removesuffix("init.py") + "__init__.py"
    return path


def _distribution(module: str) -> tuple[str, str]:
    root = "protobuf" if module.startswith("google/protobuf") else module.split("/")[0].split(".")[0]
    return DISTRIBUTIONS.get(root, normalise(root)), module


def _in_checkout(parts: list[str]) -> tuple[str | None, str]:
    """A library run from source: `src/NAME/`, `NAME/NAME/`, or a path that a notebook or the reporter shortened."""
    for index in range(len(parts) - 2, -1, -1):
        name = parts[index]
        if name not in _IN_CHECKOUTS or _NOT_PACKAGE_CODE.intersection(parts[index + 1 : index + 2]):
            continue
        parent = parts[index - 1].lower() if index else ""
        grandparent = parts[index - 2].lower() if index > 1 else ""
        in_own_repository = normalise(name) in normalise(grandparent if parent in ("src", "python") else parent)
        shortened = parent.endswith(("...", "…", "packages"))
        distinctive = name not in _ORDINARY_WORDS and (
            parent in ("src", "python") or index == 0 or "/".join(parts[index : index + 2]) in _LIBRARY_ONLY.split()
        )
        if in_own_repository or shortened or distinctive:
            return _distribution("/".join(parts[index:]))
    return None, ""
