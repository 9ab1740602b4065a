"""The public clients: the protocol's operations, and whole rounds by a policy."""

import asyncio
import time
from functools import cached_property, lru_cache, partial
from typing import Any

from sapper.loading.games import GameLike, find_served
from sapper.loading.modules import names_file
from sapper.loading.options import check_micros, read_keywords
from sapper.loading.rows import PolicyLike, load_policy
from sapper.loading.server_games import served_variant
from sapper_bots.client import asynchronous, blocking
from sapper_bots.client.planner import Planner
from sapper_bots.client.solo import play_solo
from sapper_bots.referee.referee import Referee
from sapper_bots.replies import typed
from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import Catalogue, find
from sapper_engine.protocol.shapes import Round
from sapper_engine.rules.money import COIN
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant


class Client(asynchronous.Client):
    __doc__ = asynchronous.Client.__doc__

    # The game that was last played, and the connection whose server has it so.
    _served: tuple[object, GameLike, Variant] | None = None

    async def play(
        self, /, policy: PolicyLike, game: GameLike = "pattern", stake: int = COIN, **options: Any
    ) -> Round:
        """Play one round by a policy, and check it against its proof. A server that cheats raises `Foul`."""
        async with self._turn:
            variant = await self._variant(game)
            if self._in_round or self._at_table:
                code, first = (
                    ("round_open", "finish the open round") if self._in_round else ("at_table", "stand")
                )
                raise Refused(code, f"play() begins a solo round of its own: {first} first")
            rules = variant.rules(read_keywords(variant, options), check_micros(stake))
            if isinstance(policy, str) and not names_file(policy):
                planner = _built_in(policy, rules)
            else:
                planner = Planner(rules, load_policy(policy, rules, tabulated=False))
            referee = Referee(rules, self.commitment, self.balance)
            await self._patiently(partial(play_solo, self.batch, referee, planner))
            return typed(referee.shown | {"ended_at": time.time_ns() // 1_000_000}, Round)

    @cached_property
    def _turn(self) -> asyncio.Lock:
        """A wallet plays one round at a time, and the referee would blame the server for an overlap."""
        return asyncio.Lock()

    async def _variant(self, game: GameLike) -> Variant:
        connection = await self._live_connection()
        if self._served is None or self._served[:2] != (connection, game):
            ours = find_served(game)
            offered = find({each.name: each for each in await self.games()}, ours.name)
            self._served = connection, game, served_variant(offered, Catalogue([ours]))
        return self._served[2]


class BlockingClient(blocking.BlockingClient):
    __doc__ = blocking.BlockingClient.__doc__

    _client_class = Client
    play = blocking.without_await(Client.play)


@lru_cache(maxsize=64)
def _built_in(policy: str, rules: Rules) -> Planner:
    """`best` has to solve the game, which should happen once."""
    return Planner(rules, load_policy(policy, rules))
