"""Options that several commands share. Each defaults to None, which leaves the choice to the settings."""

from pathlib import Path
from typing import Annotated

from typer import Option

Kb = Annotated[list[Path] | None, Option("--kb", metavar="DIR", help="A team's own entries, beside the shipped ones.")]
Python = Annotated[
    Path | None, Option("--python", metavar="PATH", help="Run in this existing environment, writing nothing to it.")
]
Device = Annotated[str | None, Option("--device", metavar="auto|cpu|cuda", help="Where repros run their models.")]
Runner = Annotated[str | None, Option("--runner", metavar="local|ray://HOST", help="Where repros run.")]
Llm = Annotated[str | None, Option("--llm", metavar="hf:MODEL|URL", help="A language model to assist.")]
Trackers = Annotated[
    list[str] | None, Option("--tracker", metavar="OWNER/REPO", help="An indexed tracker to search for the crash.")
]
SearchUpstream = Annotated[
    bool | None,
    Option("--search-upstream/--no-search-upstream", help="Send words of the error to GitHub, to find a fix upstream."),
]
Fresh = Annotated[bool | None, Option("--fresh", help="Ignore cached results.")]
Offline = Annotated[bool | None, Option("--offline", help="Use no network.")]
Yes = Annotated[bool | None, Option("--yes", "-y", help="Don't ask before a large download.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show every fix, the proof and the sources.")]
