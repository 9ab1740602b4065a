"""Reading what the server says into the protocol's types."""

from typing import TypeVar

import msgspec
from msgspec import Struct

from sapper_bots.errors import BadReply, ConnectionLost, excerpt
from sapper_engine.errors import Refused
from sapper_engine.protocol.errors import Error
from sapper_engine.protocol.shapes import Player, Round
from sapper_engine.protocol.tables import Table
from sapper_engine.rules.contract import Fields

_Shape = TypeVar("_Shape")


class Event(Struct, frozen=True, repr_omit_defaults=True):
    """`event` names the kind. `fields` is the whole message, for what has no attribute here."""

    event: str
    fields: Fields
    table: Table | None = None
    round: Round | None = None
    balance: int | None = None


class Welcome(Struct, frozen=True):
    """What a client keeps of the reply to `hello`."""

    player: Player
    token: str
    balance: int
    commitment: str
    connection: str
    key: str = ""


class _Error(Error):
    message: str = ""


def typed(value: object, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        raise BadReply(f"the server's reply breaks the protocol: {excerpt(error)}") from None


def as_sent(shown: Round) -> Fields:
    """Without the fields that it doesn't have."""
    return msgspec.json.decode(msgspec.json.encode(shown), type=Fields)


def accepted(reply: Fields) -> Fields:
    """The reply, unless it is an error, which is raised."""
    if reply.get("ok") is True:
        return reply
    error = typed(reply.get("error"), _Error)
    if error.code == "unavailable":
        # Not a refusal: the request may have changed something.
        raise ConnectionLost(excerpt(error.message))
    raise Refused(error.code, excerpt(error.message), error.retry_after)
