"""What Redis's errors mean: whether to try again, and what to tell the operator."""

import re
import time
from typing import NamedTuple

from redis import exceptions

REDIS_ERRORS = (exceptions.RedisError, exceptions.RedisClusterException, OSError)

SILENT = "Redis does not answer"
UNREACHABLE = "Redis refuses or drops connections"
REPLICA = "Redis is a replica, not a primary"
FORBIDDEN = "the Redis user lacks a right"
PASSWORD = "Redis refuses the user or the password"

# The first that fits an error's type and text. These are public, so they hold no address, path or key.
_CAUSES = {
    "No space left|quota exceeded|File too large|AOF write error|MISCONF": "Redis can't write to its disk",
    "^Exit": "the private Redis has exited, and is being started again",
    "^ReadOnly|^MasterDown|UNBLOCKED": REPLICA,
    "^NoPermission|ACL failure|user executing the script": FORBIDDEN,
    "^Authentication": PASSWORD,
    "^BusyLoading": "Redis is loading its data",
    ": BUSY": "Redis is busy with a script",
    "NOREPLICAS|replicas have the write": "a Redis primary has too few replicas",
    "^TryAgain|^Ask|^Moved|TTL exhausted": "the Redis cluster is moving a slot",
    "^ClusterDown|^SlotNotCovered": "the Redis cluster is down",
    "WRONGTYPE": "a key in Redis holds the wrong kind of value",
    "max number of clients": "Redis has all the clients that it takes",
    "^Timeout": SILENT,
    "^Connection|^OSError|^BrokenPipe|^RedisCluster": UNREACHABLE,
}
# Replies that say "not now" rather than "never".
_PASSING_TYPES = (
    exceptions.ClusterError,
    exceptions.TryAgainError,
    exceptions.ReadOnlyError,
    exceptions.AskError,
)
_PASSING_WORDS = ("BUSY", "MISCONF", "NOREPLICAS", "MASTERDOWN", "UNBLOCKED")


class Fault(NamedTuple):
    cause: str
    kind: str
    # In Redis's own words.
    detail: str
    at: float


def diagnose(error: BaseException, exit_reason: str = "") -> Fault:
    """A broken connection says nothing of why Redis exited, so that reason comes first if it is known."""
    kind, detail = type(error).__name__, str(error)[:300] or "no answer"
    if exit_reason and not isinstance(error, exceptions.ResponseError):
        kind, detail = "Exit", exit_reason
    fitting = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, f"{kind}: {detail}"))
    return Fault(next(fitting, "Redis refuses a command"), kind, detail, time.monotonic())


def will_pass(error: Exception) -> bool:
    if isinstance(error, exceptions.ResponseError):
        return isinstance(error, _PASSING_TYPES) or str(error).startswith(_PASSING_WORDS)
    return isinstance(error, REDIS_ERRORS)


def is_cross_slot(error: Exception) -> bool:
    return isinstance(error, exceptions.ClusterCrossSlotError) or "CROSSSLOT" in str(error)


def needs_new_connection(error: Exception) -> bool:
    """A demoted or cut-off primary keeps its clients, and has many ways to refuse them.

    Only a new connection finds where the address points now, so all but routine refusals get one.
    """
    return not isinstance(error, (exceptions.NoScriptError, exceptions.OutOfMemoryError, exceptions.AskError))
