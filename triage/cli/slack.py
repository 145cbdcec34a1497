"""`triage slack`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from triage.cli import options
from triage.errors import missing_extra

_HTTP_PORT = 3000


def slack(
    http: Annotated[bool, typer.Option("--http", help="Take requests over HTTP, not in Socket Mode.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="3000 with --http. In Socket Mode, serves /health alone.")
    ] = None,
    repositories: Annotated[
        list[str] | None, typer.Option("--repo", metavar="OWNER/REPO", help="A repository whose issues may be read.")
    ] = None,
    python: options.Python = None,
    device: options.Device = None,
    runner: options.Runner = None,
    kb: options.Kb = None,
    llm: options.Llm = None,
    trackers: options.Trackers = None,
) -> None:
    """Answer /triage in Slack. Needs SLACK_BOT_TOKEN, and SLACK_APP_TOKEN or (with --http) SLACK_SIGNING_SECRET."""
    if not all(map(find_spec, ("slack_bolt", "persistqueue", "waitress"))):
        raise missing_extra("the Slack bot", "slack")
    from triage.settings import load_settings
    from triage.slack.server import serve

    settings = load_settings(
        slack_repositories=repositories, python=python, device=device, runner=runner, kb=kb, llm=llm, trackers=trackers
    )
    serve(settings, http, host, _HTTP_PORT if http and port is None else port)
