"""A table of four whose reveals are timed, for Locust and for the benchmark."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from sapper.loading.rows import Row
from sapper_bots.client.chooser import for_one_player
from sapper_bots.client.seat import SeatedPlayer, share_board
from sapper_bots.client.tasks import together
from sapper_bots.errors import TimedOut
from sapper_bots.runner.bot_client import BotClient
from sapper_engine.rules.contract import Fields

SEATS = 4
# So that a user who waits for a reply can't outlast the run by more than this.
TIMEOUT_SECONDS = 10


class TimedClient(BotClient):
    """It notes when a reveal arrives, however long the event then lies unread."""

    _awaited: tuple[str, int, asyncio.Future[float]] | None = None

    def sees(self, commitment: str, number: int) -> asyncio.Future[float]:
        """When a board's `number`th reveal, which is yet to be made, arrives here."""
        self._awaited = commitment, number, asyncio.get_running_loop().create_future()
        return self._awaited[2]

    def _hear(self, request: Fields | None, message: Fields) -> None:
        super()._hear(request, message)
        if self._awaited and _shows_reveal(message.get("table"), *self._awaited[:2]):
            self._awaited[2].set_result(time.perf_counter())
            self._awaited = None


class TimedTable:
    """All its seats follow one policy, so that a board returns what a solo round of it would."""

    def __init__(self, row: Row, seats: Sequence[TimedClient], watchers: Sequence[TimedClient] = ()) -> None:
        self.players = [SeatedPlayer(client, TIMEOUT_SECONDS) for client in seats]
        self._rules, self._policies = row.rules, [for_one_player(row.policy) for _ in seats]
        self._everyone = [*seats, *watchers]

    async def sit(self, name: str) -> None:
        for player in self.players:
            await player.sit(name, self._rules)

    async def play_board(self, pause: Callable[[], Awaitable[float]]) -> list[list[float]]:
        """`pause` waits until a reveal is due, and says when that was.

        Gives, for each reveal, the seconds from then until each seat and each watcher had it.
        """
        latencies = []

        async def reveal(picker: SeatedPlayer, cell: int) -> None:
            due, referee = await pause(), picker.referee
            arrivals = [client.sees(referee.commitment, len(referee.moves) + 1) for client in self._everyone]
            await picker.pick(cell)
            if (await asyncio.wait(arrivals, timeout=TIMEOUT_SECONDS))[1]:
                raise TimedOut(f"a reveal had not reached the whole table after {TIMEOUT_SECONDS} s")
            latencies.append([arrival.result() - due for arrival in arrivals])

        for player in self.players:
            player.new_round(self._rules)
        share_board(self.players, self.players[-1].table)
        await together(
            each.play(policy, reveal) for each, policy in zip(self.players, self._policies, strict=True)
        )
        return latencies


def _shows_reveal(table: object, commitment: str, number: int) -> bool:
    """One that ends its board shows only in `last`."""
    match table:
        case {"commitment": shown, "revealed": [*revealed]} if shown == commitment:
            return len(revealed) >= number
        case {"last": {"proof": {"commitment": str(ended)}}}:
            return ended == commitment
    return False
