"""A model behind an OpenAI-compatible server."""

import contextlib
import json
import os
import queue
import re
import threading
from typing import Any
from urllib.parse import urlsplit

import requests

from triage.llm.backend import Deadline, Identity, Messages, ModelFailed, TooLong

KEY_VARIABLE = "TRIAGE_LLM_API_KEY"
_MOST_BYTES = 4 << 20
_OVERFLOW = re.compile(rb"context.{0,20}(length|size|window)|too (long|many tokens)", re.IGNORECASE)


class _Refused(ModelFailed):
    def __init__(self, status: int, body: bytes) -> None:
        hint = f"; check {KEY_VARIABLE}" if status in (401, 403) else ""
        super().__init__(f"the server answered with status {status}{hint}")
        self.status, self.body = status, body


class Server:
    def __init__(self, url: str, name: str | None) -> None:
        url = url.rstrip("/").removesuffix("/chat/completions")
        self.url = url if urlsplit(url).path else f"{url}/v1"
        self.name = name
        self._identity: Identity | None = None

    def identify(self, deadline: Deadline) -> Identity:
        if self._identity is None:
            self._identity = self._look_up(deadline)
        return self._identity

    def complete(self, messages: Messages, most_tokens: int, deadline: Deadline) -> str:
        question = {"model": self.identify(deadline).name, "messages": messages}
        try:
            reply = self._chat({**question, "max_tokens": most_tokens, "temperature": 0}, deadline)
        except _Refused as refusal:
            if refusal.status != 400 or not re.search(rb"max_completion_tokens|temperature", refusal.body):
                raise
            # Hosted reasoning models take neither option, and count their thinking against the limit.
            reply = self._chat({**question, "max_completion_tokens": most_tokens + 4096}, deadline)
        match reply:
            case {"choices": [{"message": {"content": str(text)}}, *_]}:
                return text
        raise ModelFailed("the server's reply is not a chat completion")

    def _chat(self, question: dict[str, Any], deadline: Deadline) -> Any:
        try:
            return self._request("chat/completions", question, deadline)
        except _Refused as refusal:
            if refusal.status == 413 or _OVERFLOW.search(refusal.body):
                raise TooLong from None
            raise

    def _look_up(self, deadline: Deadline) -> Identity:
        served = self._served(deadline)
        if self.name:
            return Identity(self.name, _context(served.get(self.name)))
        if len(served) != 1:
            raise ModelFailed(f"the server lists {len(served)} models; name one with the `llm_model` setting")
        [(name, description)] = served.items()
        return Identity(name, _context(description))

    def _served(self, deadline: Deadline) -> dict[str, Any]:
        try:
            listing = self._request("models", None, deadline)
        except _Refused:
            if self.name:  # The list only tells the context's size, and some servers have none.
                return {}
            raise
        match listing:
            case {"data": list(models)}:
                return {str(model["id"]): model for model in models if isinstance(model, dict) and "id" in model}
        return {}

    def _request(self, path: str, payload: object, deadline: Deadline) -> Any:
        """In a thread, because a socket's time-out bounds neither name look-ups nor a reply that trickles."""
        outcome: queue.SimpleQueue[bytes | ModelFailed] = queue.SimpleQueue()

        def exchange() -> None:
            try:
                outcome.put(_exchange(f"{self.url}/{path}", payload, deadline))
            except ModelFailed as error:
                outcome.put(error)

        threading.Thread(target=exchange, daemon=True).start()
        try:
            body = outcome.get(timeout=deadline.left())
        except queue.Empty:
            raise deadline.missed() from None
        if isinstance(body, ModelFailed):
            raise body
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(body)
        raise ModelFailed("the server's reply is not JSON")


def _exchange(url: str, payload: object, deadline: Deadline) -> bytes:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    try:
        with requests.request(
            "GET" if payload is None else "POST",
            url,
            json=payload,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            auth=lambda request: request,  # Or requests would swap the key for a password out of ~/.netrc.
            timeout=deadline.left(),
            stream=True,
            allow_redirects=False,  # A report goes to the configured address and nowhere else.
        ) as response:
            body = b""
            for chunk in response.iter_content(1 << 16):
                body += chunk
                deadline.left()
                if len(body) > _MOST_BYTES:
                    raise ModelFailed(f"the server's reply is over {_MOST_BYTES >> 20} MB")
    except (OSError, ValueError) as error:
        deadline.left()
        raise ModelFailed(f"the server could not be reached ({type(error).__name__})") from None
    if response.status_code != 200:
        raise _Refused(response.status_code, body)
    return body


def _context(description: object) -> int | None:
    """As vLLM, routers and llama.cpp state it."""
    match description:
        case {"max_model_len": int(size)} | {"context_length": int(size)}:
            return size
        case {"meta": {"n_ctx": int(size)}} | {"meta": {"n_ctx_train": int(size)}}:
            return size
    return None
