"""`triage index`."""

import typer

from triage.cli.tracker import tracker

app = typer.Typer(no_args_is_help=True, help="Build the indexes that answers are looked up in.")
app.command()(tracker)


@app.command()
def entries() -> None:
    """Embed the shipped entries with sentence-transformers. A team's own entries are indexed as they are used."""
    from triage.embedding import sentence_transformer
    from triage.explainers.entries.index import SHIPPED, index_entry, write_index
    from triage.kb.load import KnowledgeBase
    from triage.settings import DEFAULT_MODEL, load_settings

    kb = KnowledgeBase()
    embed = sentence_transformer(load_settings(embedding_model=DEFAULT_MODEL))
    write_index(SHIPPED, DEFAULT_MODEL, {entry_id: index_entry(kb.entry(entry_id), embed) for entry_id in kb.folders})
    print(f"Indexed {len(kb.folders)} entries.")
