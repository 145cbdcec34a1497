"""Which package a bare class or function name in an error belongs to. Any project may have a `User` or a `Trainer`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from triage.packages import CORE
from triage.releases.askers import REMOTE_CODE
from triage.releases.history import public_name
from triage.releases.index import PackageIndex, index_of_module
from triage.releases.installed import Installed
from triage.report.model import Error

_IMPORT = re.compile(r"\bfrom +([A-Za-z_][\w.]{0,200}) +import +(\([^()]{0,1000}\)?|[^\n]{0,300})")
_MOST_IMPORTS = 300
# Names that nobody gives to something unrelated: an acronym, a digit, or one of the stack's own words.
_DISTINCTIVE = re.compile(
    r"[A-Z]{3}[A-Z][a-z]|[a-z]\d|^(?:Auto|Hf|Peft|PreTrained|Pretrained|BitsAndBytes|DataCollator|Accelerator)"
    r"|Lora|TrainingArguments$|(?:Dynamic|Static|Hybrid|EncoderDecoder)Cache$|^Generation|^SentenceTransformer"
    r"|^CrossEncoder|^(?:Iterable)?DatasetDict$|^[a-z_]+_[a-z]"
)
_BASES = (
    (re.compile(r"Trainer$"), ("Trainer",)),
    (re.compile(r"TrainingArguments$"), ("TrainingArguments",)),
    (re.compile(r"Tokenizer(?:Fast)?$"), ("PreTrainedTokenizerBase",)),
    (re.compile(r"(?:For[A-Z]\w+|Model)$"), ("PreTrainedModel", "GenerationMixin")),
    (re.compile(r"Config$"), ("PretrainedConfig",)),
)


@dataclass(frozen=True)
class Owners:
    error: Error
    text: str
    """The report, and the user's source if it could be read."""
    installed: Installed

    def of(self, symbol: str) -> list[str]:
        """Its full name in the packages with the strongest link to it: an import, a frame, or a telling name."""
        if re.search(
            rf"^[\s\d>-]*(?:class {re.escape(symbol)}(?:\(\)|\(object\))?:|def {re.escape(symbol)}\()", self._own, re.M
        ):
            return []
        if roots := self._imported_from(symbol):
            indexes = (index_of_module(root, self.installed.cache_dir) for root in roots)
            return self._names(symbol, [index for index in indexes if index])
        in_frames = self._indexes(frame.package for frame in reversed(self.error.frames))
        nearest = next((frame for frame in reversed(self.error.frames) if frame.package != "python"), None)
        for index in in_frames[:1] if nearest and in_frames and nearest.package == in_frames[0].package else ():
            file = index.file(nearest.module) if nearest else None
            sources = {words[1] for words, _ in file.about(symbol) if words[0] == "import"} if file else set()
            outside = (index_of_module(source, self.installed.cache_dir) for source in sources if source[0] != ".")
            if names := self._names(symbol, [item for item in outside if item]) or self._names(symbol, [index]):
                return names
        if self._in_unindexed_namesake(symbol):
            return []
        others = self._indexes([*CORE, "huggingface-hub", *self.installed.versions])
        telling = [index for index in others if _is_telling(symbol, index)]
        names = self._names(symbol, list(dict.fromkeys([*in_frames, *telling])))
        return [name for name in names if name.partition(".")[0] in CORE] or names

    def bases_of(self, symbol: str) -> Iterator[str]:
        """What a class that is not transformers' own extends, going by its name, if transformers is involved."""
        involved = any(frame.package in ("transformers", REMOTE_CODE, "trl") for frame in self.error.frames)
        subclassed = re.search(rf"class {re.escape(symbol)}\((?:transformers\.)?(\w+)\)", self.text)
        if subclassed and subclassed[1] != symbol:
            yield from self.of(subclassed[1])
        elif involved or self._asker_needs("transformers"):
            bases = next((bases for ending, bases in _BASES if ending.search(symbol)), ())
            yield from (f"transformers.{base}" for base in bases)

    @property
    def _own(self) -> str:
        """IPython quotes a library's `def` lines too, and those are not the user's."""
        return "" if any(frame.package not in (None, "python") for frame in self.error.frames) else self.text

    def _asker_needs(self, package: str) -> bool:
        index = self.installed.index(self.error.frames[-1].package) if self.error.frames else None
        return bool(index and package in self.installed.requirements(index.newest))

    def _imported_from(self, symbol: str) -> list[str]:
        word = re.compile(rf"\b{re.escape(symbol)}\b(?! as )")
        statements = _IMPORT.findall(self.text)[:_MOST_IMPORTS] if symbol in self.text else []
        roots = [module.partition(".")[0] for module, names in statements if word.search(names)]
        code = "\n".join(frame.code for frame in self.error.frames[-2:])
        dotted = re.findall(rf"(?<![\w.])([a-z_]\w*+)(?:\.\w++){{0,6}}?\.{re.escape(symbol)}\b", code)
        indexed = (root for root in dotted if index_of_module(root, self.installed.cache_dir))
        return list(dict.fromkeys([*roots, *indexed]))

    def _in_unindexed_namesake(self, symbol: str) -> bool:
        """A model's remote code often copies a class of transformers, name and all."""
        last = self.error.frames[-1] if self.error.frames else None
        return bool(last and last.package == REMOTE_CODE and any(ending.search(symbol) for ending, _ in _BASES[3:4]))

    def _indexes(self, packages: "Iterator[str | None] | list[str]") -> list[PackageIndex]:
        return list(filter(None, map(self.installed.index, dict.fromkeys(packages))))

    @staticmethod
    def _names(symbol: str, indexes: list[PackageIndex]) -> list[str]:
        return list(filter(None, (public_name(index, symbol, index.everything) for index in dict.fromkeys(indexes))))


def _is_telling(symbol: str, index: PackageIndex) -> bool:
    """A class that is named after its model's folder counts too, such as `BertTokenizer` in `models/bert`."""
    if _DISTINCTIVE.search(symbol):
        return True
    homes = index.homes(symbol) if index.package == "transformers" else ()
    folders = (path.split("/")[2].replace("_", "") for path in homes if path.startswith("transformers/models/"))
    return any(symbol.lower().startswith(folder) for folder in folders)
