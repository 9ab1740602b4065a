"""The live feed: a sample of the rounds that have ended, on every worker of every server."""

from typing import cast

import msgspec

from sapper_engine.protocol.encoding import encode_event
from sapper_engine.protocol.replies import FeedEvent
from sapper_engine.protocol.shapes import Ending, FeedRound
from sapper_engine.rules.rules import Rules
from sapper_server.play.peer import Peer, tell_all
from sapper_server.store.books.ledger import Outcome
from sapper_server.store.books.wallets import Wallet
from sapper_server.store.peers.bus import Bus

_SAMPLE = 5


class Sample(msgspec.Struct):
    rounds: list[FeedRound]


class Feed:
    def __init__(self, bus: Bus) -> None:
        self.listeners: set[Peer] = set()
        self._bus = bus
        self._ours: list[FeedRound] = []
        self._heard: list[FeedRound] = []
        bus.on(Sample, self._hear)

    def sample(self, wallet: Wallet, ended: list[tuple[Rules, Outcome]]) -> None:
        # The id tells like names apart. A guest's would only let others follow them.
        name, player = (wallet.name, wallet.id) if wallet.name else (None, None)
        # The first of each beat, whatever they paid: a feed of picked wins would mislead.
        for rules, outcome in ended[: _SAMPLE - len(self._ours)]:
            status, payout = cast(Ending, outcome.status), outcome.payout
            self._ours.append(FeedRound(name, rules.name, rules.options, rules.stake, status, payout, player))

    async def beat(self) -> None:
        if self._ours:
            self._bus.broadcast(Sample(self._ours))
            self._ours = []
        if self._heard:
            event, self._heard = FeedEvent(self._heard), []
            await tell_all(list(self.listeners), encode_event(event))

    def _hear(self, sample: Sample) -> None:
        self._heard = [*self._heard, *sample.rounds][: 2 * _SAMPLE]
