"""A model behind an OpenAI-compatible server."""

import contextlib
import itertools
import json
import os
import re
import time
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import requests

from triage.llm.backend import Deadline, Identity, Messages, ModelFailed, Schema, TooLong
from triage.llm.dialect import Dialect

KEY_VARIABLE = "TRIAGE_LLM_API_KEY"
_MOST_BYTES = 4 << 20
_PASSING = (408, 429, 500, 502, 503, 504, 529)
_RETRIES = 3
_FIRST_WAIT = 0.5
_OVERFLOW = re.compile(rb"context.{0,20}(length|size|window)|too (long|many tokens)", re.IGNORECASE)


class _Refused(ModelFailed):
    def __init__(self, status: int, body: bytes, retry_after: str) -> None:
        hint = f"; check {KEY_VARIABLE}" if status in (401, 403) else ""
        super().__init__(f"the server answered with status {status}{hint}")
        self.status, self.body = status, body
        self.retry_after = float(retry_after) if re.fullmatch(r"\d{1,6}(\.\d+)?", retry_after) else 0


class Server:
    def __init__(self, url: str, name: str | None) -> None:
        url = url.rstrip("/").removesuffix("/chat/completions")
        self.url = url if urlsplit(url).path else f"{url}/v1"
        self.name = name
        self._identity: Identity | None = None
        self._dialect = Dialect()

    def identify(self, deadline: Deadline) -> Identity:
        if self._identity is None:
            self._identity = self._look_up(deadline)
        return self._identity

    def complete(self, messages: Messages, most_tokens: int, deadline: Deadline, schema: Schema | None) -> str:
        """What a server refuses or needs is learnt from its replies, and remembered."""
        question = {"model": self.identify(deadline).name, "messages": messages}
        while True:
            dialect = self._dialect
            try:
                text, cut_short = _text(self._chat(question | dialect.options(most_tokens, schema), deadline))
            except _Refused as refusal:
                self._dialect = dialect.after(refusal.body) if refusal.status in (400, 422) else dialect
                if self._dialect == dialect:
                    raise
                continue
            if not cut_short or dialect.thinking:
                return text
            self._dialect = replace(dialect, thinking=True)

    def _chat(self, question: dict[str, Any], deadline: Deadline) -> Any:
        for attempt in itertools.count():
            try:
                return self._request("chat/completions", question, deadline)
            except _Refused as refusal:
                if refusal.status == 413 or (refusal.status in (400, 422, 500) and _OVERFLOW.search(refusal.body)):
                    raise TooLong from None
                wait = refusal.retry_after or _FIRST_WAIT * 2**attempt
                passing = refusal.status in _PASSING and b"insufficient_quota" not in refusal.body
                if not passing or attempt == _RETRIES or wait >= deadline.left():
                    raise
            time.sleep(wait)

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
        body = deadline.within(lambda: _exchange(f"{self.url}/{path}", payload, deadline))
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(body)
        raise ModelFailed("the server's reply is not JSON")


def _text(reply: object) -> tuple[str, bool]:
    """A completion's answer, and whether the model was still thinking when it reached the limit."""
    match reply:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            content = message.get("content")
            if isinstance(content, list):  # Some servers give thinking and text as parts.
                texts = (part.get("text") for part in content if isinstance(part, dict) and part.get("type") == "text")
                content = "".join(text for text in texts if isinstance(text, str))
            if choice.get("finish_reason") == "length":
                text = content if isinstance(content, str) else ""
                thought = message.get("reasoning_content") or message.get("reasoning") or _counts_thinking(reply)
                return text, bool(thought) or not text or "<think>" in text
            if isinstance(content, str):
                return content, False
    raise ModelFailed("the server's reply is not a chat completion")


def _counts_thinking(reply: object) -> bool:
    match reply:
        case {"usage": {"completion_tokens_details": {"reasoning_tokens": int(count)}}}:
            return count > 0
        case {"usage": {"total_tokens": int(total), "prompt_tokens": int(asked), "completion_tokens": int(said)}}:
            return total > asked + said
    return False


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
        raise _Refused(response.status_code, body, response.headers.get("retry-after", ""))
    return body


def _context(description: object) -> int | None:
    """As vLLM, routers and llama.cpp state it."""
    match description:
        case {"max_model_len": int(size)} | {"context_length": int(size)}:
            return size
        case {"meta": {"n_ctx": int(size)}} | {"meta": {"n_ctx_train": int(size)}}:
            return size
    return None
