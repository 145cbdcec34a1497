"""The Hugging Face Hub refuses a request. Each status means something different."""

import re

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash
from triage.explainers.general.rules import Rules
from triage.explainers.general.services import all_messages, on_hub, status_of
from triage.quoting import quoted

rules = Rules("hub")
explain = rules.explain


_WHOAMI = "hf auth whoami"
_REPOSITORY = re.compile(
    r"huggingface\.co/(?!(?:docs|settings|blog|papers)/)(?:api/(?:models/)?)?(?:datasets/)?([\w.-]+/[\w.-]+)"
)


def _repository(crash: Crash) -> str:
    found = _REPOSITORY.search(all_messages(crash))
    return quoted(found[1].removesuffix("/resolve")) if found and found[1] != "repos/create" else "the repository"


@rules.on(
    "is not a local folder and is not a valid model identifier", "doesn't exist on the Hub", "Repository Not Found"
)
def no_repository(crash: Crash) -> Finding:
    named = re.search(r"^(\S+) is not a local folder|Dataset '([^']+)' doesn't", crash.message)
    name = quoted(named[1] or named[2]) if named else _repository(crash)
    if named and len(named[1] or named[2]) == 1:
        cause = "A string was indexed or looped over, where a list of names was expected."
        return crash.says(f"The name {name} is only one letter of a name", cause, "Pass the whole name, or a list")
    return crash.says(
        f"{name} is neither a folder here nor a repository that you can see",
        """The Hub answers a misspelt name and a private repository in the same way. A local path that does not exist
        from the working directory is looked up on the Hub too.""",
        "Check the spelling, as `owner/name`, or use the folder's absolute path",
        Fix("If it is private, log in with a token that can read it", steps="hf auth login"),
    )


@rules.on("Path {path} not found", types="ValueError FileNotFoundError")
def no_model_folder(crash: Crash, path: str) -> Finding | None:
    if not crash.site or crash.site.package != "sentence-transformers":
        return None
    return crash.says(
        f"The model's folder {quoted(path)} does not exist",
        """A name with more than one `/` can't be a Hub repository, so it is taken as a folder. A relative one
        starts from the working directory.""",
        "Train or download the model into that folder first, or pass its absolute path",
    )


@rules.on("Token is required", "Invalid user token", "Invalid token passed", anywhere=True)
def no_token(crash: Crash) -> Finding:
    return crash.says(
        "The Hugging Face token is missing or invalid",
        "It was never set on this machine, or has expired or been revoked. `HF_TOKEN` overrides a saved login.",
        Fix("Log in with a new token, and update or unset `HF_TOKEN`", steps="hf auth login"),
    )


@rules.on()
def refused(crash: Crash) -> Finding | None:
    status, text = status_of(crash), all_messages(crash)
    if not status or not on_hub(crash):
        return None
    repository = _repository(crash)
    if status == 401:
        return no_token(crash)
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
