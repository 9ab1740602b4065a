"""Sapper: a play-money game server that proves it pays what its maths says.

The names in `__all__` are the whole public Python API.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sapper.api.bankroll import bankroll
    from sapper.api.clients import BlockingClient, Client
    from sapper.api.maths import Returns, Simulated, odds, simulate, verify
    from sapper.commands.bankroll.figures import Bankroll
    from sapper.loading.bank import BANK
    from sapper.loading.plan import Account
    from sapper_bots.errors import BadReply, ConnectionLost, Replaced, TimedOut, Unreachable
    from sapper_bots.referee.foul import Foul
    from sapper_bots.referee.saved.rounds import Verification
    from sapper_bots.replies import Event
    from sapper_engine.errors import Refused, SapperError
    from sapper_engine.protocol.shapes import (
        GameInfo,
        Leader,
        Odds,
        Player,
        Proof,
        Round,
        Seat,
        Table,
        TableInfo,
    )
    from sapper_engine.rules.contract import Chance, Choice, Game, Option, Paid
    from sapper_engine.rules.money import COIN
    from sapper_engine.rules.scene import Cards, Grid, Text, Tile
    from sapper_engine.rules.view import View
    from sapper_engine.slots.slot import Slot

__all__ = [
    "BANK",
    "COIN",
    "Account",
    "BadReply",
    "Bankroll",
    "BlockingClient",
    "Cards",
    "Chance",
    "Choice",
    "Client",
    "ConnectionLost",
    "Event",
    "Foul",
    "Game",
    "GameInfo",
    "Grid",
    "Leader",
    "Odds",
    "Option",
    "Paid",
    "Player",
    "Proof",
    "Refused",
    "Replaced",
    "Returns",
    "Round",
    "SapperError",
    "Seat",
    "Simulated",
    "Slot",
    "Table",
    "TableInfo",
    "Text",
    "Tile",
    "TimedOut",
    "Unreachable",
    "Verification",
    "View",
    "bankroll",
    "odds",
    "simulate",
    "verify",
]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    **dict.fromkeys(("Bankroll", "bankroll"), "sapper.api.bankroll"),
    "BANK": "sapper.loading.bank",
    "Account": "sapper.loading.plan",
    **dict.fromkeys(
        ("Returns", "Simulated", "Verification", "odds", "simulate", "verify"),
        "sapper.api.maths",
    ),
    **dict.fromkeys(("BlockingClient", "Client"), "sapper.api.clients"),
    "Foul": "sapper_bots.referee.foul",
    "BadReply": "sapper_bots.errors",
    "ConnectionLost": "sapper_bots.errors",
    "Replaced": "sapper_bots.errors",
    "TimedOut": "sapper_bots.errors",
    "Unreachable": "sapper_bots.errors",
    "Event": "sapper_bots.replies",
    "GameInfo": "sapper_engine.protocol.shapes",
    "Leader": "sapper_engine.protocol.shapes",
    "Odds": "sapper_engine.protocol.shapes",
    "Player": "sapper_engine.protocol.shapes",
    "Proof": "sapper_engine.protocol.shapes",
    "Round": "sapper_engine.protocol.shapes",
    "Seat": "sapper_engine.protocol.shapes",
    "Table": "sapper_engine.protocol.shapes",
    "TableInfo": "sapper_engine.protocol.shapes",
    **dict.fromkeys(("Chance", "Choice", "Game", "Option", "Paid"), "sapper_engine.rules.contract"),
    **dict.fromkeys(("Cards", "Grid", "Text", "Tile"), "sapper_engine.rules.scene"),
    "COIN": "sapper_engine.rules.money",
    "Refused": "sapper_engine.errors",
    "SapperError": "sapper_engine.errors",
    "Slot": "sapper_engine.slots.slot",
    "View": "sapper_engine.rules.view",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sapper' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
