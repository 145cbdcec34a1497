"""Which package a bare class or function name in an error belongs to. Any project may have a `User` or a `Trainer`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from triage.packages import BY_NAME, CORE, FRAMEWORKS, INDEXED
from triage.releases.askers import REMOTE_CODE
from triage.releases.history import history_of
from triage.releases.index import PackageIndex, index_of_module
from triage.releases.installed import Installed
from triage.releases.names import public_name
from triage.report.model import Error

_IMPORT = re.compile(r"\bfrom +([A-Za-z_][\w.]{0,200}) +import +(\([^()]{0,1000}\)?|[^\n]{0,300})")
_MOST_IMPORTS = 300
_SEARCHED_CHARACTERS = 20_000
_TASK = re.compile(r"For(?:CausalLM|ConditionalGeneration|SequenceClassification)$")
_MODEL_CLASS = re.compile(r"(?:For[A-Z]\w+|Model)$")
# Names that nobody gives to something unrelated: an acronym, a digit, or one of the stack's own words.
_DISTINCTIVE = re.compile(
    r"[A-Z]{3}[A-Z][a-z]|[a-z]\d|^(?:Auto|Hf|Peft|PreTrained|Pretrained|BitsAndBytes|DataCollator|Accelerator)"
    r"|Lora|TrainingArguments$|(?:Dynamic|Static|Hybrid|EncoderDecoder)Cache$|^Generation|^SentenceTransformer"
    r"|^CrossEncoder|^(?:Iterable)?DatasetDict$|^[a-z_]+_[a-z]|_fast_forward"
)
_LONG_MEMBER = re.compile(r"[a-z]_[a-z]+_[a-z]|\._[a-z]+_[a-z]")
_WORD = re.compile(r"[A-Z]{2,}+(?![a-z])|[A-Z]?[a-z]++|[A-Z]+(?=[A-Z])")
_TELLING_WORDS = 4
_BASES = (
    (re.compile(r"Trainer$"), ("Trainer",)),
    (re.compile(r"TrainingArguments$"), ("TrainingArguments",)),
    (re.compile(r"Tokenizer(?:Fast)?$"), ("PreTrainedTokenizerBase",)),
    (_MODEL_CLASS, ("PreTrainedModel", "GenerationMixin")),
    (re.compile(r"Config$"), ("PretrainedConfig",)),
)


@dataclass(frozen=True)
class Owners:
    error: Error
    text: str
    """The report, and the user's source if it could be read."""
    installed: Installed

    def of(self, symbol: str, member: str = "") -> list[str]:
        """Its full name in the packages with the strongest link to it: an import, a frame, or a telling name.

        With no link, it is enough that some release has `member`, if the two names together are long.
        """
        if self._is_own(symbol):
            return []
        if roots := self._imported_from(symbol):
            return _names(symbol, self._providing(roots))
        if names := self._as_the_caller_knows_it(symbol):
            return names
        in_frames = self._indexes(frame.package for frame in reversed(self.error.frames))
        telling = [index for index in self._indexes(self._in_use()) if _is_telling(symbol, index)]
        names = _names(symbol, [*in_frames, *telling]) or self._having(symbol, member)
        return [name for name in names if name.partition(".")[0] in CORE] or names

    def with_attribute(self, symbol: str, attribute: str) -> list[str]:
        """vLLM names its models as transformers does. A long attribute that only one ever had tells them apart."""
        names = self.of(symbol, f".{attribute}")
        if not (names and _TASK.search(symbol) and _LONG_MEMBER.search(attribute)):
            return names
        if "vllm" not in self._named() and "fast_inference" not in self.text and "GRPO" not in self.text:
            return names
        for candidates in (names, _names(symbol, self._indexes(["vllm"]))):
            histories = (history_of(f"{name}.{attribute}", self.installed.cache_dir) for name in candidates)
            if any(history and history.present for history in histories):
                return candidates
        return names

    def bases_of(self, symbol: str, member: str) -> Iterator[str]:
        """What a class that is not transformers' own extends, going by its name, given a link to transformers."""
        involved = any(frame.package in ("transformers", REMOTE_CODE, "trl") for frame in self.error.frames)
        involved = involved or (symbol.endswith("Trainer") and "transformers" in self.text[:_SEARCHED_CHARACTERS])
        telling = _DISTINCTIVE.search(symbol) or _TASK.search(symbol) or member.strip("_").count("_") > 1
        if not symbol.isidentifier():
            return
        subclassed = re.search(rf"class {re.escape(symbol)}\((?:transformers\.)?(\w+)\)", self.text)
        if subclassed and subclassed[1] != symbol:
            yield from self.of(subclassed[1])
        elif not self._defines(symbol) and (involved or telling or self._asker_needs("transformers")):
            bases = next((bases for ending, bases in _BASES if ending.search(symbol)), ())
            yield from self._named_after(symbol)
            yield from (f"transformers.{base}" for base in bases)

    def _having(self, symbol: str, member: str) -> list[str]:
        is_long = bool(_LONG_MEMBER.search(member))
        own_words = len(_WORD.findall(symbol))
        words = own_words + len(_WORD.findall(member))
        is_specific = own_words > 1 or (symbol[:1].isupper() and member.startswith("("))
        if not (is_long or (member and is_specific and not member.startswith(".forward"))):
            return []
        # Most crashes in the user's own lines are about their own classes, and are not worth opening every index for.
        is_own = bool(self.error.frames) and all(frame.is_own for frame in self.error.frames)
        others = () if is_own else (name for name in INDEXED if name not in FRAMEWORKS or name == "vllm")
        packages = [*self._in_use(), *others] if is_long or words >= _TELLING_WORDS else self._named()
        names = _names(symbol, self._indexes(packages))
        histories = ((name, history_of(name + member, self.installed.cache_dir)) for name in names)
        return [name for name, history in histories if history and history.present and (is_long or history.lacking)]

    def exporting(self, symbol: str) -> list[str]:
        """For an import whose module was left out: where it is public, in a package that the report names if any."""
        words = len(_WORD.findall(symbol))
        if self.error.frames or self._imported_from(symbol) or words < 2:
            return self.of(symbol)
        for packages in (self._named(), self._in_use()):
            names = _names(symbol, self._indexes(packages))
            depths = (1, 2, 9) if words > 2 else (1,)
            for public in ([name for name in names if name.count(".") <= depth] for depth in depths):
                if public:
                    return public
        return []

    def imported(self) -> list[str]:
        """The classes that the report imports."""
        statements = _IMPORT.findall(self.text[:_SEARCHED_CHARACTERS])
        return [word for _, names in statements for word in re.findall(r"\b[A-Z]\w++", names)]

    def _named_after(self, symbol: str) -> list[str]:
        """`AcmeLlamaModel` extends `LlamaModel`."""
        endings = (symbol[word.start() :] for word in re.finditer(r"(?<=[a-z\d])[A-Z]", symbol))
        index = self.installed.index("transformers") if _MODEL_CLASS.search(symbol) else None
        base = next((ending for ending in endings if index and _is_telling(ending, index) and index.homes(ending)), "")
        return _names(base, [index]) if index and base else []

    def _is_own(self, symbol: str) -> bool:
        """A model's remote code often copies a class of transformers, name and all."""
        is_remote = bool(self.error.frames) and self.error.frames[-1].package == REMOTE_CODE
        return bool(_MODEL_CLASS.search(symbol)) if is_remote else self._defines(symbol)

    def _defines(self, symbol: str) -> bool:
        """IPython quotes a library's definitions too, so the text counts only where every frame is the user's."""
        definition = rf"^[ \d>-]{{0,12}}(?:class {symbol}(?:\(\)|\(object\))?:|def {symbol}\()"
        is_own_code = all(frame.package in (None, "python") for frame in self.error.frames)
        return is_own_code and bool(re.search(definition, self.text, re.MULTILINE))

    def _as_the_caller_knows_it(self, symbol: str) -> list[str]:
        """What the deepest frame's file imports by that name, or else what its own package defines."""
        frame = next((frame for frame in reversed(self.error.frames) if frame.package != "python"), None)
        index = self.installed.index(frame.package) if frame else None
        if not (frame and index):
            return []
        file = index.file(frame.module)
        sources = [words[1] for words, _ in (file.about(symbol) if file else ()) if words[0] == "import"]
        return _names(symbol, self._providing(sources)) or _names(symbol, [index])

    def _in_use(self) -> list[str]:
        return [*CORE, "huggingface-hub", *self._named()]

    def _named(self) -> list[str]:
        text = self.text[:_SEARCHED_CHARACTERS].lower()
        mentioned = [name for name in INDEXED if name.split("-")[0] in text or BY_NAME[name].imports[0] in text]
        return [*self.installed.versions, *mentioned]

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

    def _providing(self, modules: Iterable[str]) -> list[PackageIndex]:
        indexes = (index_of_module(module, self.installed.cache_dir) for module in modules if module[0] != ".")
        return list(filter(None, indexes))

    def _indexes(self, packages: Iterable[str | None]) -> list[PackageIndex]:
        return list(filter(None, map(self.installed.index, dict.fromkeys(packages))))


def _names(symbol: str, indexes: list[PackageIndex]) -> list[str]:
    return list(filter(None, (public_name(index, symbol, index.everything) for index in dict.fromkeys(indexes))))


def _is_telling(symbol: str, index: PackageIndex) -> bool:
    """A class that is named after its model's folder counts too, such as `BertTokenizer` in `models/bert`."""
    if _DISTINCTIVE.search(symbol):
        return True
    homes = index.homes(symbol) if index.package == "transformers" else ()
    folders = (path.split("/")[2].replace("_", "") for path in homes if path.startswith("transformers/models/"))
    return any(symbol.lower().startswith(folder) for folder in folders)
