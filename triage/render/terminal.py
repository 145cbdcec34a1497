"""Text for a terminal."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from triage.redaction import printable
from triage.render.blocks import Block, Code, Links, Paragraph, View

_LABEL_STYLES = {"plain": "bold", "good": "bold green", "warning": "bold yellow", "quiet": "bold dim"}
_DIFF_STYLES = {"+": "green", "-": "red"}


def show(view: View, console: Console) -> None:
    show_blocks(view.lead, console)
    if view.folded:
        console.print()
        show_blocks(view.folded, console)


def show_blocks(blocks: Iterable[Block], console: Console) -> None:
    blocks = list(blocks)
    for number, block in enumerate(blocks):
        if isinstance(block, Paragraph):
            introduces_code = number and any(isinstance(after, Code) for after in blocks[number + 1 : number + 2])
            if introduces_code and block.tone != "quiet":
                console.print()
            console.print(_paragraph(block))
        else:
            # Code and links are left for the terminal to wrap, so that they can be copied whole.
            console.print(_code(block) if isinstance(block, Code) else _links(block), soft_wrap=True)


def _paragraph(block: Paragraph) -> Text:
    text = Text(style="dim" if block.tone == "quiet" else "")
    for span in block.label:
        text.append(span.text, _LABEL_STYLES[block.tone])
    if block.label and block.text:
        text.append(" ")
    for span in block.text:
        text.append(span.text, "cyan" if span.code else "")
    return text


def _code(block: Code) -> Text:
    styles = _DIFF_STYLES if block.language == "diff" else {}
    return Text("\n").join(Text(f"    {line}", styles.get(line[:1], "")) for line in printable(block.text).split("\n"))


def _links(block: Links) -> Text:
    return Text.assemble((block.label, "bold dim"), *((f"\n    {url}", "dim") for url in block.urls))
