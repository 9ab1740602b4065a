"""The public clients: the protocol's operations, and whole rounds by a policy."""

import asyncio
import time
from functools import cached_property, lru_cache
from typing import Any

from msgspec.structs import replace

from sapper.loading.games import GameLike, find_served
from sapper.loading.options import check_micros, read_keywords
from sapper.loading.python.program import names_file
from sapper.loading.rows import PolicyLike, load_policy
from sapper.loading.server_games import find_offered, served_variant
from sapper_bots.client import asynchronous, blocking, solo
from sapper_bots.client.chooser import Chooser
from sapper_bots.errors import ConnectionLost
from sapper_bots.replies import typed
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.games.catalogue import Catalogue
from sapper_engine.protocol import MAX_CHAIN
from sapper_engine.protocol.shapes import Round
from sapper_engine.rules.money import COIN
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant

_REPEAT_ATTEMPTS = 3


class Client(asynchronous.Client):
    __doc__ = asynchronous.Client.__doc__

    # The game that was last played, and the connection whose server has it so.
    _served: tuple[object, GameLike, Variant] | None = None

    async def play(
        self, /, policy: PolicyLike, game: GameLike = "pattern", stake: int = COIN, **options: Any
    ) -> Round:
        """Play one round by a policy, and check it against its proof. A server that cheats raises `Foul`."""
        async with self._turn:
            with self.vouching():
                return await self._play_one(await self._chooser(policy, game, stake, options))

    async def repeat(
        self,
        /,
        policy: PolicyLike,
        game: GameLike = "pattern",
        stake: int = COIN,
        *,
        rounds: int,
        **options: Any,
    ) -> list[Round]:
        """Play so many rounds as `play` does, or as many as the balance pays for.

        Where the policy's moves are the same in every round, one request plays up to 1,024.
        """
        if isinstance(rounds, bool) or not isinstance(rounds, int) or rounds < 1:
            raise SapperError(f"rounds must be a whole number above 0, not {quoted(rounds)}")
        played: list[Round] = []
        async with self._turn:
            with self.vouching():
                chooser = await self._chooser(policy, game, stake, options, tabulated=True)
                while len(played) < rounds and (self.balance >= chooser.rules.stake or not played):
                    played += await self._play_some(chooser, rounds - len(played))
        return played

    @cached_property
    def _turn(self) -> asyncio.Lock:
        """A wallet plays one round at a time, and the referee would blame the server for an overlap."""
        return asyncio.Lock()

    async def _play_one(self, chooser: Chooser) -> Round:
        await self.clear_the_way()
        referee = solo.new_referee(self, chooser.rules)
        solo.insist_on(ruling := await solo.play_round(self, referee, chooser), referee)
        if ruling.played is None:
            raise ConnectionLost(
                "the connection was lost, the round never began, and the commitment has changed"
            )
        return _stamped(typed(referee.shown, Round))

    async def _play_some(self, chooser: Chooser, most: int) -> list[Round]:
        rounds = min(most, MAX_CHAIN, self.balance // solo.most_staked(chooser.rules))
        if rounds < 2 or (moves := chooser.fixed_moves) is None:
            return [await self._play_one(chooser)]
        await self.clear_the_way()
        for _ in range(_REPEAT_ATTEMPTS):
            await self.hold_links(rounds)
            repeated = await solo.repeat_rounds(self, solo.new_referee(self, chooser.rules), moves, rounds)
            if len(repeated.played) < rounds:
                self.notify("a lost connection has cut a `repeat` short, so the server gets fresh draws")
            if repeated.played:
                return [*map(_stamped, repeated.rounds())]
        raise ConnectionLost(f"the connection was lost at {_REPEAT_ATTEMPTS} `repeat` requests in a row")

    async def _chooser(
        self,
        policy: PolicyLike,
        game: GameLike,
        stake: int,
        options: dict[str, Any],
        *,
        tabulated: bool = False,
    ) -> Chooser:
        variant = await self._variant(game)
        rules = variant.rules(read_keywords(variant, options), check_micros(stake))
        if isinstance(policy, str) and not names_file(policy):
            chooser = _built_in(policy, rules)
        else:
            chooser = Chooser(rules, load_policy(policy, rules, tabulated=tabulated))
        await self.clear_the_way()
        if self.open_round or self._at_table:
            code, first = (
                ("round_open", "finish the open round") if self.open_round else ("at_table", "stand")
            )
            raise Refused(code, f"a policy plays solo rounds of its own: {first} first")
        return chooser

    async def _variant(self, game: GameLike) -> Variant:
        connection = await self._live_connection()
        if self._served is None or self._served[:2] != (connection, game):
            ours = find_served(game)
            file = None if isinstance(game, type) or not names_file(str(game)) else str(game)
            games = {each.name: each for each in await self.games()}
            offered = find_offered(games, ours.name, file, self._urls[-1])
            self._served = connection, game, served_variant(offered, Catalogue([ours]))
        return self._served[2]


class BlockingClient(blocking.BlockingClient):
    __doc__ = blocking.BlockingClient.__doc__

    _client_class = Client
    play = blocking.without_await(Client.play)
    repeat = blocking.without_await(Client.repeat)


def _stamped(ended: Round) -> Round:
    return replace(ended, ended_at=time.time_ns() // 1_000_000)


@lru_cache(maxsize=64)
def _built_in(policy: str, rules: Rules) -> Chooser:
    """`best` has to solve the game, which should happen once."""
    return Chooser(rules, load_policy(policy, rules))
