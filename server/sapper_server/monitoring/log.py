"""Structured logs: one JSON object a line, on stderr. No token, password or seed is ever passed in."""

import json
import logging
import time
from datetime import UTC, datetime

_logger = logging.getLogger("sapper")
_QUIET_SECONDS = 5
_quiet_until: dict[object, float] = {}


def info(event: str, **fields: object) -> None:
    _logger.info(event, extra={"fields": fields})


def warning(event: str, **fields: object) -> None:
    _logger.warning(event, extra={"fields": fields})


def seldom(event: str, **fields: object) -> None:
    """A warning that an outage or a stranger could set off without end. A new `cause` is told at once."""
    topic = (event, fields.get("cause"))
    if (now := time.monotonic()) >= _quiet_until.get(topic, now):
        _quiet_until[topic] = now + _QUIET_SECONDS
        warning(event, **fields)


def bug(event: str, error: BaseException) -> None:
    _logger.error(event, exc_info=error)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["error"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    _logger.setLevel(logging.INFO)
    # We log each outage once; the cluster client would add a traceback for every retry.
    logging.getLogger("redis").setLevel(logging.CRITICAL)
