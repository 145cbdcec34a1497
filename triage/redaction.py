"""Makes reported text safe to keep and show: no secrets, no home-folder names, no terminal control."""

import re

from triage.packages import WELL_KNOWN

REDACTED = "[redacted]"

_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}+[ -/]{0,4}+[@-~]|[\]PX^_][^\x07\x1b\n]{0,2048}+(?:\x07|\x1b\\)|[ -/]{0,2}+[0-~])"
    r"|\x9b[0-?]{0,64}+[@-~]"
)
_CONTROL = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\ufff9-\ufffb\U000e0000-\U000e007f]"
)

# The second line finds a token that a narrow terminal cropped or wrapped.
_TOKEN = re.compile(
    r"hf_(?:oauth_)?[A-Za-z0-9]{30,}+|api_org_[A-Za-z0-9]{30,}+"
    r"|(?:hf|gh[pousr])_(?=[a-z0-9]{0,20}+[A-Z]{1,20}+[a-z0-9])[A-Za-z0-9]{16,29}+(?![\w(])(?:\n[A-Za-z0-9]{4,30}+$)?"
    r"|gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\w{22,}+|glpat-[\w-]{20,}+"
    r"|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}"
    r"|wandb_v1_[\w-]{30,}+|local-[0-9a-f]{40}"
    r"|xox[a-z]-[A-Za-z0-9-]{10,}+|xapp-[A-Za-z0-9-]{10,}+"
    r"|sk-(?<![A-Za-z0-9]sk-)[\w-]{20,}+"
    r"|eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\s]*+",
    re.MULTILINE,
)
# Each rule keeps its first group, and runs only on text that holds one of its words, which is much faster.
_NAMED_SECRETS = (
    (("://",), re.compile(r"(://)(?:[^\s/@:\"']{0,200}+:[^\s/\"']{1,500}|[\w-]{16,200}+)(?=@)")),
    (("hooks.slack",), re.compile(r"(hooks\.slack\.com/[a-z]{1,12}/)[\w/-]++")),
    (("bearer ", "basic "), re.compile(r"((?:[Bb]earer|: [\"']?Basic) )[\w.~+/=-]{16,}+")),
    (("sig",), re.compile(r"([?&](?:X-Amz-|X-Goog-)?[Ss]ig(?:nature)?=)[^\s&\"']{8,}+")),
    (("wandb",), re.compile(r"(?i)(wandb[^\n]{0,40}?(?:login|key)[^\n]{0,20}?)\b[0-9a-f]{40}\b")),
    (
        ("key", "secret", "passw", "token", "credential"),
        re.compile(
            r"(?i)((?:(?:api|access|secret|private)[_ -]?key|secret|passw(?:or)?d|credential"
            r"|(?:hf|hub|auth|access|api|session|security|github|gh|bot|slack)[_-]token|(?<![\w-])(?:--)?token)"
            r"[\"']?(?: {0,3}[=:] {0,3}| )[\"']?)(?=[A-Za-z_/+-]{0,60}\d|[A-Za-z/+]{40})[\w/+=%-]{16,}+"
        ),
    ),
    (("passw",), re.compile(r"(?i)(passw(?:or)?d[\"']?(?:=[\"']?|: [\"']))(?!None\b|\[redacted)[^\s\"',;)]{4,}+")),
)

_HOME = re.compile(
    r"(/(?:home\d{0,2}|homes(?:/[a-z](?=/))?|Users)/|(?<![\w.])/users/)([^\s/\\\"'`:,;()<>\[\]|]{1,64}+)"
    r"|(:(?:\\{1,4})[Uu]sers\\{1,4})([^\n/\\\"`:,;()<>|]{1,64}+(?=\\)|[^\s/\\\"'`:,;()<>|]{1,64}+)"
)
_SPACED_HOME = re.compile(r"(:/Users/)[\w.-]{1,32}+(?: [\w.-]{1,32}+){1,3}(?=/)")
_NOT_NAMES = {"user", "users", "home", "data", "models", "lib", "local", "src", "work", "conda", "python", *WELL_KNOWN}
_MOST_NAMES = 8


def printable(text: str) -> str:
    """Drop terminal escapes, and control and bidirectional characters. Newlines and tabs stay."""
    return _CONTROL.sub("", _ESCAPE.sub("", text))


def redact(text: str) -> str:
    """Replace tokens and passwords with `[redacted]`, and the names of home folders with `user`."""
    text = _TOKEN.sub(REDACTED, text)
    lowered = text.lower()
    for words, pattern in _NAMED_SECRETS:
        if any(word in lowered for word in words):
            text = pattern.sub(rf"\1{REDACTED}", text)
    return _hide_homes(text) if "home" in lowered or "users" in lowered else text


def _hide_homes(text: str) -> str:
    names: dict[str, None] = {}

    def hide(match: re.Match[str]) -> str:
        names[match[2] or match[4]] = None
        return f"{match[1] or match[3]}user"

    text = _HOME.sub(hide, _SPACED_HOME.sub(r"\1user", text))
    personal = [name for name in names if len(name) > 2 and name.lower() not in _NOT_NAMES]
    for name in map(re.escape, personal[:_MOST_NAMES]):
        # The same name turns up in scratch folders and shell prompts. Deeper in a path it may be a module's name.
        text = re.sub(rf"((?<![\w./-])(?:/[\w.-]{{1,40}}+){{1,3}}?/){name}(?![\w.-])", r"\1user", text)
        text = re.sub(rf"(?<![\w-]){name}(?=@)", "user", text)
    return text
