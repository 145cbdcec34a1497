"""Weights & Biases."""

import re

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.services import status_of
from triage.quoting import quoted

rules = Rules("wandb")
explain = rules.explain


@rules.on("You must call wandb.init() before", "is finished. The call to")
def no_run(crash: Crash) -> Finding:
    return crash.says(
        "This process has no active Weights & Biases run",
        "`wandb.init()` was not called here, or `wandb.finish()` already was. Often only rank 0 starts a run.",
        "Call `wandb.init()` first, or guard the line with `if wandb.run is not None`",
    )


@rules.on("api_key not configured", "No API key configured", "API key must be", "not logged in", "log in to wandb")
def no_key(crash: Crash) -> Finding | None:
    if not crash.through("wandb/") and "wandb" not in crash.message:
        return None
    return crash.says(
        "Weights & Biases has no valid API key on this machine",
        "A job without a terminal cannot ask for one. `Trainer` may turn wandb on just because it is installed.",
        Fix("Log in, or set `WANDB_API_KEY`", steps="wandb login --relogin"),
        Fix("Train without it", steps="export WANDB_MODE=disabled"),
    )


@rules.on("The wandb backend process has shutdown")
def process_gone(crash: Crash) -> Finding:
    return crash.says(
        "The Weights & Biases background process has gone",
        "It was killed, failed or had already shut down, often because the job itself was being stopped.",
        "Look for an earlier error here and in `wandb/debug-internal.log`, or log offline with `WANDB_MODE=offline`",
        general=True,
    )


@rules.on(
    "problem",
    "An unexpected error occurred",
    "_orig_publish",
    "wandb service",
    types="Exception Error AttributeError ServiceStartTimeoutError ServiceStartProcessError",
)
def not_started(crash: Crash) -> Finding | None:
    if not crash.through("wandb_init.py:") or not (
        crash.through("wandb/sdk/service/", "mailbox") or "service" in crash.message
    ):
        return None
    return crash.says(
        "`wandb.init` could not start or reach its background process",
        "That process died or started too slowly, as on a busy node. The training code is not at fault.",
        Fix("Restart Python, and give it longer to start", steps="export WANDB__SERVICE_WAIT=300"),
        Fix("Train without it", steps="export WANDB_MODE=disabled"),
        general=True,
    )


@rules.on(types="CommError AuthenticationError BrokenPipeError ConnectionResetError UsageError")
def failed(crash: Crash) -> Finding | None:
    if not crash.through("wandb/"):
        return None
    offline = Fix("Log offline, and upload later with `wandb sync`", steps="export WANDB_MODE=offline")
    if status_of(crash) == 401 or crash.type == "AuthenticationError":
        return no_key(crash)
    if re.search(r"artifact.{0,200}not found", crash.message):
        cause = "The project has no artifact with that name and alias. A file inside an artifact is not one itself."
        return crash.says(
            "That Weights & Biases artifact does not exist", cause, "Copy its name from the Artifacts page"
        )
    if status_of(crash) in (403, 404) or re.search(r"permission denied|not found", crash.message, re.IGNORECASE):
        cause = "The `entity` or `project` is someone else's or does not exist, as in a config copied from its author."
        return crash.says("This Weights & Biases account cannot reach that project", cause, "Set your own `entity`")
    if re.search(r"timed? ?out|[Ee]rror communicating|[Ff]ailed to communicate", crash.message, re.IGNORECASE):
        cause = "It got no answer in time. Compute nodes often have no route to the internet."
        return crash.says("Weights & Biases could not be reached", cause, offline)
    return process_gone(crash) if crash.type in ("BrokenPipeError", "ConnectionResetError") else None


@rules.on('Attempted to change value of key "{key}"')
def config_changed(crash: Crash, key: str) -> Finding:
    return crash.says(
        f"The run's config already has another value for {quoted(key)}",
        "It was set by `wandb.init`, an earlier `update`, a sweep, or a run that was resumed or never finished.",
        "Set each key once, or pass `allow_val_change=True`",
    )
