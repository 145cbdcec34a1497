"""GitHub-flavoured Markdown, with secrets and home-folder names removed, since it is made to be posted."""

import re
from collections.abc import Iterable

from triage.redaction import printable, redact
from triage.render.blocks import Block, CodeBlock, Links, Span, View

_MARKUP = re.compile(r"[\\*_\[\]<>~|&$]|^[#+=-]")


def render(view: View) -> str:
    text = render_blocks(view.lead)
    if view.folded:
        summary = "<summary>More fixes, proof and sources</summary>"
        text += f"\n\n<details>\n{summary}\n\n{render_blocks(view.folded)}\n\n</details>"
    return text + "\n"


def render_blocks(blocks: Iterable[Block]) -> str:
    return redact("\n\n".join(map(_block, blocks)))


def _block(block: Block) -> str:
    if isinstance(block, CodeBlock):
        text = printable(block.text)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}{block.language}\n{text}\n{fence}"
    if isinstance(block, Links):
        # Through this host, GitHub leaves no "mentioned this issue" note on somebody else's thread.
        targets = (url.replace("https://github.com/", "https://redirect.github.com/") for url in block.urls)
        links = (f"- [`{url.partition('://')[2]}`]({target})" for url, target in zip(block.urls, targets, strict=True))
        return "\n".join([f"**{_escaped(block.label)}**", *links])
    label = f"**{_inline(block.label)}**" if block.label else ""
    return f"{label} {_inline(block.text)}".strip()


def _inline(spans: Iterable[Span]) -> str:
    return "".join(f"`{span.text}`" if span.code else _escaped(span.text) for span in spans)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
