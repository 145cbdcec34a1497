"""Logs that a reporter uploaded to an issue."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote, urljoin

import requests

from triage.issues.addresses import serves_attachments
from triage.issues.client import TIMEOUT_SECONDS, Client, GitHubError
from triage.quoting import quoted
from triage.redaction import redact

MOST_FILES = 5
MOST_BYTES = 25 << 20
_MOST_SECONDS = 60
_MOST_REDIRECTS = 3
_NOT_LOGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".mp4", ".mov", ".pdf", ".docx", ".xlsx", ".pptx")


@dataclass(frozen=True)
class Attachment:
    name: str
    data: bytes


def fetch_attachments(
    client: Client, repository: str, urls: Sequence[str]
) -> tuple[tuple[Attachment, ...], tuple[str, ...]]:
    """The files that could be read, and a note for each that could not."""

    @cache
    def token() -> str | None:
        # In a public repository the token could fetch a private file, and the answer would quote it in public.
        return client.token if client.token and client.request("GET", f"/repos/{repository}")["private"] else None

    logs = [url for url in urls if not url.lower().endswith(_NOT_LOGS)]
    attachments = []
    notes = [f"Only the first {MOST_FILES} attachments were read."] if len(logs) > MOST_FILES else []
    for url in logs[:MOST_FILES]:
        name = unquote(url.rpartition("/")[2])
        try:
            attachments.append(Attachment(name, _fetch(url, client.server, token)))
        except GitHubError as error:
            notes.append(f"The attachment {quoted(redact(name), 80)} was not read: {error}.")
    return tuple(attachments), tuple(notes)


def _fetch(url: str, server: str, token: Callable[[], str | None]) -> bytes:
    try:
        return _download(url, server, None)
    except GitHubError as error:
        if error.status not in (401, 403, 404) or not token():
            raise
    return _download(url, server, token())


def _download(url: str, server: str, token: str | None) -> bytes:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        for _ in range(_MOST_REDIRECTS + 1):
            # Naming an `auth` keeps requests from adding a password out of ~/.netrc.
            with requests.get(
                url, headers=headers, auth=lambda r: r, stream=True, allow_redirects=False, timeout=TIMEOUT_SECONDS
            ) as response:
                if not response.is_redirect:
                    return _content(response)
                url, headers = urljoin(url, response.headers["location"]), {}
            if not serves_attachments(url, server):
                raise GitHubError("it redirects away from GitHub")
    except (requests.RequestException, ValueError) as error:
        raise GitHubError(f"the download failed ({type(error).__name__})") from None
    raise GitHubError("it redirects too often")


def _content(response: requests.Response) -> bytes:
    if response.status_code != 200:
        raise GitHubError(f"GitHub answered {response.status_code}", response.status_code)
    if "/login" in response.url and response.headers.get("content-type", "").startswith("text/html"):
        raise GitHubError("GitHub asks for a login", 401)
    deadline = time.monotonic() + _MOST_SECONDS
    data = bytearray()
    for chunk in response.iter_content(1 << 16):
        data += chunk
        if len(data) > MOST_BYTES:
            raise GitHubError(f"it is over {MOST_BYTES >> 20} MiB")
        if time.monotonic() > deadline:
            raise GitHubError(f"it took over {_MOST_SECONDS} s")
    return bytes(data)
