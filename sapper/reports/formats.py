"""Values as people read them."""

from datetime import UTC, datetime

from sapper_engine.formats import counted, plain, terms

__all__ = ["counted", "moment", "plain", "terms"]


def moment(unix_ms: int) -> str:
    return f"{datetime.fromtimestamp(unix_ms / 1000, UTC):%Y-%m-%d %H:%M}"
