"""Removed flags that a script gives to its own parser."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.releases.migrations import Migration, for_keyword
from triage.rewrite import Insert, Keyword
from triage.rewrite.documents import Edit
from triage.rewrite.slots import literal, without_item
from triage.rewrite.templates import fill
from triage.rewrite.tidying import tidied


def listed_flags(scene: Scene) -> Iterator[Remedy]:
    """Flags in a list of words, as a notebook gives them to the parser."""
    found = scene.says(r"arguments are not used by the HfArgumentParser: (\[.*)")
    edits, rows = [], []
    for site in scene.nodes(ast.List) if found else ():
        words = [site.at(node) for node in getattr(site.node, "elts", ())]
        for word, following in zip(words, [*words[1:], None], strict=False):
            flag, equals, joined = str(literal(word.code)).partition("=")
            row = for_keyword(["transformers.TrainingArguments"], flag[2:]) if flag.startswith("--") else None
            if found and row and row.rewrites and f"'{flag}" in found[1]:
                has_value = following and not equals and not following.code[1:].startswith("--")
                edits += _flag(row, word, following if has_value else None, joined)
                rows.append(row)
    title, cause = "The parser is given flags that have been removed", "An earlier release took them."
    advice = "; ".join(row.advice for row in rows)
    yield Remedy(
        "training-arguments-removed",
        title,
        cause,
        advice,
        tidied(scene.project, edits),
        " ".join(row.lost for row in rows if row.lost),
    )


def _flag(row: Migration, word: Site, value: Site | None, joined: str) -> list[Edit]:
    first, last = row.rewrites[0], row.rewrites[-1]
    if row.is_plain_rename:
        return word.replaced(word.code.replace(row.name, row.successor, 1))
    given = value.code if value else word.literal(joined or "True")
    span = word.module.span(word.node)[0], word.module.span((value or word).node)[1]
    if isinstance(first, Keyword) and first.rename:
        new = literal(fill(first.value, {"value": str(given.lower()[1:-1] != "false")}) or "...")
        code = word.literal(
            [f"--{first.rename}", *([new] if isinstance(new, str) else new if isinstance(new, list) else ())]
        )
        return [word.module.document.edit(*span, code[1:-1])] if isinstance(new, str | list) else []
    edits = [without_item(word.module.document, *span)]
    if isinstance(last, Insert):
        edits += [*word.before(fill(last.code, {f"arg_{row.name}": given}) or ""), *word.importing("import os")]
    return edits
