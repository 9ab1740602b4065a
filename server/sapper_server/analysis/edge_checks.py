"""Whether players can beat a game at given options and a given stake: worked out once, and remembered."""

import asyncio
from collections.abc import Iterator

from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.maths.edge_check import Edge, EdgeCheck, check_edge
from sapper_engine.rules.contract import Options
from sapper_engine.rules.money import COIN, format_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant
from sapper_server.analysis.pool import Games, Pool
from sapper_server.analysis.turns import Party, Turns
from sapper_server.monitoring import log
from sapper_server.store import Store
from sapper_server.store.books.games import GameRecords, version_of

# A check outlasts the player who waits for it, so that asking again finds it done.
_PROCESSES, _SECONDS = 3, 600
_REMEMBERED = 100_000

# A game's name, and the values of its options.
_Options = tuple[str, tuple[int, ...]]


def needs_checks(variant: Variant) -> bool:
    """A shipped game with its usual settings is solved in the tests."""
    is_as_shipped = (
        SHIPPED.get(variant.name) is variant.game and variant.settings == Variant(variant.game).settings
    )
    return not (is_as_shipped or variant.allow_player_edge)


def likeliest_first(variant: Variant) -> Iterator[Rules]:
    """Each set of options at three stakes, beginning with what a newcomer plays."""
    low, high = variant.min_stake, variant.max_stake
    usual = min(max(low, COIN - COIN % variant.stake_step), high)
    stakes = dict.fromkeys((usual, high, low))
    yield from (variant.rules({}, stake) for stake in stakes)
    for stake in stakes:
        yield from variant.each_rules({}, stake, list(variant.options))


def finding(rules: Rules, check: EdgeCheck) -> str:
    """For the operator."""
    stake = [] if check.every_stake else [f"at a stake of {format_coins(rules.stake)}"]
    return " ".join([rules.name, *_words_of(rules), *stake, check.reason])


def run_check(games: Games, name: str, options: Options, stake: int, states: int) -> EdgeCheck:
    return check_edge(games[name].rules(options, stake), states)


class EdgeChecks:
    def __init__(self, store: Store, pool: Pool, states: int) -> None:
        self._tasks = store.tasks
        self._records = GameRecords(store.client)
        self._pool = pool.beside(_PROCESSES, _SECONDS)
        self._states = states
        self._turns = Turns()
        # Under a stake, or under None for every stake.
        self._known: dict[tuple[_Options, int | None], Edge] = {}
        self._running: dict[_Options, asyncio.Task[Exception | None]] = {}

    def known(self, rules: Rules) -> Edge | None:
        options = _options_of(rules)
        return self._known.get((options, None)) or self._known.get((options, rules.stake))

    async def learn(self, party: Party, rules: Rules) -> None:
        """Returns once they are `known`. A mistake in the game raises `GameError`."""
        options = _options_of(rules)
        async with self._turns.take(party):
            # A check at another stake may turn out to hold for this one too.
            while not self.known(rules):
                if options not in self._running:
                    self._running[options] = self._tasks.spawn(self._run(party, rules))
                if failure := await asyncio.shield(self._running[options]):
                    raise failure

    async def _run(self, party: Party, rules: Rules) -> Exception | None:
        options = _options_of(rules)
        try:
            check = await self._find_or_make(party, rules)
        except Exception as error:
            if isinstance(error, Refused):
                mend = "lower `states`, make the game quicker, or set allow_player_edge"
                log.seldom(
                    "an edge check did not finish, so its rounds can't start", game=rules.name, mend=mend
                )
            return error
        finally:
            del self._running[options]
        if len(self._known) >= _REMEMBERED:
            self._known.clear()
        self._known[options, None if check.every_stake else rules.stake] = check.verdict
        return None

    async def _find_or_make(self, party: Party, rules: Rules) -> EdgeCheck:
        version = version_of(self._pool.games[rules.name])
        # A larger budget may solve what a smaller one could only sample.
        any_stake = " ".join([*_words_of(rules), f"{self._states}"])
        this_stake = f"{any_stake} {rules.stake}"
        if check := await self._records.find_check(version, [any_stake, this_stake]):
            return check
        check = await self._pool.run(party, run_check, rules.name, rules.options, rules.stake, self._states)
        found = finding(rules, check)
        await self._records.note_check(version, any_stake if check.every_stake else this_stake, check, found)
        if check.verdict is Edge.FOUND:
            log.warning("refusing rounds in which players have an edge", game=rules.name, detail=found)
        elif check.verdict is Edge.UNKNOWN:
            log.info("an edge check could not tell, so the monitor decides", game=rules.name, detail=found)
        return check


def _options_of(rules: Rules) -> _Options:
    return rules.name, tuple(rules.options.values())


def _words_of(rules: Rules) -> list[str]:
    return [f"{name}={value}" for name, value in rules.options.items()]
