"""Fair shares of long work: each party has one job under way at most, and the rest of its jobs wait."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from sapper_engine.errors import Refused

# Who asks: an address, or a connection that is exempt from the limits.
Party = Hashable


def busy() -> Refused:
    return Refused("busy", "the server could not work that out in time: ask again later", retry_after=1)


@dataclass
class _Line:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    jobs: int = 0


class Turns:
    def __init__(self, jobs_per_party: int = 200) -> None:
        self._jobs_per_party = jobs_per_party
        self._lines: dict[Party, _Line] = {}

    @asynccontextmanager
    async def take(self, party: Party) -> AsyncIterator[None]:
        line = self._lines.setdefault(party, _Line())
        if line.jobs >= self._jobs_per_party:
            raise busy()
        line.jobs += 1
        try:
            async with line.turn:
                yield
        finally:
            line.jobs -= 1
            if not line.jobs:
                del self._lines[party]
