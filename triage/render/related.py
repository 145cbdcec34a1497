"""Earlier issues that had the same crash, or one close to it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from triage.answer import Answer
from triage.quoting import quoted
from triage.render.blocks import Block, Links, paragraph

if TYPE_CHECKING:
    from triage.tracker.related import Related


def history_blocks(answer: Answer) -> Iterator[Block]:
    for item in answer.related:
        issue = item.issue
        label = f"{'Same failure as' if item.same else 'Close to'} `{_reference(item, issue.number, answer)}`"
        fix = _reference(item, issue.fixed_by, answer) if issue.fixed_by else (issue.commit or "")[:10]
        outcome = f", fixed by {quoted(fix)}" if fix else f" ({issue.state})"
        replied = f" A maintainer replied: {quoted(issue.reply)}" if issue.reply and item.same else ""
        yield paragraph(f"{label}{outcome}:", quoted(issue.title, 100) + replied)
    urls = [url for item in answer.related for url in (item.url, item.fix_url or item.reply_url) if url]
    if urls:
        yield Links("In the tracker:", tuple(urls))


def _reference(item: "Related", number: int, answer: Answer) -> str:
    at_home = (answer.issue or "").lower().startswith(f"{item.repository.lower()}#")
    return f"{'' if at_home else item.repository}#{number}"
