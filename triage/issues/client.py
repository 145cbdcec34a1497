"""Requests to GitHub's REST API through PyGithub, with retries that cannot repeat a write."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import requests
from github import Auth, Github, GithubException

from triage.errors import TriageError
from triage.issues.addresses import api_url
from triage.version import VERSION

ATTEMPTS = 4
TIMEOUT_SECONDS = 15
_PAGE = 100


class GitHubError(TriageError):
    """GitHub refused, or did not answer, in which case `status` is None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def transient(self) -> bool:
        """Worth another try, though a write may have been stored all the same."""
        return self.status is None or self.status >= 500


class RateLimited(GitHubError):
    def __init__(self, status: int, seconds: float, anonymous: bool, reserved: bool = False) -> None:
        advice = "; set GH_TOKEN for a higher limit" if anonymous else ""
        state = "is down to the part that is kept for answering issues" if reserved else "is reached"
        super().__init__(f"GitHub's rate limit {state}; try again in {seconds:.0f} s{advice}", status)
        self.seconds = seconds


@dataclass(frozen=True)
class _Request:
    verb: str
    path: str
    body: object = None
    query: dict[str, Any] | None = None
    repeatable: bool = True


class Client:
    """Threads may share one. `patience` is the longest that one request waits for rate limits, in seconds."""

    def __init__(
        self,
        server: str,
        token: str | None = None,
        patience: float = 90,
        sleep: Callable[[float], None] = time.sleep,
        timeout: int = TIMEOUT_SECONDS,
        attempts: int = ATTEMPTS,
    ) -> None:
        self.server = server
        self.token = token
        self.sleep = sleep
        self.reserve = 0.0
        """The share of each rate limit that this client leaves unused."""
        self._patience, self._attempts = patience, attempts
        self._limits: dict[str, tuple[int, ...]] = {}
        # PyGithub keeps the request under way on its one connection.
        self._lock = threading.Lock()
        self._requester = Github(
            base_url=api_url(server),
            auth=Auth.Token(token) if token else None,
            user_agent=f"triage/{VERSION}",
            timeout=timeout,
            # PyGithub's own retries repeat a POST, and sleep for as long as a header says.
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def request(
        self, verb: str, path: str, body: object = None, query: dict[str, Any] | None = None, repeatable: bool = False
    ) -> Any:
        """The reply's JSON. A POST that is not `repeatable` is resent only after a limit, which stores nothing."""
        return self._retried(_Request(verb, path, body, query, repeatable or verb != "POST"))[1]

    def pages(self, path: str, query: Mapping[str, Any] | None = None) -> Iterator[Any]:
        """Every item of a list. A page is fetched when it is reached."""
        headers, items = self._retried(_Request("GET", path, query={**(query or {}), "per_page": _PAGE}))
        while True:
            if not isinstance(items, list):
                raise GitHubError(f"{api_url(self.server)}{path} did not answer as GitHub does", 200)
            yield from items
            links = requests.utils.parse_header_links(headers.get("link", ""))
            following = next((link["url"] for link in links if link.get("rel") == "next"), None)
            if following is None:
                return
            headers, items = self._retried(_Request("GET", following.removeprefix(api_url(self.server))))

    def seconds_to_wait(self, resource: str) -> float:
        """Until a limit such as `core` or `search` is reset, if the last reply left no more than the reserve."""
        if resource not in self._limits:
            return 0
        limit, remaining, reset = self._limits[resource]
        return reset - time.time() + 1 if remaining <= limit * self.reserve and reset >= time.time() else 0

    def _retried(self, request: _Request) -> tuple[Any, Any]:
        waited = 0.0
        for attempt in range(self._attempts - 1):
            try:
                return self._send(request, attempt)
            except RateLimited as limit:
                waited += limit.seconds
                if waited > self._patience:
                    raise
                self.sleep(limit.seconds)
            except GitHubError as error:
                if not (request.repeatable and error.transient):
                    raise
                self.sleep(2**attempt / 2)
        return self._send(request, self._attempts - 1)

    def _send(self, request: _Request, attempt: int) -> tuple[Any, Any]:
        if not request.path.startswith("/"):
            raise GitHubError(f"GitHub pointed to {request.path}, which is not under {api_url(self.server)}", 200)
        if self.reserve and (seconds := self.seconds_to_wait("core")):
            self._limits.pop("core", None)
            raise RateLimited(403, seconds, anonymous=not self.token, reserved=True)
        try:
            with self._lock:
                headers, data = self._requester.requestJsonAndCheck(
                    request.verb, request.path, request.query, input=request.body
                )
        except GithubException as error:
            raise self._refusal(error, attempt) from None
        except (requests.RequestException, json.JSONDecodeError) as error:
            raise GitHubError(f"no answer from {api_url(self.server)} ({type(error).__name__})") from None
        except RuntimeError as error:  # PyGithub's word for a redirect to another host.
            raise GitHubError(str(error), 301) from None
        numbers = [str(headers.get(f"x-ratelimit-{name}", "")) for name in ("limit", "remaining", "reset")]
        if all(number.isdecimal() for number in numbers):
            self._limits[str(headers.get("x-ratelimit-resource", "core"))] = tuple(map(int, numbers))
        return headers, data

    def _refusal(self, error: GithubException, attempt: int) -> GitHubError:
        message = str(error.data.get("message", "")) if isinstance(error.data, dict) else ""
        headers = error.headers or {}
        exhausted = headers.get("x-ratelimit-remaining") == "0"
        limited = exhausted or "retry-after" in headers or "rate limit" in message.lower()
        if error.status == 429 or (error.status == 403 and limited):
            return RateLimited(error.status, _wait(headers, exhausted, attempt), anonymous=not self.token)
        return GitHubError(f"GitHub answered {error.status} {message[:200]}".strip(), error.status)


def connect(server: str, patience: float = 90, timeout: int = TIMEOUT_SECONDS, attempts: int = ATTEMPTS) -> Client:
    """A client with the token in `GH_TOKEN` or `GITHUB_TOKEN`. Public issues can be read without one."""
    token = (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise TriageError("the GitHub token holds characters that no token has")
    return Client(server, token or None, patience, timeout=timeout, attempts=attempts)


def _wait(headers: Mapping[str, str], exhausted: bool, attempt: int) -> float:
    """In the order that GitHub's documentation gives."""
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if exhausted and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(0, int(headers["x-ratelimit-reset"]) - time.time()) + 1
    return float(60 * 2**attempt)
