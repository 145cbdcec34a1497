"""Calls to Slack. Messages and the bot's token go to the configured Slack and nowhere else."""

import time
from http.client import HTTPException
from urllib.parse import urlsplit

import requests
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

from triage.errors import TriageError
from triage.render.slack import Json

MOST_BYTES = 25 << 20
_TIMEOUT_SECONDS = 10
_DOWNLOAD_SECONDS = 60
_NO_ACCESS = "I can't open it; invite me to the channel, or upload it with /triage"


class SlackError(TriageError):
    """Slack refused, or did not answer, in which case `status` is None."""

    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class Slack:
    def __init__(self, server: str, token: str) -> None:
        self._server = server
        self.web = WebClient(token, base_url=f"{server}/api/", timeout=_TIMEOUT_SECONDS)
        self.web.retry_handlers.append(RateLimitErrorRetryHandler())

    def call(self, method: str, **arguments: object) -> Json:
        """`method` is the SDK's name for it, such as `views_open`."""
        try:
            return dict(getattr(self.web, method)(**arguments).data)
        except SlackApiError as error:
            raise SlackError(f"Slack answered {error.response.get('error')}", error.response.status_code) from None
        except (SlackClientError, OSError, HTTPException) as error:
            raise SlackError(f"no answer from {self._server} ({type(error).__name__})") from None

    def respond(self, response_url: str, message: Json) -> None:
        if not self._owns(response_url):
            raise SlackError(f"the response URL is not on {self._server}", 400)
        try:
            response = requests.post(response_url, json=message, timeout=_TIMEOUT_SECONDS, allow_redirects=False)
        except requests.RequestException as error:
            raise SlackError(f"no answer from {self._server} ({type(error).__name__})") from None
        if response.status_code != 200:
            wait = response.headers.get("retry-after", "")
            reason = f"Slack answered {response.status_code} {response.text[:80]}"
            raise SlackError(reason, response.status_code, int(wait) if wait.isdecimal() else 0)

    def download(self, file: str) -> bytes:
        try:
            described = self.call("files_info", file=file)["file"]
        except SlackError as error:
            raise SlackError(f"{_NO_ACCESS} ({error})") if error.status == 200 else error from None
        # For some kinds of file, `url_private` is a page that shows it.
        url = described.get("url_private_download") or described.get("url_private", "")
        # A file that was added from another service has that service's address.
        if not self._owns(url):
            raise SlackError("it is not stored in Slack")
        headers = {"Authorization": f"Bearer {self.web.token}"}
        try:
            # Naming an `auth` keeps requests from replacing the token with a password out of ~/.netrc.
            with requests.get(
                url, headers=headers, auth=lambda r: r, stream=True, allow_redirects=False, timeout=_TIMEOUT_SECONDS
            ) as response:
                return _content(response)
        except requests.RequestException as error:
            raise SlackError(f"the download failed ({type(error).__name__})") from None

    def _owns(self, url: str) -> bool:
        target, home = urlsplit(url), urlsplit(self._server)
        plain = "@" not in target.netloc and "\\" not in target.netloc
        return plain and target.scheme == home.scheme and f".{target.netloc}".endswith(f".{home.netloc}")


def _content(response: requests.Response) -> bytes:
    if response.status_code != 200:
        # Slack redirects to its login page when the token may not read the file.
        raise SlackError(_NO_ACCESS if response.is_redirect else f"Slack answered {response.status_code}")
    deadline = time.monotonic() + _DOWNLOAD_SECONDS
    data = bytearray()
    for chunk in response.iter_content(1 << 16):
        data += chunk
        if len(data) > MOST_BYTES or time.monotonic() > deadline:
            raise SlackError(f"it is over {MOST_BYTES >> 20} MiB, or took over {_DOWNLOAD_SECONDS} s")
    return bytes(data)
