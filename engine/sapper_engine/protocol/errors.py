"""Why a request is refused, and why a connection is closed."""

from enum import IntEnum
from typing import Annotated

from msgspec import Struct

from sapper_engine import protocol
from sapper_engine.protocol.shapes import about

ERROR_CODES = {
    "bad_frame": "the frame can't be decoded, nests too deeply, or is neither a request nor a batch",
    "bad_request": "a field is missing, unknown or of the wrong type; or a second `hello`",
    "unknown_op": "there is no such op",
    "unknown_game": "there is no such game, or it can't be played at a table",
    "unknown_token": "no wallet has this token",
    "in_use": "the wallet has a live connection, which `replace` does not allow to be pushed out",
    "blocked": "the operator has blocked this wallet",
    "hello_first": "no `hello` yet",
    "bad_stake": "the game doesn't take this stake",
    "bad_option": "the game doesn't take these options, or a player would have an edge with them",
    "insufficient_funds": "the balance is less than the stake, or than the cost of the move",
    "busy": "the server is still working this out: try again in `retry_after` seconds",
    "short_chain": "the chain has fewer links left than the rounds asked for",
    "round_open": "a round is open",
    "no_round": "no round is open",
    "bad_cell": "that move is not on offer",
    "cannot_bank": "the rules don't allow banking now",
    "cannot_refill": "a refill needs a balance under 10 coins, and no open round",
    "stale_commitment": "the server has moved on from the commitment named",
    "at_table": "you are at a table",
    "no_table": "you have no place at a table, or the one to watch is not open",
    "not_your_turn": "the table is in another phase, or waits for someone else",
    "table_full": "no seat, no place to watch, or no room for another table",
    "game_error": "the game's own code has a mistake",
    "too_large": "the batch's replies have filled their frame: send the rest again",
    "rate_limited": "wait `retry_after` seconds. The rest of the frame is refused too",
    "store_full": "no room for a new round or wallet. Open rounds still end as usual",
    "unavailable": "the store is away, and the outcome is unknown: reconnect, resume, and read `history`",
}
CLOSE_CODES = {
    1000: "the client leaves on purpose, which forfeits an open solo round. So does a close with no code",
    1001: "the server is shutting down",
    1008: "no `hello` in time, idle for too long, a round open for too long, or a flood of requests",
    1009: "the frame is too long",
    1011: "a fault in the server",
    1013: "the store is away, or the operator has changed the wallet",
    protocol.REPLACED: "a newer connection has taken the wallet",
}


class Error(Struct, omit_defaults=True):
    """Why a request was refused."""

    code: Annotated[str, about("The cause, for a program to act on.")]
    message: Annotated[str, about("The cause, for a person to read.")]
    retry_after: Annotated[float | None, about("The seconds to wait before trying again.")] = None


class CloseCode(IntEnum):
    """Why a session ends. The WebSocket layer has further codes of its own."""

    BY_CLIENT = 1000
    SHUTDOWN = 1001
    LIMIT = 1008
    BUG = 1011
    STORE_AWAY = 1013
    REPLACED = protocol.REPLACED

    @property
    def is_servers_fault(self) -> bool:
        """If so, an open round waits whatever `on_drop` says, and is voided rather than forfeited."""
        return self in (CloseCode.SHUTDOWN, CloseCode.BUG, CloseCode.STORE_AWAY)
