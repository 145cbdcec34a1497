"""The Hub, experiment trackers and other servers. Each HTTP status means something different."""

import re

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.quoting import quoted

rules = Rules("service")
explain = rules.explain

_STATUS = re.compile(
    r"\b([45]\d\d) (?:Client Error|Server Error|Forbidden)"
    r"|(?:HTTP Error|Error code:|[Ee]rror '|status[_ ]code[:=]?|Error) ?([45]\d\d)\b"
)
_WHOAMI = "hf auth whoami"


def _status(crash: Crash) -> int:
    found = (_STATUS.search(error.message[:2000]) for error in (crash.error, *crash.case.failure.errors))
    return next((int(match[1] or match[2]) for match in found if match), 0)


def _all_text(crash: Crash) -> str:
    return "\n".join(error.message[:2000] for error in crash.case.failure.errors)


def _repository(crash: Crash) -> str:
    found = re.search(r"huggingface\.co/(?:api/(?:models/)?)?(?:datasets/)?([\w.-]+/[\w.-]+)", _all_text(crash))
    return quoted(found[1].removesuffix("/resolve")) if found and found[1] != "repos/create" else "the repository"


def _on_hub(crash: Crash) -> bool:
    return bool(crash.through("huggingface_hub/")) or "huggingface.co" in _all_text(crash)


@rules.on(
    "is not a local folder and is not a valid model identifier", "doesn't exist on the Hub", "Repository Not Found"
)
def hub_no_repository(crash: Crash) -> Finding:
    named = re.search(r"^(\S+) is not a local folder|Dataset '([^']+)' doesn't", crash.message)
    name = quoted(named[1] or named[2]) if named else _repository(crash)
    return crash.says(
        f"{name} is neither a folder here nor a repository that you can see",
        """The Hub answers a misspelt name and a private repository in the same way. A local path that does not exist
        from the working directory is looked up on the Hub too.""",
        "Check the spelling, as `owner/name`, or use the folder's absolute path",
        Fix("If it is private, log in with a token that can read it", steps="hf auth login"),
    )


@rules.on("Token is required", "Invalid user token", "Invalid token passed", anywhere=True)
def hub_no_token(crash: Crash) -> Finding:
    return crash.says(
        "The Hugging Face token is missing or invalid",
        "It was never set on this machine, or has expired or been revoked. `HF_TOKEN` overrides a saved login.",
        Fix("Log in with a new token, and update or unset `HF_TOKEN`", steps="hf auth login"),
    )


@rules.on()
def hub_refused(crash: Crash) -> Finding | None:
    status, text = _status(crash), _all_text(crash)
    if not status or not _on_hub(crash):
        return None
    repository = _repository(crash)
    if status == 401:
        return hub_no_token(crash)
    if status == 403 and re.search(r"storage|quota", text, re.IGNORECASE):
        cause = "The token is fine, but the account has used its storage."
        return crash.says("The Hub refuses the upload for lack of space", cause, "Delete old files or repositories")
    if status == 403 and (
        re.search(r"write|rights to create", text) or crash.through(":create_", ":push_to", ":upload")
    ):
        return crash.says(
            f"Your token may not write to {repository}",
            "The token is valid, but it is read-only, or the name before the `/` is not your account or organization.",
            Fix("Check the account, and log in with a write token", steps=f"{_WHOAMI}\nhf auth login"),
        )
    if status == 403:
        return crash.says(
            f"Your token is valid, but may not read {repository}",
            "The account has not been granted access, or a fine-grained token does not cover this repository.",
            Fix("Request access on its page, or widen the token's permissions", steps=_WHOAMI),
        )
    if status == 404:
        return crash.says(
            f"The Hub has no such file or revision in {repository}",
            "Logging in does not help: the name, the `revision` or the `subfolder` is wrong, or it was never uploaded.",
            "Compare the name with the repository's list of files",
            general=True,
        )
    return None


@rules.on("You must call wandb.init() before", "is finished. The call to")
def wandb_no_run(crash: Crash) -> Finding:
    return crash.says(
        "This process has no active Weights & Biases run",
        "`wandb.init()` was not called here, or `wandb.finish()` already was. Often only rank 0 starts a run.",
        "Call `wandb.init()` first, or guard the line with `if wandb.run is not None`",
    )


@rules.on("api_key not configured", "No API key configured", "API key must be", "not logged in")
def wandb_no_key(crash: Crash) -> Finding | None:
    if not crash.through("wandb/") and "wandb" not in crash.message:
        return None
    return crash.says(
        "Weights & Biases has no valid API key on this machine",
        "A job without a terminal cannot ask for one. `Trainer` may turn wandb on just because it is installed.",
        Fix("Log in, or set `WANDB_API_KEY`", steps="wandb login --relogin"),
        Fix("Train without it", steps="export WANDB_MODE=disabled"),
    )


@rules.on(
    types="CommError AuthenticationError BrokenPipeError ConnectionResetError MailboxError ServiceStartTimeoutError"
)
def wandb_failed(crash: Crash) -> Finding | None:
    if not crash.through("wandb/"):
        return None
    offline = Fix("Log offline, and upload later with `wandb sync`", steps="export WANDB_MODE=offline")
    if _status(crash) == 401 or crash.type == "AuthenticationError":
        return wandb_no_key(crash)
    if _status(crash) in (403, 404) or re.search(r"permission denied|not found", crash.message, re.IGNORECASE):
        cause = "The `entity` or `project` is someone else's or does not exist, as in a config copied from its author."
        return crash.says("This Weights & Biases account cannot reach that project", cause, "Set your own `entity`")
    if re.search(r"timed? ?out", crash.message, re.IGNORECASE):
        cause = "It got no answer in time. Compute nodes often have no route to the internet."
        return crash.says("Weights & Biases could not be reached", cause, offline)
    if crash.type in ("BrokenPipeError", "ConnectionResetError"):
        return crash.says(
            "The Weights & Biases background process has gone",
            "It was killed or had already shut down, usually because the job itself was being stopped.",
            "Look for an earlier error or a stop, and call `wandb.finish()` before the script ends",
            general=True,
        )
    return None


@rules.on()
def refused(crash: Crash) -> Finding | None:
    status = _status(crash)
    host = re.search(r"https?://([\w.:-]+)", _all_text(crash))
    server = (
        "The Hub" if _on_hub(crash) else quoted(host[1]) if host and "for url" in _all_text(crash) else "The server"
    )
    if status >= 500:
        title, cause = f"{server} failed with status {status}", "That is a fault on the server, and usually passes."
        return crash.says(title, cause, "Try again later, and retry such calls with a growing delay")
    if status == 429 and re.search(r"quota|billing|credit", crash.message, re.IGNORECASE):
        return crash.says(
            "The account's quota is used up", "Retrying at once does not help.", "Check its plan and usage"
        )
    answers = {
        401: ("rejects the API key", "It is missing, wrong or expired.", "Set a valid key where this job runs"),
        403: ("does not allow this request", "The account or this network is not permitted.", "Check your access"),
        404: ("has nothing at that address", "The name is wrong, or it was moved or removed.", "Correct the name"),
        429: (
            "limits your rate of requests",
            "The job sent too many too fast.",
            "Send fewer at once, and wait to retry",
        ),
    }
    if status not in answers:
        return None
    title, cause, fix = answers[status]
    return crash.says(f"{server} {title} ({status})", cause, fix, general=True)


@rules.on("Connection refused", "actively refused it", anywhere=True)
def nothing_listening(crash: Crash) -> Finding | None:
    if crash.through("multiprocessing/", "torch/distributed/", "wandb/"):
        return None
    address = re.search(r"host='([\w.-]+)', port=(\d+)", _all_text(crash))
    return crash.says(
        f"Nothing is listening at {quoted(f'{address[1]}:{address[2]}') if address else 'the address that it called'}",
        "The server or the proxy there is not started, is still loading, has crashed, or uses another port.",
        "Start it and wait until it is ready, or correct the address",
    )


@rules.on(
    "Name or service not known",
    "Temporary failure in name resolution",
    "getaddrinfo failed",
    "nodename nor servname",
    "Network is unreachable",
    "Read timed out",
    "Connection timed out",
    "IncompleteRead",
    anywhere=True,
)
def unreachable(crash: Crash) -> Finding | None:
    if crash.through("torch/distributed/distributed_c10d.py", "rendezvous"):
        return None
    host = re.search(r"host='([\w.-]+)'", _all_text(crash))
    return crash.says(
        f"The connection to {quoted(host[1]) if host else 'a server'} failed",
        "The network is down or slow, or this machine has no route to it, as is usual for compute nodes.",
        "Try again, or download what the job needs beforehand and use the local copy",
        general=True,
    )
