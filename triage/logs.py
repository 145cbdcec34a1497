"""Logs: one line of JSON per event, with secrets and home-folder names removed."""

import datetime
import json
import logging
from typing import Any

from triage.redaction import redact

_LOGGER = logging.getLogger("triage")
_LOGGER.addHandler(logging.NullHandler())


def event(name: str, level: int = logging.INFO, error: BaseException | None = None, **fields: Any) -> None:
    _LOGGER.log(level, name, exc_info=error, extra={"fields": fields})


def to_stderr(level: str, logger: logging.Logger = _LOGGER) -> None:
    """A server passes the root logger, so that its libraries' records are formatted and redacted too."""
    logger.setLevel(level.upper())
    if not any(isinstance(handler.formatter, _Json) for handler in (*logger.handlers, *logging.root.handlers)):
        handler = logging.StreamHandler()
        handler.setFormatter(_Json())
        logger.addHandler(handler)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.datetime.fromtimestamp(record.created, datetime.UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["error"] = self.formatException(record.exc_info)
        return json.dumps({name: _redacted(value) for name, value in line.items()})


def _redacted(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_redacted(item) for item in value]
    return value if value is None or isinstance(value, int | float) else redact(str(value))
