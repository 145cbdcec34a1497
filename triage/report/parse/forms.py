"""What an issue's form says about it, and the form's own text, which is not the reporter's."""

import re

from triage.report.clean.finder import Finder
from triage.report.clean.lines import Line
from triage.report.parse.tracebacks import Trace

_REQUEST_TITLE = re.compile(r"(?i)[#\s]*+(?:[\[(](?:feature|feat|rfc|proposal|enhancement)\b|feature request\b|feat:)")
_REQUEST_HEADING = re.compile(
    r"(?i)(?:#{1,4} |\*\*)\W{0,4}(?:feature request|the feature, motivation|describe the feature"
    r"|is your feature request related)"
)
_ABOUT_WORDING = re.compile(
    r"(?i)\b(?:clearer|better|improved?|helpful|informative|misleading|confusing|friendl\w+) "
    r"(?:\w+ ){0,2}(?:error|message)"
)
_IMAGE = re.compile(
    r"(?i)!\[|<img |\b(?:see|in|attached|here is|here's) (?:the |a |my )?(?:attached )?screenshot"
    r"|screenshots? (?:is |are )?(?:attached|below|above)|[见如]截图|截图如下"
)


def is_feature_request(lines: list[Line], finder: Finder) -> bool:
    headings = (lines[number].text for number in finder.numbers(["feature"]))
    return bool(lines and is_request_title(lines[0].text)) or any(map(_REQUEST_HEADING.match, headings))


def is_request_title(title: str) -> bool:
    return bool(_REQUEST_TITLE.match(title))


def asks_for_other_wording(finder: Finder) -> bool:
    return bool(_ABOUT_WORDING.search(finder.text(["error", "message"])))


def has_screenshot(finder: Finder) -> bool:
    """Forms ask for screenshots, so the word alone shows nothing."""
    return bool(_IMAGE.search(finder.text(["![", "<img ", "screenshot", "截图"])))


def is_placeholder(trace: Trace) -> bool:
    """A form's example traceback has no error, no source and at most one frame."""
    last = trace.errors[-1]
    is_empty = len(last.frames) < 2 and not any(frame.code or frame.package for frame in last.frames)
    return trace.first.fenced and len(trace.errors) == 1 and not last.type and is_empty
