"""The commands in a shell or Slurm script, or in a notebook's `!` lines, with their flags."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from triage.rewrite import notebooks
from triage.rewrite.documents import Document
from triage.rewrite.slots import Slot
from triage.rewrite.trees import scalar

_TOKEN = re.compile(
    r"""(?P<gap>[ \t]+|\\\r?\n|\#[^\n]*|`\#[^`\n]*`)|(?P<array>\w+\+?=\()|(?P<end>[\r\n;&|()])|"""
    r"""(?P<word>(?:\d?>++|(?=[^\s;&|()\\]|\\[^\r\n]))"""  # A redirection starts a word, even with no space.
    r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|\$\{[^}\n]{0,200}+\}|\$\([^()\n]*+\)|\\[^\r\n]|>=|[^\s;&|()\\>])*+)|.""",
    re.DOTALL,
)
_VARIABLE = re.compile(r"\$\{?(\w+)(?:\[@\])?\}?")
_FLAG = re.compile(r"--([A-Za-z][\w-]*)(=|$)")


@dataclass(frozen=True)
class Word:
    text: str
    """Without its quotes, and with the script's own simple variables filled in."""
    start: int
    end: int


@dataclass(frozen=True)
class Command:
    document: Document
    words: tuple[Word, ...]

    @property
    def script(self) -> int | None:
        """The position of the Python file or `-m` module that it runs. Flags before it are a launcher's."""
        texts = [word.text for word in self.words]
        files = (position for position, text in enumerate(texts) if text.endswith(".py") and "=" not in text)
        modules = (position + 1 for position, text in enumerate(texts[:-1]) if text in ("-m", "--module"))
        return next(files, max(modules, default=None))

    def flags(self, start: int = 0, stop: int | None = None) -> list[Slot]:
        found, words = [], self.words[start:stop]
        for position, word in enumerate(words):
            flag = _FLAG.match(word.text)
            if not flag or not self.document.text.startswith(flag[0], word.start):
                continue
            values = [Word(word.text[flag.end() :], word.start + flag.end(), word.end)] if flag[2] else []
            for following in () if flag[2] else words[position + 1 : position + 20]:
                if re.match(r"--|-[A-Za-z]|\d?[<>]|\$[@*]|\$\{@", following.text) or following.start < word.end:
                    break
                values.append(following)
            is_known = len(values) == 1 and "$" not in self.document.text[values[0].start : values[0].end]
            value = scalar(values[0].text) if is_known else ... if values else True
            span = (values[0].start, values[-1].end) if values else (word.end, word.end)
            name_span = (word.start + 2, word.start + flag.end(1))
            found.append(Slot(self.document, "flag", flag[1].replace("-", "_"), name_span, span, word.start, value))
        return found


def is_one_word(text: str) -> bool:
    token = _TOKEN.match(text)
    return bool(token and token["word"] == text)


def commands_of(document: Document) -> list[Command]:
    text = document.text
    if document.kind == "notebook":
        text = "".join(f"{notebooks.as_shell(cell.source)}\n" for cell in document.cells)
    variables: dict[str, list[Word]] = {}
    return [Command(document, tuple(words)) for words in _commands(text, 0, len(text), variables) if words]


def _commands(text: str, start: int, end: int, variables: dict[str, list[Word]]) -> Iterator[list[Word]]:
    words: list[Word] = []
    array = ""
    for token in _TOKEN.finditer(text, start, end):
        if token["array"]:
            array = token[0]
        elif token["word"]:
            words += _expanded(text, token, variables)
        elif array and token[0] == ")":
            name = array.rstrip("+=(")
            variables[name], words, array = [*(variables.get(name, []) if "+" in array else []), *words][:500], [], ""
        elif token["end"] and not array:
            yield words
            words = []
    yield words


def _expanded(text: str, token: re.Match[str], variables: dict[str, list[Word]]) -> list[Word]:
    """A variable that holds flags stands for the words of its assignment, so that those are what is edited."""
    if (whole := _VARIABLE.fullmatch(token[0].strip('"'))) and len(variables.get(whole[1], ())) > 1:
        return variables[whole[1]]

    def filled(variable: re.Match[str]) -> str:
        words = variables.get(variable[1], [])
        return words[0].text[:500] if len(words) == 1 else variable[0]

    word = Word(_VARIABLE.sub(filled, re.sub(r"[\"']", "", token[0])), *token.span())
    if assignment := re.match(r"(\w+)=", token[0]):
        start, end = token.start() + assignment.end(), token.end()
        if text[start : start + 1] in ("'", '"') and "--" in token[0]:
            inner = [item for words in _commands(text, start + 1, end - 1, dict(variables)) for item in words]
            variables[assignment[1]] = inner[:500]
        else:
            variables[assignment[1]] = [Word(word.text[assignment.end() :], start, end)]
    return [word]
