"""A server that refuses a request, fails, or cannot be reached."""

import re

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.quoting import quoted

rules = Rules("service")
explain = rules.explain

_STATUS = re.compile(
    r"\b([45]\d\d) (?:Client Error|Server Error|Forbidden|POST |GET )"
    r"|(?:HTTP Error|Error code:|[Ee]rror '|status[_ ]code[:=]?|Error) ?([45]\d\d)\b"
)
_LOCAL = re.compile(r"url:? '?https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0)\b")
_IN_A_TITLE = re.compile(r"(?i)\b(50[0234])\b(?: \w+){0,3}? (?:error|from)\b|\b(?:error|status|http) (50[0234])\b")


def status_of(crash: Crash) -> int:
    found = (_STATUS.search(error.message[:2000]) for error in (crash.error, *crash.case.failure.errors))
    named = 402 if "Payment Required" in crash.message[:200] else 429 if crash.type == "RateLimitError" else 0
    retold = _IN_A_TITLE.search(crash.case.report.title) if crash.frames and not crash.message else None
    return next((int(match[1] or match[2]) for match in (*found, retold) if match), named)


def all_messages(crash: Crash) -> str:
    return "\n".join(error.message[:2000] for error in crash.case.failure.errors)


def on_hub(crash: Crash) -> bool:
    is_retold = not crash.message and re.search(r"(?i)\bhub\b|hugging ?face", crash.case.report.title)
    return bool(is_retold or crash.through("huggingface_hub/")) or "huggingface.co" in all_messages(crash)


@rules.on()
def local_proxy(crash: Crash) -> Finding | None:
    """A program's own server does not answer as a gateway."""
    messages, text = all_messages(crash), crash.case.report.text
    if not (status_of(crash) in (502, 504) or re.search(r"<Response \[50[234]\]>|ProxyError|Squid", messages)):
        return None
    is_warmup = crash.through(":_wait_and_warmup", ":_execute_server_warmup")
    if not (is_warmup or _LOCAL.search(messages)) or re.search(r"(?i)nginx|router|gateway\b.{0,20}\bserver", text):
        return None
    if "[503]" in messages and "proxy" not in text.lower():  # A server that is still loading says that too.
        return None
    return crash.says(
        "A proxy answered a request that was meant for this machine",
        "With `http_proxy` or `all_proxy` set, even requests to localhost go to the proxy, which cannot reach it.",
        Fix("Exempt local addresses, or unset the proxy", steps="export no_proxy=localhost,127.0.0.1,0.0.0.0"),
    )


@rules.on()
def refused(crash: Crash) -> Finding | None:
    status = status_of(crash)
    host = re.search(r"https?://([\w.:-]+)", all_messages(crash))
    server = (
        "The Hub" if on_hub(crash) else quoted(host[1]) if host and "for url" in all_messages(crash) else "The server"
    )
    if status >= 500:
        title, cause = f"{server} failed with status {status}", "That is a fault on the server, and usually passes."
        return crash.says(title, cause, "Try again later, and retry such calls with a growing delay")
    if status == 402 or (status == 429 and re.search(r"quota|credit", crash.message, re.IGNORECASE)):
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
    address = re.search(r"host='([\w.-]+)', port=(\d+)", all_messages(crash))
    return crash.says(
        f"Nothing is listening at {quoted(f'{address[1]}:{address[2]}') if address else 'the address that it called'}",
        "The server or the proxy there is not started, is still loading, has crashed, or uses another port.",
        "Start it and wait until it is ready, or correct the address",
    )


@rules.on("CERTIFICATE_VERIFY_FAILED", anywhere=True)
def certificate(crash: Crash) -> Finding:
    return crash.says(
        "Python does not trust the server's certificate",
        "A proxy signs the traffic with its own certificate, or this Python has no up-to-date list of authorities.",
        "Set `SSL_CERT_FILE` and `REQUESTS_CA_BUNDLE` to your organization's bundle, or upgrade `certifi`",
    )


@rules.on("api_key client option must be set", "Did not find {}_api_key", "No API key provided", "Missing credentials")
def no_api_key(crash: Crash) -> Finding:
    variable = re.search(r"\b[A-Z]+_API_KEY\b", crash.message)
    return crash.says(
        "The client has no API key",
        "The variable is not set in this process. A `.env` file is read only by `load_dotenv()`.",
        f"Export {quoted(variable[0]) if variable else 'the key'} in the shell or job script that starts it",
    )


@rules.on(
    "Name or service not known",
    "Temporary failure in name resolution",
    "getaddrinfo failed",
    "Could not resolve host",
    "nodename nor servname",
    "Network is unreachable",
    "Read timed out",
    "Connection timed out",
    "IncompleteRead",
    "Remote end closed connection",
    "Connection aborted.",
    "Request timed out",
    anywhere=True,
)
def unreachable(crash: Crash) -> Finding | None:
    if crash.through("torch/distributed/distributed_c10d.py", "rendezvous"):
        return None
    host = re.search(r"host='([\w.-]+)'", all_messages(crash))
    return crash.says(
        f"The connection to {quoted(host[1]) if host else 'a server'} failed",
        "The network dropped or is slow, or this machine has no route to it, as is usual for compute nodes.",
        "Try again, or download what the job needs beforehand and use the local copy",
        general=True,
    )
