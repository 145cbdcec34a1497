"""The options that a package's command line and config files take: dataclass fields, and the keys of YAML defaults."""

import functools
import re
from collections.abc import Mapping

from triage.releases.index import PackageIndex
from triage.releases.resolve import union

_FILES = {
    "transformers": re.compile(r"transformers/training_args(?:_seq2seq)?\.py"),
    "trl": re.compile(r"trl/(?:trainer/\w+_config|scripts/utils|commands/cli_utils)\.py"),
    "llamafactory": re.compile(r"\w+/hparams/\w+_args\.py"),
    "ms-swift": re.compile(r"swift/(?:\w+/)*(?:arguments?(?:/\w+)*|\w+_args)\.py"),
    "axolotl": re.compile(
        r"axolotl/(?:utils/(?:schemas|config/models/input)/(?!deprecated).+|(?:cli|integrations/\w+)/args)\.py"
    ),
    "vllm": re.compile(r"vllm/(?:engine/arg_utils|entrypoints/openai/cli_args)\.py"),
    "sglang": re.compile(r"sglang/srt/server_args\.py"),
}
# From the frameworks' release notes. Each takes the value that the old name took.
_RENAMED = {
    "llamafactory": {"image_dir": "media_dir", "cache_path": "tokenized_path"},
    "ms-swift": {
        "sft_type": "train_type",
        "train_type": "tuner_type",
        "model_id_or_path": "model",
        "template_type": "template",
        "quantization_bit": "quant_bits",
        "check_model_is_latest": "check_model",
        "batch_size": "per_device_train_batch_size",
        "eval_batch_size": "per_device_eval_batch_size",
        "add_output_dir_suffix": "add_version",
        "custom_train_dataset_path": "dataset",
        "custom_val_dataset_path": "val_dataset",
        "dataset_test_ratio": "split_dataset_ratio",
        **{name: f"vllm_{name}" for name in ("gpu_memory_utilization", "tensor_parallel_size", "max_model_len")},
    },
}


@functools.lru_cache(len(_FILES))
def options_of(index: PackageIndex) -> Mapping[str, int]:
    """Each option with the releases that have it."""
    roots = {"llamafactory": ("llamafactory", "llmtuner"), "ms-swift": ("swift",)}.get(index.package, (index.package,))
    paths = (path for root in roots for path in index.paths_under(root) if _FILES[index.package].fullmatch(path))
    found: dict[str, int] = {}
    for file in filter(None, map(index.file, paths)):
        for symbol in (symbol for symbol, known in file.facts.items() if "field" in known):
            name = symbol.rpartition(".")[2]
            found[name] = found.get(name, 0) | union(bits for words, bits in file.about(symbol) if words == ["field"])
    return found


def renamed_in(index: PackageIndex, option: str, releases: int) -> str | None:
    """Its later name in those releases, or if there are none, in the newest."""
    name: str | None = option
    while name := _RENAMED.get(index.package, {}).get(name or ""):
        if options_of(index).get(name, 0) & (releases or index.bit(index.newest.version)):
            return name
    return None


def members_of(index: PackageIndex, enum: str) -> Mapping[str, int]:
    """Each member of an enum, in lower case, with the releases that have it in whichever file."""
    found: dict[str, int] = {}
    for file in filter(None, map(index.file, index.homes(enum))):
        for symbol in (symbol for symbol in file.facts if symbol.startswith(f"{enum}.")):
            name = symbol.partition(".")[2].lower()
            found[name] = found.get(name, 0) | union(bits for _, bits in file.about(symbol))
    return found


@functools.lru_cache(4)
def config_keys_of(index: PackageIndex, ending: str = ".yaml") -> Mapping[str, int]:
    """Each dotted key of the YAML files whose names end so, with the releases that have it."""
    found: dict[str, int] = {}
    for file in filter(None, (index.file(path) for path in index.paths() if path.endswith(ending))):
        for key in file.facts:
            found[key] = found.get(key, 0) | union(bits for _, bits in file.about(key))
    return found
