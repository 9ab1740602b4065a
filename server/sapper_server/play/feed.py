"""The live feed: a sample of the rounds that have ended, on every worker of every server."""

from typing import cast

import msgspec

from sapper_engine.protocol.replies import FeedEvent
from sapper_engine.protocol.shapes import Ending, FeedRound
from sapper_server.play.peer import Outlet, tell_all
from sapper_server.store.books.ledger import Outcome, Series, Stake
from sapper_server.store.books.wallet import Wallet
from sapper_server.store.peers.bus import Bus

# The first so many of each beat, whatever they paid: a feed of picked wins would mislead.
SAMPLE = 5


class Sample(msgspec.Struct):
    rounds: list[FeedRound]


class Feed:
    def __init__(self, bus: Bus) -> None:
        self.listeners: set[Outlet] = set()
        self.has_room = True
        self._bus = bus
        self._ours: list[FeedRound] = []
        self._heard: list[FeedRound] = []
        bus.on(Sample, self._hear)

    def sample(self, wallet: Wallet, terms: Stake | Series, outcome: Outcome) -> None:
        if wallet.hidden:
            return
        # The id tells like names apart. A guest's would only let others follow them.
        name, player = (wallet.name, wallet.id) if wallet.name else (None, None)
        game, options, stake = terms.game, terms.options, terms.amount
        status, staked = cast(Ending, outcome.status), stake + outcome.further if outcome.further else None
        self._ours.append(FeedRound(name, game, options, stake, status, outcome.payout, player, staked))
        self.has_room = len(self._ours) < SAMPLE

    async def beat(self) -> None:
        if self._ours:
            self._bus.broadcast(Sample(self._ours))
            self._ours, self.has_room = [], True
        if self._heard:
            event, self._heard = FeedEvent(self._heard), []
            await tell_all(list(self.listeners), event)

    def _hear(self, sample: Sample) -> None:
        self._heard = [*self._heard, *sample.rounds][: 2 * SAMPLE]
