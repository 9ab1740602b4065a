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
    from sapper_engine.protocol.shapes import GameInfo, Leader, Odds, Player, Proof, Round
    from sapper_engine.protocol.tables import Seat, Table, TableInfo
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
    "sapper.api.bankroll": ("bankroll",),
    "sapper.api.clients": ("BlockingClient", "Client"),
    "sapper.api.maths": ("Returns", "Simulated", "odds", "simulate", "verify"),
    "sapper.commands.bankroll.figures": ("Bankroll",),
    "sapper.loading.bank": ("BANK",),
    "sapper.loading.plan": ("Account",),
    "sapper_bots.errors": ("BadReply", "ConnectionLost", "Replaced", "TimedOut", "Unreachable"),
    "sapper_bots.referee.foul": ("Foul",),
    "sapper_bots.referee.saved.rounds": ("Verification",),
    "sapper_bots.replies": ("Event",),
    "sapper_engine.errors": ("Refused", "SapperError"),
    "sapper_engine.protocol.shapes": ("GameInfo", "Leader", "Odds", "Player", "Proof", "Round"),
    "sapper_engine.protocol.tables": ("Seat", "Table", "TableInfo"),
    "sapper_engine.rules.contract": ("Chance", "Choice", "Game", "Option", "Paid"),
    "sapper_engine.rules.money": ("COIN",),
    "sapper_engine.rules.scene": ("Cards", "Grid", "Text", "Tile"),
    "sapper_engine.rules.view": ("View",),
    "sapper_engine.slots.slot": ("Slot",),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = found = getattr(import_module(home), name)
            return found
    raise AttributeError(f"module 'sapper' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
