"""The options that a package's command line and config files take: the fields of its argument dataclasses."""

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
    "vllm": re.compile(r"vllm/(?:engine/arg_utils|entrypoints/openai/cli_args)\.py"),
    "sglang": re.compile(r"sglang/srt/server_args\.py"),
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
