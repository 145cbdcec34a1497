import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


@cache
def prose(page):
    return re.sub(r"(?ms)^ *(`{3,}).*?^ *\1$", "", page.read_text())


@cache
def anchors(page):
    """As GitHub makes them from headings."""
    headings = (re.sub(r"\]\([^)]*\)", "", text) for text in re.findall(r"(?m)^#+ (.*)", prose(page)))
    counts = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_leads_somewhere(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    assert [link for link in links if not leads_somewhere(page, link)] == []
