"""What a language model added to an answer, always labelled as its own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from triage.answer import Answer
from triage.quoting import quoted
from triage.render.blocks import Block, CodeBlock, paragraph
from triage.render.fixes import fix_blocks, sentence, setting

if TYPE_CHECKING:
    from triage.llm.assist import Investigation
    from triage.llm.explanation import Explanation


def model_blocks(answer: Answer) -> Iterator[Block]:
    said = answer.assistance
    if said is None:
        return
    model = quoted(said.model, 60)
    if said.choice:
        text = f"{model} put the first cause first because of {quoted(said.choice.quote)}."
        yield paragraph("A model's view (not checked):", text)
    if said.adapted:
        yield paragraph("In your script (adapted by a model, not run):", f"{model} fitted the fix to your lines.")
        yield CodeBlock(said.adapted, "diff")
    if said.explanation:
        yield from _explanation(said.explanation, model)
    if said.investigation:
        yield from investigation_blocks(said.investigation, said.model)


def investigation_blocks(outcome: "Investigation", model: str) -> Iterator[Block]:
    finding = outcome.finding
    if finding is None:
        text = f"{quoted(model, 60)} wrote no repro that fails as reported and passes with a fix."
        yield paragraph("Investigation (not proven):", f"{text} Its last try: {quoted(outcome.problem)}", "warning")
        return
    yield paragraph(f"Investigation by a model ({quoted(model, 60)}):", f"{sentence(finding.title)} {finding.cause}")
    yield from fix_blocks(finding.fixes[0], "Its fix")
    whose = "the reported versions" if outcome.on_reported_versions else "versions that the report does not confirm"
    ran = f"The model's repro failed the same way in the same function, and passed with its fix, on {whose}"
    yield paragraph("Checked:", f"{ran} ({setting(outcome.versions, None)}).", "good")
    if outcome.folder:
        yield paragraph(
            "Draft entry:", f"{quoted(str(outcome.folder))}. Read it before you add it to a knowledge base."
        )


def _explanation(explanation: "Explanation", model: str) -> Iterator[Block]:
    finding = explanation.finding
    label = f"A model's explanation ({model}, {explanation.confidence}):"
    yield paragraph(label, f"{sentence(finding.title)} {finding.cause}")
    yield from fix_blocks(finding.fixes[0], "Its fix (not run)")
    for status, heading in (("confirmed", "Confirmed by triage:"), ("unchecked", "Could not be checked:")):
        claims = [
            f"{claim.text}{f' ({claim.detail})' if claim.detail else ''}"
            for claim in explanation.claims
            if claim.status == status
        ]
        if claims:
            yield paragraph(heading, "; ".join(claims) + ".", "quiet" if status == "confirmed" else "warning")
