"""Text for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from triage.answer import Answer
from triage.quoting import shortened
from triage.redaction import printable
from triage.render.blocks import Block, CodeBlock, Excerpt, Links, Paragraph, paragraph
from triage.render.brief import brief_of, leaves_out_much
from triage.render.detailed import detailed_of

_LABEL_STYLES = {
    "plain": "bold",
    "good": "bold green",
    "warning": "bold yellow",
    "quiet": "bold dim",
    "heading": "bold red",
}
_DIFF_STYLES = {"+": "green", "-": "red"}
_GUTTER = "bold blue"


def show_answer(answer: Answer, console: Console, verbose: bool | None = False, after_output: bool = False) -> None:
    """`after_output` draws a rule first, to set the answer apart from what a job printed.

    `verbose` is None where there is no such flag to point to.
    """
    if after_output:
        console.print()
        console.rule("triage", style="dim", align="left")
    if verbose and answer.matches:
        show_blocks(detailed_of(answer), console)
    else:
        show_blocks(brief_of(answer), console)
        if verbose is False and leaves_out_much(answer):
            show_blocks([paragraph("", "`--verbose` shows the details and the sources.", "quiet")], console)


def show_blocks(blocks: Iterable[Block | Excerpt], console: Console) -> None:
    for block in blocks:
        if isinstance(block, Paragraph):
            console.print(_paragraph(block, console), soft_wrap=True)
        elif isinstance(block, Excerpt):
            console.print(Text("\n").join(_excerpt(block, console.width)), soft_wrap=True)
        else:
            # Code and links are left for the terminal to wrap, so that they can be copied whole.
            console.print(_code(block) if isinstance(block, CodeBlock) else _links(block), soft_wrap=True)


def _paragraph(block: Paragraph, console: Console) -> Text:
    """Without colour, only its backticks set code apart from prose."""
    marks = "" if console.color_system else "`"
    text = Text(style="dim" if block.tone == "quiet" else "")
    for span in block.label:
        text.append(f"{marks}{span.text}{marks}" if span.code else span.text, _LABEL_STYLES[block.tone])
    if block.label and block.text:
        text.append(" ")
    for span in block.text:
        if span.code:
            text.append(f"{marks}{span.text}{marks}", "cyan")
        else:
            text.append(span.text, "dim" if block.tone == "heading" else "")
    lines = text.wrap(console, console.width)
    for line in lines:
        line.rstrip()
    return Text("\n").join(lines)


def _excerpt(block: Excerpt, width: int) -> Iterator[Text]:
    location = block.location
    number = str(location.line or "") if location else ""
    margin = " " * len(number)
    if location:
        place = f"cell {location.cell}, line {number}" if location.cell else f"{location.path}:{number}".rstrip(":")
        yield Text.assemble((f"{margin}--> ", _GUTTER), _one_line(place))
    if location and location.code:
        code, start, end = _window(_one_line(location.code), location.columns, max(width - len(number) - 3, 20))
        carets = " " * cell_len(code[:start]) + "^" * max(cell_len(code[start:end]), 1)
        yield Text.assemble((f"{number} | ", _GUTTER), code)
        yield Text.assemble((f"{margin} | ", _GUTTER), (carets, "bold red"))
    if block.error:
        # The name that an error is about tends to come last, so one line is too few.
        lines = textwrap.wrap(_one_line(block.error), max(width - len(number) - 3, 20), max_lines=2, placeholder="…")
        for mark, line in zip("= ", lines, strict=False):
            yield Text.assemble((f"{margin} {mark} ", _GUTTER), line)


def _window(code: str, columns: tuple[int, int] | None, width: int) -> tuple[str, int, int]:
    """As much of a line as fits, around the columns, and where they lie in that."""
    start, end = columns or (len(code) - len(code.lstrip()), len(code))
    skipped = start - width // 3 if len(code) > width and end > width and start > width // 3 else 0
    shown = shortened("…" + code[skipped + 1 :] if skipped else code, width)
    return shown, start - skipped, min(end - skipped, len(shown))


def _one_line(text: str) -> str:
    return printable(text).partition("\n")[0].replace("\t", " ")


def _code(block: CodeBlock) -> Text:
    styles = _DIFF_STYLES if block.language == "diff" else {}
    return Text("\n").join(Text(f"    {line}", styles.get(line[:1], "")) for line in printable(block.text).split("\n"))


def _links(block: Links) -> Text:
    return Text.assemble((block.label, "bold dim"), *((f"\n    {url}", "dim") for url in block.urls))
