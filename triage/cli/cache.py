"""`triage cache`."""

from typing import Annotated

import typer

from triage.cli import options
from triage.cli.console import watching

app = typer.Typer(no_args_is_help=True, help="See, fill or empty the cache of environments and results.")

# Between them these use the releases that most other entries default to.
_COMMON = ("pad-token-missing", "collator-labels-not-padded", "evaluation-strategy-renamed")


@app.command()
def info() -> None:
    """Show where the cache is and what it holds."""
    from triage.settings import load_settings
    from triage.verify.envs import cache

    settings = load_settings()
    print(f"{settings.cache_dir} (limit {settings.cache_limit_gb:g} GB)")
    for kind in ("environments", *cache.SMALL_FILES):
        sizes = [item.size for item in cache.items(settings.cache_dir, kind)]
        print(f"{kind:13} {len(sizes):6} {sum(sizes) / 2**20:10.1f} MB")
    print(f"{'spare wheels':20} {cache.spare_wheels(settings.cache_dir) / 2**20:10.1f} MB")
    kept = sum(size for kind in cache.KEPT for size in cache.file_sizes(settings.cache_dir / kind))
    print(f"{'indexes and model':20} {kept / 2**20:10.1f} MB (outside the limit)")


@app.command()
def warm(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Default: a few common entries.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every entry.")] = False,
    device: options.Device = None,
    runner: options.Runner = None,
    kb: options.Kb = None,
    yes: options.Yes = None,
) -> None:
    """Fetch the embedding model and torch, and run entries ahead of the first report. Exits 1 if none could run."""
    from triage.pipeline import Pipeline
    from triage.settings import load_settings
    from triage.verify.plan import whole_plans
    from triage.verify.runner import run_plans

    pipeline = Pipeline(load_settings(device=device, runner=runner, kb=kb, yes=yes))
    for note in pipeline.matcher.notes:
        print(note)
    chosen = ids or (pipeline.kb.folders if everything else _COMMON)
    plans = [plan for name in chosen for plan in whole_plans(pipeline.kb.entry(name), pipeline.settings.device)]
    # A report that states no version is run on current releases.
    plans += [plan.model_copy(update={"current": True}) for plan in plans]
    ran = not plans
    with watching(pipeline.settings.yes) as observer:
        for plan, result in zip(plans, run_plans(plans, pipeline.kb, pipeline.settings, observer), strict=True):
            ran |= result.status != "not-run"
            if not plan.current:
                print(f"{plan.entry}: {result.detail if result.status == 'not-run' else 'ready'}", flush=True)
    raise typer.Exit(0 if ran else 1)


@app.command()
def clean() -> None:
    """Remove results, searches, downloads and every environment that is not in use. Indexes and the model stay."""
    from triage.settings import load_settings
    from triage.verify.envs.cache import evict

    print(f"Removed {evict(load_settings(), limit=0)} items.")
