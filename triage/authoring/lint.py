"""What can be known about an entry without running it."""

import ast
import re
from collections.abc import Iterator

from triage.answer import Answer
from triage.authoring.agreement import disagreements
from triage.authoring.ranges import range_problems
from triage.authoring.rewrites import rewrite_problems
from triage.errors import TriageError
from triage.explainers.entries.index import SHIPPED, card_of, read_index
from triage.kb import edits, history
from triage.kb.load import ENTRY_FILE, content_hash
from triage.kb.passes import current_passes
from triage.kb.patterns import compiled
from triage.kb.schema import Condition, Entry, Example
from triage.pipeline import Pipeline
from triage.render.blocks import Paragraph
from triage.render.view import view_of
from triage.report import read_text
from triage.settings import DEFAULT_MODEL

# An answer has 170 words above the fold. The rest are for what a run adds: its versions, device and date.
_MOST_WORDS = 125
UNWRITTEN = "TODO"


def lint_entry(entry_id: str, pipeline: Pipeline) -> list[str]:
    """Each problem with its file and field."""
    try:
        entry = pipeline.kb.entry(entry_id)
        folder = pipeline.kb.folders[entry_id]
        current_passes(folder, entry)
    except TriageError as error:
        return [str(error)]
    problems = [*_prose(entry), *_patterns(entry), *_repros(entry), *_examples(entry, pipeline)]
    problems += disagreements(entry, pipeline)
    problems += rewrite_problems(entry)
    problems += range_problems(entry, pipeline.settings.cache_dir)
    return [f"{folder / ENTRY_FILE}: {problem}" for problem in problems]


def lint_index(pipeline: Pipeline) -> list[str]:
    """The shipped index must describe the shipped entries as they are now."""
    kb = pipeline.kb
    shipped = {entry_id: folder for entry_id, folder in kb.folders.items() if folder.parent == kb.roots[0]}
    cards = {entry_id: card for entry_id, (card, _) in read_index(SHIPPED, DEFAULT_MODEL).items()}
    stale = [entry_id for entry_id in cards if entry_id not in kb.folders]
    for entry_id, folder in shipped.items():
        card = cards.get(entry_id)
        if card is None or card.hash != content_hash(folder) or card != card_of(kb.entry(entry_id)):
            stale.append(entry_id)
    return [f"the index is out of date for {', '.join(stale)}; run `triage index entries`"] if stale else []


def _conditions(entry: Entry) -> Iterator[Condition]:
    outer = [*entry.signs, *entry.supports, *entry.rules_out, *(fix.first for fix in entry.fixes)]
    outer += [entry.general] if isinstance(entry.general, Condition) else []
    outer += [item.when for items in (entry.repros, entry.fixes, entry.traps) for item in items]
    for condition in outer:
        while condition:
            yield condition
            condition = condition.unless


def _prose(entry: Entry) -> Iterator[str]:
    """Text that is shown whatever the report says may use only values that have a default."""
    texts = {"headline": entry.headline or "", "cause": entry.cause}
    if entry.question:
        texts["question"] = f"{entry.question.ask} {entry.question.means}"
    texts |= {f"fixes.{number}": f"{fix.title} {fix.cost or ''}" for number, fix in enumerate(entry.fixes)}
    texts |= {f"traps.{number}": f"{trap.title} {trap.why}" for number, trap in enumerate(entry.traps)}
    for field, text in texts.items():
        for name in re.findall(r"\{(\w+)\}", text):
            if name not in entry.values:
                yield f"{field}: {{{name}}} needs a default in [values]"
    for number, fix in enumerate(entry.fixes):
        if "pip check" in (fix.steps or ""):
            yield f"fixes.{number}: `pip check` fixes nothing; give the command that does"
    if UNWRITTEN in entry.model_dump_json(exclude={"examples"}):
        yield f"{UNWRITTEN} marks what is still to be written"


def _patterns(entry: Entry) -> Iterator[str]:
    captured = set(history.CAPTURED)
    for condition in _conditions(entry):
        for pattern in (*condition.message, *condition.clue, *condition.frame, *condition.text, *condition.observed):
            captured |= {name.decode() for name in compiled(pattern).groupindex}
        for pattern in (*condition.message, *condition.clue):
            if "`" in pattern or "\\n" in pattern:
                yield f"{pattern!r}: messages are matched without their backticks and line breaks"
    for condition in _conditions(entry):
        names = {node.id for node in ast.walk(ast.parse(condition.test or "0")) if isinstance(node, ast.Name)}
        for name in sorted(names - captured):
            yield f"test {condition.test!r}: no pattern captures {name}"


def _repros(entry: Entry) -> Iterator[str]:
    for number, repro in enumerate(entry.repros):
        if entry.is_silent != bool(repro.fails):
            yield f"repros.{number}.fails: it goes with an entry whose signs are all `observed`"
        if set(repro.packages) - {"torch"} and not repro.defaults:
            yield f"repros.{number}.packages: one package needs a default, which dates the environment"
        arms = [change.model_dump_json(include={"edits", "requirements"}) for change in entry.fixes]
        spelled = f"{entry.scripts[repro.script]}{repro.packages}{arms}"
        for name, slot in repro.fill.items():
            if slot.word not in spelled:
                yield f"repros.{number}.fill.{name}: {slot.word} is not in the repro, its packages or its fixes"
        for change in (*entry.fixes, *entry.traps):
            try:
                ast.parse(edits.apply(entry.scripts[repro.script], change.edits if change.belongs_to(repro) else ()))
            except SyntaxError as error:
                yield f"{change.title!r}: {repro.script} does not parse after the edit ({error.msg})"


def _examples(entry: Entry, pipeline: Pipeline) -> Iterator[str]:
    for expect in () if entry.is_silent else ("match", "no-match"):
        if not any(example.expect == expect for example in entry.examples):
            yield f'examples: one with expect = "{expect}" is needed'
    for number, example in enumerate(entry.examples):
        answer = pipeline.diagnose(read_text(example.text), "example")
        for problem in _example(entry, example, answer):
            yield f"examples.{number}: {problem}"


def _example(entry: Entry, example: Example, answer: Answer) -> Iterator[str]:
    ids = [match.id for match in answer.matches]
    if example.expect == "no-match":
        as_declared = entry.id not in ids
    else:
        as_declared = ids == [entry.id] if example.expect == "match" else {entry.id, example.rival} <= set(ids)
    if not as_declared:
        yield f"expected {example.expect}, got {answer.verdict} {ids or ''}".strip()
    elif example.expect == "ambiguous" and entry.question is None:
        yield "an entry that can be ambiguous needs a question"
    elif example.expect == "match":
        if not answer.matches[0].fixes:
            yield "no fix is offered for it"
        paragraphs = [block for block in view_of(answer).lead[:-1] if isinstance(block, Paragraph)]
        words = sum(len("".join(span.text for span in block.label + block.text).split()) for block in paragraphs)
        if words > _MOST_WORDS:
            yield f"the answer has {words} words before what was checked; keep it to {_MOST_WORDS}"
