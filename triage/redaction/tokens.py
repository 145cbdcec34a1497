"""Secrets that are known by their form or their place, and need no label."""

import re

REDACTED = "[redacted]"

# How tokens start, and the pattern of the rest. A pattern is compiled only for text that holds its start.
_FORMATS = {
    ("hf_oauth_", "hf_", "api_org_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"): r"[A-Za-z0-9]{30,}+",
    ("github_pat_", "glpat-", "glcbt-", "gldt-", "glptt-", "glrt-", "dckr_pat_", "pypi-AgE", "GOCSPX-"): r"[\w-]{20,}+",
    ("wandb_v1_", "KGAT_", "nvapi-", "lsv2_", "tgp_v1_", "AIza", "ya29.", "hvs.", "ATATT3", "ops_eyJ"): r"[\w-]{30,}+",
    ("gsk_", "r8_", "npm_", "rpa_", "xai-", "pplx-", "dop_v1_", "AKCp", "cmVmd"): r"[A-Za-z0-9]{32,}+",
    ("sk_live_", "rk_live_", "LTAI", "AGE-SECRET-KEY-1"): r"[A-Za-z0-9]{16,}+",
    ("AKIA", "ASIA", "ABIA", "ACCA"): r"[A-Z0-9]{16}",
    ("ABSK", "bedrock-api-key-"): r"[A-Za-z0-9+/=]{28,}+",
    ("local-", "dapi"): r"[0-9a-f]{32,}+",
    ("xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxo-", "xoxp-", "xoxr-", "xoxs-", "xapp-"): r"[A-Za-z0-9-]{10,}+",
    ("sk-",): r"(?<![A-Za-z0-9]sk-)[\w-]{20,}+",
    ("SG.",): r"[\w-]{22}\.[\w-]{43}",
    ("eyJ",): r"(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+",
    ("-----BEGIN ",): r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----)){0,8000}+(?=-----END)|(?:[A-Za-z0-9+/=\s]|\\++[nr])*+)",
}
_CROPPED = re.compile(r"(?:hf|gh[pousr])_(?=[a-z0-9]{0,20}+[A-Z]{1,20}+[a-z0-9])[A-Za-z0-9]{16,29}+(?![\w(])")
_WRAPPED = re.compile(
    r"(?:hf_[A-Za-z0-9]{0,40}+\n|gh[pousr]_[A-Za-z0-9]{0,40}+\n|h\nf_|hf\n_|g\nh[pousr]_|gh\n[pousr]_|gh[pousr]\n_)"
    r"[A-Za-z0-9]{1,40}+"
)
_WRAPPED_LENGTHS = {"h": 37, "g": 40}
_NEXT_LINE = re.compile(r"\n([A-Za-z0-9+/_-]{4,500}+=*+)(?![\w:(.=])")
_RUN = re.compile(r"[A-Za-z0-9]{4,}+")
_HEX = re.compile(r"(?=\d*+[a-f])(?=[a-f]*+\d)[0-9a-f]++")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}+")
_SWITCH = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=\d)|\d(?=[A-Za-z])")
# Each keeps its first group, and runs only on text that holds one of its words.
_PLACES = (
    (("://",), r"(://)(?:[^\s/@:\"']{0,200}+:(?!\d{1,5}/)[^\s\"']{1,500}|[\w-]{16,200}+)(?=@)"),
    (("hooks.slack",), r"(hooks\.slack\.com/[a-z]{1,12}/)[\w/-]++"),
    (("/webhook",), r"(/api/webhooks/\d{1,30}+/|\.office\.com/webhookb2/)[\w@/-]{20,}+"),
    ((":AA",), r"(\d{8}:)AA[\w-]{32,}+"),  # A Telegram bot.
    (("ookie",), r"(\b[Cc]ookie[\"']?: [\"']?[\w.-]{1,80}+=)[^\n\"']++"),
    (("auth=", "auth =", "Auth(", ".login("), r"((?:auth ?= ?|Auth|\.login)\([^\n,()]{1,80}+, ?[\"'])[^\n\"']++"),
    (("earer ", "Basic "), r"((?:[Bb]earer|: [\"']?Basic) )[\w.~+/=-]{16,}+"),
    (("sig=", "Sig=", "ignature="), r"([?&](?:X-Amz-|X-Goog-)?[Ss]ig(?:nature)?=)[^\s&\"']{8,}+"),
    (("wandb", "WANDB", "Wandb"), r"(?i)(wandb[^\n]{0,40}?(?:login|key)[^\n]{0,20}?)\b[0-9a-f]{40}\b"),
    (("curl ",), r"(curl [^\n]{0,200}?(?<= )(?:-u|--user) [\"']?[^\s:]{1,80}+:)[^\s\"'$][^\s\"']*+"),
    (("sshpass", " login "), r"((?:sshpass| login(?= -| \S{1,80}+ -))[^\n;&|]{0,80}? -p ?[\"']?)[^\s\"'$][^\s\"']*+"),
    (("mysql", "redis-cli"), r"((?:mysql[^\n]{0,80}? -p|redis-cli[^\n]{0,80}? -a )[\"']?)[^\s\"'$][^\s\"']*+"),
)


def redact_tokens(text: str) -> str:
    text = _WRAPPED.sub(_if_wrapped, text)
    for starts, rest in _FORMATS.items():
        for start in starts:
            if start in text:
                text = re.sub(f"{re.escape(start)}{rest}(?P<next>{_NEXT_LINE.pattern})?", _with_its_end, text)
    text = _CROPPED.sub(REDACTED, text)
    for words, pattern in _PLACES:
        if any(word in text for word in words):
            text = re.sub(pattern, rf"\1{REDACTED}", text)
    return text


def looks_random(text: str, shortest: int) -> bool:
    """Whether it has a run of letters and digits that switches between them, or between cases, too often for a name."""
    runs = (run for run in _RUN.findall(text) if len(run) >= shortest)
    return any(map(_is_random, runs))


def _is_random(run: str) -> bool:
    if _HEX.fullmatch(run):
        return True
    in_words = sum(map(len, _WORD.findall(run)))
    return len(_SWITCH.findall(run)) >= max(2, min(len(run) // 5, 4)) and in_words < 0.6 * len(run)


def wrapped_end(text: str, at: int) -> int:
    """Where a secret that reaches `at` really ends, if a terminal broke it there."""
    following = _NEXT_LINE.match(text, at)
    return following.end() if following and looks_random(following[1], 4) else at


def _with_its_end(token: re.Match[str]) -> str:
    return REDACTED if not token["next"] or looks_random(token["next"], 4) else REDACTED + token["next"]


def _if_wrapped(token: re.Match[str]) -> str:
    joined = token[0].replace("\n", "")
    is_whole = len(joined) == _WRAPPED_LENGTHS[joined[0]] or (
        len(joined) > 32 and looks_random(token[0].split()[-1], 4)
    )
    return REDACTED if is_whole and looks_random(joined, 30) else token[0]
