"""Holding back HTTP requests that write: a webhook, a bucket, a model registry. Each gets an empty success."""

from __future__ import annotations

import io
import os
from http.client import HTTPMessage
from typing import Any
from urllib.parse import urlsplit
from urllib.response import addinfourl

from . import session
from .patching import Call, wrap

_READS = ("GET", "HEAD", "OPTIONS")


def _is_held(method: str, host: str | None) -> bool:
    """The Hub answers some questions by POST, and the calls that write to it are off already."""
    hub = urlsplit(os.environ.get("HF_ENDPOINT") or "https://huggingface.co").hostname
    if method.upper() in _READS or host == hub or (host or "").endswith(f".{hub}"):
        return False
    session.once("switched-off", what="HTTP requests that write")
    session.record("held-request", method=method.upper(), host=host)
    return True


def in_urllib3(module: Any) -> None:
    """requests, boto3 and the other cloud clients send through it."""

    def hook(call: Call) -> None:
        method, pool = call.get(1, "method"), call.args[0]
        if _is_held(method, urlsplit(call.get(2, "url")).hostname or pool.host):
            call.answer(module.HTTPResponse(io.BytesIO(), status=200, preload_content=False, request_method=method))

    wrap(module.HTTPConnectionPool, "urlopen", hook)


def in_urllib(module: Any) -> None:
    def hook(call: Call) -> None:
        request = call.get(2, "req")
        if _is_held(request.get_method(), urlsplit(request.full_url).hostname):
            response: Any = addinfourl(io.BytesIO(), HTTPMessage(), request.full_url, 200)
            response.msg = response.reason = "OK"
            call.answer(response)

    wrap(module.AbstractHTTPHandler, "do_open", hook)


def in_httpx(module: Any) -> None:
    def hook(call: Call) -> None:
        request = call.get(1, "request")
        if _is_held(request.method, request.url.host):
            call.answer(module.Response(200, request=request))

    wrap(module.HTTPTransport, "handle_request", hook)
