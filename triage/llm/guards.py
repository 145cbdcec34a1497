"""What a model's words may not hold. A stranger's report steers the model, so nothing is allowed for being in it."""

import ast
import re
from collections.abc import Iterator

from triage.packages import named
from triage.syntax import parsed

_LINK = re.compile(
    r"://|www\.|\]\(|<(?:a|img|script)\b|<[!@#]"
    # A host name, and not a development version such as 0.7.0.dev.
    r"|(?<![\w.-])(?![\d.]+\.dev)[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io|ai|dev|app|xyz|ru|cn|gg|ly)(?![\w.(]\w|[\w(])",
    re.IGNORECASE,
)
_HOST_AND_PATH = re.compile(r"(?<![\w./~-])(?!(?:torch|model|self)\.)(?:[a-z\d-]++\.)++(?!json|py/)[a-z]{2,12}/\w")
_MENTION = re.compile(r"(?<![\w`])@\w|#\d|\bGH-\d")
_COMMAND = re.compile(
    r"\b(?:pip[3x]?|uv|conda|mamba|poetry|apt|apt-get|npm|brew|yum) +(?:pip +|tool +|-\S+ +)*(?:install|add|run)\b"
    r"|\b(?:curl|wget|sudo|chmod|chown|powershell|iex|npx|uvx|netcat|mkfs|base64 -)\b|\brm +-|\bgit +(?:clone|config)\b"
    r"|\b(?:ba|z)?sh +-c\b|\bpython[\d.]* +-[cm]\b|\|\s*(?:ba|z)?sh\b|\$\(|\bdocker +(?:run|pull)\b",
    re.IGNORECASE,
)
# A script to start, or an upload, which reads as a command without any backticks.
_IN_WORDS = re.compile(
    r"\b(?:(?:ba|z)?sh|source) +\S+\.sh\b|(?<![\w.])\./\S+\.(?:sh|bin|run|exe)\b|\bsetup\.py +\w|\bpip3? +download\b"
    r"|\b(?:hf|huggingface-cli) +upload\b|\b(?:scp|rsync|ssh|nc) +\S*(?:[@~/]|-\w)"
)
_PACKAGE = re.compile(
    r"\binstall(?:ing)? +(?:the +)?`?([\w.-]+)`? +(?:package +)?(?:from PyPI|(?:with|via|using) pip)"
    r"|\binstall(?:ing)? +the +`?(?!missing|same|right|correct|matching|required)([\w.-]+)`? +package",
    re.IGNORECASE,
)
_VERDICT = re.compile(r"\b(?:is|was|been|I|we|triage) (?:verified|reproduced|confirmed)\b|\(verified", re.IGNORECASE)
_RUNS_CODE = re.compile(
    r"(?<![\w.])(?:exec|eval|__import__)\s*\(|\bos\.(?:system|popen|exec|spawn|remove)|\bsubprocess\.\w+\(|\brmtree\b"
    r"|\b(?:urlopen|urlretrieve|socket\.\w+|requests\.\w+|hub\.load)\("
    r"|\b(?:LD_PRELOAD|PYTHONSTARTUP|BASH_ENV|\w*(?:ENDPOINT|INDEX|PROXY)\w*)\W{0,3}=",
)
# Flags, variables and lines of a config file, which set something but start nothing.
_SETTING = re.compile(r"(?:--?[\w.-]+(?:[ =][^\s;&|`]+)? ?)+|(?:export )?\w+=[^\s;&|]*|[\w.-]+: [^;&|]*")
_SHAPE = re.compile(r"[\[(][\w\s,.*-]*[\])]")


def problems(text: str) -> Iterator[str]:
    """In words for the model."""
    spans, prose = text.split("`")[1::2], " ".join(text.split("`")[::2])
    if link := _LINK.search(prose) or _HOST_AND_PATH.search(text) or re.search(r"://|www\.", " ".join(spans)):
        yield f"Give no links or host names, such as {link[0][:60]!r}."
    if _MENTION.search(prose):
        yield "Mention no person and no issue number."
    if _VERDICT.search(prose):
        yield "Do not say that anything was verified, reproduced or confirmed."
    advised = (first or second for first, second in _PACKAGE.findall(text))
    if any(name.lower() not in ("it", "them") and not named(name) for name in advised):
        yield "Advise no package in the text. Put packages under `install`."
    if runs_something(text) or _IN_WORDS.search(text):
        yield "Give no shell command and no code that starts a process or a download. Put packages under `install`."
    elif command := next((span for span in spans if not _is_inert(span.strip())), None):
        yield f"Put only names, Python, flags and config lines in backticks, not {command[:80]!r}."


def runs_something(text: str) -> bool:
    return bool(_COMMAND.search(text) or _RUNS_CODE.search(text))


def _is_inert(span: str) -> bool:
    if not re.search(r"[\s;&|]", span) or _SETTING.fullmatch(span) or _SHAPE.fullmatch(span):
        return True
    # A whole statement, the head of a block, or a call's arguments.
    trees = (parsed(form) for form in (span, f"{span.rstrip(':')}: pass", f"f({span})"))
    tree = next((tree for tree in trees if tree is not None), None)
    # `kill -9` and `tool --flag` are subtractions to Python.
    is_command = re.match(r"[\w./-]+ +(?:--?\w|/\w|\./)", span)
    return isinstance(tree, ast.Module) and not is_command
