"""Undoes what HTML and Markdown do to text, and leaves source lines as they were written."""

import html
import re

_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d{2,6}|#x[0-9a-fA-F]{2,5});")
_BREAK_TAG = re.compile(r"<br ?/?>\n?|</(?:p|div|li|summary)>")
_TAG = re.compile(
    r"</?(?:pre|code|details|summary|span|b|p|div|em|strong|font|blockquote)(?: [a-z-]{1,12}=[^<>\n]{0,300}+)?>"
)
_FRAME_LINK = re.compile(
    r"\[([^\[\]\n]{1,400}+)\]\((?:vscode-|file:|https?://|[~/]|[a-zA-Z]:)(?:[^()\s]|\([^()\s]{0,40}+\)){0,800}+\)"
)
_ANCHOR = re.compile(r"<a href=[^<>\n]{0,800}+>([^<>\n]{0,400}+)</a>")
_BOLD_DUNDER = re.compile(r"\*\*([a-z_]{3,20}+)\*\*(?=\.py|\()|(?<=, in )\*\*([a-z_]{3,20}+)\*\*")
_MARKDOWN_ESCAPE = re.compile(r"\\([<>\[\]*])")
_ESCAPED_UNDERSCORE = re.compile(r"(?m)^(?!.*(?::\\|\\[A-Za-z]{2})).*\\_.*$")
_ESCAPED_DUNDER = re.compile(r"\\_\\_([a-z]{3,20}+)\\_\\_")
# Markup where a traceback has none of its own shows that all of the text was converted.
_CONVERTED = re.compile(
    r"&(?:lt|#60);module|\\<module|File &(?:quot|#34);|-&gt; \d|\\\[(?:rank\d|Errno)|\\_\\_|<span "
    r"|, in \w{0,80}+(?:\\_|<br|</)|call last\):?<"
)
_SOURCE_LINE = re.compile(r"(?:\[\w{1,20}\]:)?(?: {4}|\s{0,9}+(?:-{0,8}> )?\d{1,6} |\s{0,9}+│)")


def undo_markup(text: str) -> str:
    if "</a>" in text:
        text = _ANCHOR.sub(r"\1", text)
    if "](" in text:
        text = _FRAME_LINK.sub(_link_text, text)
    if not any(mark in text for mark in ("</", "<br", "&", "**", "\\")):
        return text
    if _CONVERTED.search(text):
        return _unescaped(_without_html(text, has_tags=True))
    has_tags = "</" in text or "<br" in text
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if _SOURCE_LINE.match(line) or (index and '", line ' in lines[index - 1] and "    " in line):
            continue
        line = _without_html(line, has_tags=has_tags)
        # In a message, an escaped bracket is more likely a regular expression's than Markdown's.
        lines[index] = line if "Error" in line and "\\_" not in line else _unescaped(line)
    return "\n".join(lines)


def _without_html(text: str, *, has_tags: bool) -> str:
    if has_tags and "<" in text:
        text = _TAG.sub("", _BREAK_TAG.sub("\n", text))
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), text.replace("&amp;", "&"))
    return _BOLD_DUNDER.sub(lambda match: f"__{match[1] or match[2]}__", text) if "**" in text else text


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    text = _ESCAPED_DUNDER.sub(_dunder, text)
    return _MARKDOWN_ESCAPE.sub(r"\1", _ESCAPED_UNDERSCORE.sub(lambda match: match[0].replace("\\_", "_"), text))


def _dunder(match: re.Match[str]) -> str:
    """In a Windows path, the first backslash may be the folder's too."""
    follows_folder = match.string[match.start() - 1 : match.start()].isalnum()
    return "\\" * follows_folder + f"__{match[1]}__"


def _link_text(match: re.Match[str]) -> str:
    """Notebooks turn paths and line numbers into links. Other links are left as they are."""
    label = match[1]
    is_frame = label.removeprefix("line ").isdigit() or ".py" in label or "ipython-input" in label
    return label if is_frame or "localhost" in match[0] else match[0]
