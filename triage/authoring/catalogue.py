"""The list of entries and how far each has been proved."""

from collections.abc import Iterator

from triage.explainers.entries.explain import finding_of
from triage.kb.advice import whole_advice
from triage.kb.evidence import Candidate
from triage.kb.load import KnowledgeBase
from triage.kb.passes import current_passes
from triage.render.blocks import Block, Links, paragraph
from triage.render.fixes import checked, fix_blocks, sentence, setting, trap_blocks
from triage.render.markdown import render_blocks


def status_of(kb: KnowledgeBase, entry_id: str) -> str:
    entry = kb.entry(entry_id)
    passes = current_passes(kb.folders[entry_id], entry)
    if not entry.repros:
        return "no repro"
    if not passes:
        return "not yet run: needs a GPU" if all(repro.device == "cuda" for repro in entry.repros) else "not yet run"
    real = any(repro.script in passes and not repro.stand_in for repro in entry.repros)
    trap = ", with a trap" if any(record.traps for record in passes.values()) else ""
    return ("verified" if real else "verified on a stand-in") + trap


def entry_blocks(kb: KnowledgeBase, entry_id: str) -> Iterator[Block]:
    yield from _described(kb, entry_id)
    yield paragraph("Folder:", f"`{kb.folders[entry_id]}`", "quiet")
    yield Links("Sources:", kb.entry(entry_id).sources)


def _section(kb: KnowledgeBase, entry_id: str) -> str:
    sources = kb.entry(entry_id).sources
    body = render_blocks([*_described(kb, entry_id), *([Links("Sources:", sources)] if sources else [])])
    return f"\n### {entry_id}\n\n{body}\n\n[The entry's files](../kb/{entry_id})"


def _described(kb: KnowledgeBase, entry_id: str) -> Iterator[Block]:
    entry = kb.entry(entry_id)
    candidate = Candidate(entry)
    yield paragraph(f"{entry.title}.", candidate.say(entry.cause))
    for repro in entry.repros or (None,):
        match = finding_of(candidate, whole_advice(entry, repro), None, kb)
        if repro and len(entry.repros) > 1:
            yield paragraph(f"With `{repro.script}`:")
        for offered in match.fixes:
            yield from fix_blocks(offered, "Fix")
        yield from trap_blocks(match)
        if repro and match.verification and (last := match.verification.last_pass):
            subject = "a stand-in" if repro.stand_in else "a small script"
            ran = f"It last passed in {subject} on {last.date} ({setting(last.versions, last.device)})."
            yield paragraph("Checked:", f"{ran} With the fix, {sentence(repro.proves)}")
        else:
            yield from checked(match, None)


def catalogue_page(kb: KnowledgeBase) -> str:
    statuses = {entry_id: status_of(kb, entry_id) for entry_id in kb.folders}
    counts = [f"| {status} | {list(statuses.values()).count(status)} |" for status in sorted(set(statuses.values()))]
    rows = [
        f"| [`{entry_id}`](#{entry_id}) | {kb.entry(entry_id).title.replace('|', '&#124;')} | {status} |"
        for entry_id, status in statuses.items()
    ]
    lines = [
        "# Catalogue",
        "",
        "`triage kb list --markdown` writes this page. An entry is *verified* when a repro of it failed in the real",
        "library and then passed with each fix; its `passed.json` has the date, the versions and the device.",
        "",
        *["| Status | Entries |", "|---|---|", *counts, f"| all | {len(statuses)} |"],
        "",
        *["| Entry | Bug | Status |", "|---|---|---|", *rows],
        "",
        "## Entries",
        *(_section(kb, entry_id) for entry_id in statuses),
    ]
    return "\n".join(lines) + "\n"
