"""Names that have moved to `shapes` and `tables`."""

from sapper_engine.protocol.shapes import GameInfo as SentGameInfo
from sapper_engine.protocol.shapes import Odds as SentOdds
from sapper_engine.protocol.shapes import Outlook
from sapper_engine.protocol.shapes import Round as EndedRound
from sapper_engine.protocol.shapes import Round as OpenRound
from sapper_engine.protocol.shapes import Round as PastRound
from sapper_engine.protocol.tables import LastBoard, SentSeat, SentTable

__all__ = [
    "EndedRound",
    "LastBoard",
    "OpenRound",
    "Outlook",
    "PastRound",
    "SentGameInfo",
    "SentOdds",
    "SentSeat",
    "SentTable",
]
