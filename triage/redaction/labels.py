"""Secrets that are known by their label, in any syntax: code, JSON, YAML, XML, a flag, a variable or a query."""

import re

from triage.redaction.tokens import REDACTED, looks_random, wrapped_end

_WORDS = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "_pat", "密码", "密钥")
_LABEL_END = re.compile(
    r"(?i)(?:pass(?:word|wd|phrase)?|pwd|secrets?|token|key(?:-data)?|credentials?|auth|_pat|密[码钥])(?:_?\d{1,2})?"
    r"(?P<closed>\\{0,4}+[\"'])?\]?(?:: ?str)?"
    r"(?:,?\s{0,40}+\\{0,4}+[\"']?value\\{0,4}+[\"']?(?=[:=]))?"  # `name:` then `value:`, as in Kubernetes.
    r"(?P<gap>[ \t]{0,40}+(?::=|=>|=(?!=)|[:\uff1a])[ \t]{0,40}+|, ?|>| (?:is|was):? | {1,4}+)"
)
_SETTER = re.compile(r"(?:%(?:set_)?env|\bENV|\bsetenv|\bsetx|\bset -\w{1,4}) +$")
_FIRST_ARGUMENT = re.compile(r"\w\(\\{0,4}[\"']$")
_LABEL = re.compile(r"(?<![\w.-])(?:(?i:api|access|secret|private) )?[\w.-]++$")
_QUOTED = re.compile(
    r"[bru]?(?P<mark>\\{0,4}+[\"'`])(?P<value>(?:(?!(?P=mark))(?:\\.|[^\n])|\n(?=\S{1,200}[\"'])){0,999}+)"
)
_BARE = re.compile(r"(?P<value>[^\s\"'`,;&)\]}<\\]{1,120}+)")
_BARE_PASSWORD = re.compile(r"(?P<value>[^\s\"'`,;)<\\]{1,120}+)")
_REST = re.compile(r"[^\s\"'`,;&)<\\]*+")

# What the label says of the value: a password may be anything, and a `key` is seldom a secret.
_PASSWORD = re.compile(
    r"(?i:passw(?:or)?d|passphrase|pwd|密码|(?:db|user|smtp|mail|admin|redis|proxy)_pass)$|[A-Z]_PASS$"
)
_SECRET = re.compile(
    r"(?i)(?:(?:api|access|secret|private|account|app|auth|license|subscription|signing|encryption|master|wandb|kaggle)"
    r"[_ .-]?key|secret|credentials?"
    r"|(?:hf|hub|auth|access|api|session|security|github|gh|gitlab|bot|slack|job|refresh|private|bearer)[_.-]?token)$"
)
_OF_A_TOKENIZER = re.compile(r"(?i)(?:pad|eos|bos|unk|sep|cls|mask|special|image|video|audio|start|end|stop)_token$")
_PLACEHOLDER = re.compile(
    r"(?i)(?:none|null|true|false|str|bool|required|optional|undefined|\w*\.\.\.|\w*…|\w*?[x*]{3,}+|<.*>?|\[redacted.*"
    r"|\$\{?[a-z_]+\}?|\$[({].*|\{.*\}?|%\(?\w+[)%]?s?|(?:your|my)[ _-].*(?:token|key|password|secret|here))$"
)
_CODE = re.compile(
    r"(?:self|args|os|cfg|config|settings|opts?|kwargs|params)\.|[A-Za-z_][\w.]*+[(\[]|lambda$|[(\[]"
    r"|(?i:[a-z_.]*(?:password|passwd|pwd|secret|token|key|credentials?))$"
)
_PATH = re.compile(r"(?:~|\.{0,2})/[\w.-]++(?:/|$)|[A-Z]:\\")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DIGIT = re.compile(r"\d")
_WORD_AND_DIGITS = re.compile(r"[A-Za-z]{6,}+[!@#$%&*_]?\d")
_LONGEST_LABEL = 100
_JUDGED_CHARS = 120


def redact_labelled(text: str) -> str:
    lowered = text.lower()
    if not any(word in lowered for word in _WORDS):
        return text
    pieces: list[str] = []
    done = 0
    for label in _LABEL_END.finditer(text):
        if label.start() >= done and (span := _secret_after(label)):
            pieces += text[done : span[0]], REDACTED
            done = span[1]
    return "".join(pieces) + text[done:]


def _secret_after(end: re.Match[str]) -> tuple[int, int] | None:
    text, gap = end.string, end["gap"].strip()
    word = re.match("[A-Za-z_]*[A-Za-z]|密.", end[0])
    assert word
    near = text[max(0, end.start() - _LONGEST_LABEL) : end.start() + word.end()]
    named = _LABEL.search(near)
    label = named[0] if named else word[0]
    before = near.removesuffix(label)
    is_password = bool(_PASSWORD.search(label))
    quoted = _QUOTED.match(text, end.end())
    found = quoted or (_BARE_PASSWORD if is_password else _BARE).match(text, end.end())
    if not found or _OF_A_TOKENIZER.search(label):
        return None
    value, after = found["value"][:_JUDGED_CHARS], text[found.end() : found.end() + 2]
    if _PLACEHOLDER.match(value) or (not quoted and _is_code(value, after)):
        return None
    is_flag = label.startswith("-")
    if gap == ",":
        is_pair = is_flag or label.isupper() or (_FIRST_ARGUMENT.search(before) and _DIGIT.search(value))
        if not (quoted and end["closed"] and is_pair and not value.isupper()):
            return None
    if (gap == ">" and after != "</") or (is_flag and value.startswith("--")):
        return None
    # In a sentence, the next word is no value unless it reads like one.
    is_set = not gap and (is_flag or _SETTER.search(before))
    is_word = gap == ":" and not quoted and value.isalpha() and after[:1] == " "
    in_prose = is_word or gap.startswith(("is", "was")) or not (gap or is_set)
    if not _is_secret(label, value, is_password=is_password, in_prose=in_prose):
        return None
    rest = _REST.match(text, found.end()) if len(value) >= _JUDGED_CHARS else None
    stop = (rest or found).end()
    return found.start("value"), wrapped_end(text, stop) if looks_random(value, 8) else stop


def _is_code(value: str, after: str) -> bool:
    is_argument = after.startswith((",", ")")) and value.replace("_", "").isalpha() and not looks_random(value, 12)
    return is_argument or bool(_CODE.match(value))


def _is_secret(label: str, value: str, *, is_password: bool, in_prose: bool) -> bool:
    if _PATH.match(value) and (label.endswith("PWD") or not looks_random(value, 12)):
        return False
    is_random = looks_random(value, 12) or bool(_UUID.search(value))
    if is_password:
        return looks_random(value, 6) or bool(_WORD_AND_DIGITS.match(value)) if in_prose else len(value) >= 3
    if _SECRET.search(label):
        return is_random or (not in_prose and len(value) >= 6 and " " not in value)
    if " " in value or (in_prose and not label.lower().endswith("token")):
        return False
    is_long_token = label.lower().lstrip("-") == "token" and len(value) >= 16 and any(map(str.isdigit, value))
    return is_random or is_long_token
