"""The live feed: a sample of the rounds that have ended, on every worker of every server."""

import asyncio
from typing import TYPE_CHECKING

import msgspec

from sapper_engine.rules.contract import Fields
from sapper_engine.rules.round import Status
from sapper_engine.rules.rules import Rules
from sapper_server.peer import Event
from sapper_server.store.bus import Bus

if TYPE_CHECKING:
    from sapper_server.session import Session

BEAT_SECONDS = 0.5
_SAMPLE = 5


class Sample(msgspec.Struct):
    rounds: list[Fields]


class Feed:
    def __init__(self, bus: Bus) -> None:
        self.listeners: set[Session] = set()
        self._bus = bus
        self._ours: list[Fields] = []
        self._heard: list[Fields] = []
        bus.on(Sample, self._hear)

    def offer(self, name: str, rules: Rules, status: Status, payout: int) -> None:
        # The first of each beat, whatever they paid: a feed of picked wins would mislead.
        if len(self._ours) < _SAMPLE:
            self._ours.append(
                {
                    "name": name or None,
                    "game": rules.name,
                    "options": rules.options,
                    "stake": rules.stake,
                    "status": status.value,
                    "payout": payout,
                }
            )

    async def beat(self) -> None:
        if self._ours:
            self._bus.broadcast(Sample(self._ours))
            self._ours = []
        if self._heard:
            event, self._heard = Event("feed", rounds=self._heard), []
            await tell_all(list(self.listeners), event)

    def _hear(self, sample: Sample) -> None:
        self._heard = [*self._heard, *sample.rounds][: 2 * _SAMPLE]


async def tell_all(audience: "list[Session]", event: Event) -> None:
    """Tell a crowd without holding up play: a few at a time, and none that is behind with its reading."""
    for count, session in enumerate(audience, 1):
        if not session.peer.is_behind:
            session.tell(event)
        if count % 50 == 0:
            await asyncio.sleep(0)
