"""How errors sound when they come without a traceback or a type."""

import re

# The sentence goes on to say that the reporter got past the error, so the report is about something else.
OVERCOME = re.compile(
    r"\bI (?:have |already )?(?:fixed|solved|resolved|got (?:past|around)) (?:it|this|that)\b"
    r"|(?<![没未不法能])(?:顺利|成功)(?:跑起来|解决)了"
)
# Only an exception says these.
_UNMISTAKABLE = (
    "cannot import name ",
    "no module named ",
    " has no attribute ",
    "' is not defined",
    "\u2019 is not defined",
    "got an unexpected keyword argument",
    "got unexpected keyword",
    "can't get attribute '",
    "' is not a package",
    "got multiple values for",
    " positional arguments but ",
    " positional argument but ",
    " required positional argument",
    "' object is not ",
    "' object does not support",
    "' object cannot be",
    "cuda error: ",
    "cuda out of memory",
    "size mismatch for ",
    "error(s) in loading state_dict",
    "undefined symbol: ",
    "expected all tensors to be on the same device",
    "the size of tensor a (",
    "torch not compiled with cuda",
    "] assertion `",
    "assertion `srcindex",
    "assertion srcindex <",
    "assertion t >= 0 && t < n_classes",
    "' is not in struct",
    "`has no attribute '",
    "the server socket has failed to",
    "[errno ",
    "\" not implemented for '",
    "cuda setup failed despite",
    "of tensors does not require grad",
    "model architectures ['",
    "unrecognized configuration class <",
)
_ANNOUNCEMENTS = ("!!! exception during processing", "error occurred when executing")
ERROR_WORDS = (
    *("error", "exception", "crash", "fail", " dies", " died", "throw", "raise", "traceback", "abort"),
    *("stops", "breaks"),
    *("报错", "错误", "出错", "失败", "报的是", "エラー", "오류", "에러", "ошибк"),
)
FEATURE_REQUEST_WORDS = (
    "feature request",
    "[feature",
    "would be nice",
    "would be great",
    "would be useful",
    "[rfc]",
    "proposal",
)
QUOTE_WORDS = (*_UNMISTAKABLE, *_ANNOUNCEMENTS, *ERROR_WORDS, "invalid:", "notfound", "interrupt")
"""A line that quotes an error holds one of these."""

# What stands before an unmistakable wording and belongs to the message: an object, a function, a kernel.
_SUBJECT = re.compile(
    r"(?:(?:module |type object |[Nn]ame |Key )?['\"\u2018]?[\w.]{1,80}+"
    r"(?:['\"\u2019]? object|['\"\u2019]|\(\))? ?(?:takes (?:from \d+ to )?\d+|missing \d+)?"
    r"|element \d+ |\S{1,120}\.cuh?:\d{1,6}: .{0,300})$"
)
_NEEDS_NO_SUBJECT = (
    "can",
    "assertion",
    "`has",
    "no mod",
    "cuda",
    "size",
    "error",
    "undef",
    "expected",
    "the ",
    "torch",
    "[errno",
    "model arch",
    "unrec",
)
# A person may say these too. They count only in quotation marks or a title, in a report of an error.
_MACHINE_WORDING = re.compile(
    r"(?i)\b(?:can ?not|can't (?:find|get|load|open|pickle|convert)"
    r"|could not|couldn't|unable to|failed to|must|expected|invalid|unrecognized|unsupported|unknown"
    r"|not (?:found|supported|implemented|available|defined|set|allowed|enough)|no longer|no such|requires"
    r"|is required|isn't supported"
    r"|attempting to|(?:does|did|do) not|out of (?:memory|range|bounds)|is larger than|mismatch|too (?:many|large)"
    r"|already in use|no kernel image|contains either|should be|is set to|only be|only once|size changed|load failed)\b"
)
_PERSONAL = re.compile(r"\bI\b|\b[Mm]y\b|\?$")
_SUBJECT_CHARS = 400


def unmistakable_start(text: str) -> int | None:
    """Where, in a line, a message starts that only an exception has."""
    lowered = text.lower()
    found = [(at, wording) for wording in _UNMISTAKABLE if (at := lowered.find(wording)) >= 0]
    if not found:
        return None
    at, wording = min(found)
    subject = None if wording.startswith(_NEEDS_NO_SUBJECT) else _SUBJECT.search(text, max(0, at - _SUBJECT_CHARS), at)
    return subject.start() if subject else at + wording.startswith("`")


def sounds_like_a_machine(text: str) -> bool:
    return text.count(" ") >= 2 and bool(_MACHINE_WORDING.search(text)) and not _PERSONAL.search(text)
