"""The parts that answer requests."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib.metadata import version

from sapper_engine.protocol.receipts import SigningKey
from sapper_engine.protocol.replies import GamesReply, Reply
from sapper_server.analysis.guides import Guides
from sapper_server.analysis.offer import Offer
from sapper_server.play.ownership import Ownership
from sapper_server.play.results import Results
from sapper_server.play.waiting import WaitingRounds
from sapper_server.sessions.rate import Allowances
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.tables.lobby import Tables

_VERSION = version("sapper")

# The work of a request that must wait. It is begun once Redis has what the requests before it changed.
Later = Callable[[], Awaitable[Reply]]


@dataclass
class Services:
    settings: Settings
    store: Store
    allowances: Allowances
    ownership: Ownership
    waiting: WaitingRounds
    offer: Offer
    guides: Guides
    tables: Tables
    results: Results
    key: SigningKey
    new_seed: Callable[[], str]

    def games(self) -> GamesReply:
        """A server that was given a game of the operator's own opens on that."""
        variants = self.offer.variants
        opens_on = next((name for name, game in variants.items() if game.source), next(iter(variants)))
        return GamesReply(self.offer.published, _VERSION, opens_on)
