"""What /healthz says."""

import time
from typing import Literal, NamedTuple

from sapper_server.store import Store
from sapper_server.store.peers.heartbeat import Heartbeat
from sapper_server.store.redis.faults import SILENT

# Redis may keep us waiting this long before it is called unavailable. An error counts for as long.
GRACE_SECONDS = 3


class Health(NamedTuple):
    status: Literal["ok", "degraded", "unavailable", "full", "stopping"]
    cause: str = ""

    @property
    def can_serve(self) -> bool:
        return self.status in ("ok", "degraded")

    def describe(self) -> dict[str, str]:
        return {"status": self.status, **({"cause": self.cause} if self.cause else {})}


def store_health(store: Store, heartbeat: Heartbeat, patience: float) -> Health:
    # How long the heartbeat, or the oldest write of money, has gone unanswered.
    waited = max(heartbeat.silence - heartbeat.interval, store.writer.longest_wait())
    fault = store.client.last_fault
    cause = fault.cause if fault and time.monotonic() - fault.at < max(waited, GRACE_SECONDS) else ""
    if waited > min(GRACE_SECONDS, patience / 2):
        return Health("unavailable", cause or SILENT)
    if store.client.full:
        return Health("full")
    # One damaged key must not take every server out of a load balancer.
    return Health("degraded", cause) if cause else Health("ok")
