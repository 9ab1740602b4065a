"""Where the rounds of simulated runs come from.

A round's luck follows from the seed, the run and its place in the run. So all plans meet the same.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from sapper_engine.maths.bankroll import exact
from sapper_engine.maths.bankroll.exact import Outcomes, RoundAt
from sapper_engine.maths.policy import Policy, play_out
from sapper_engine.maths.staking import Integers
from sapper_engine.rules.draw import words
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules, Terms

_SLOTS, _BUCKETS = 1 << 20, 1 << 9


class Rounds(Protocol):
    def play(self, runs: Integers, stakes: Integers, number: int) -> tuple[Integers, Integers]:
        """What the round of this number takes and pays in each of these runs, which are ascending."""


class PlayedRounds:
    """Move by move, each run with a policy of its own, which may remember."""

    def __init__(self, rules: Rules, policy_of: Callable[[int], Policy], seed: str) -> None:
        self._rules = rules
        self._policy_of = policy_of
        self._seed = seed
        self._policies: dict[int, Policy] = {}
        # It is shown each ended round, with the number of its run.
        self.watch: Callable[[int, Round], None] = lambda *_: None

    def play(self, runs: Integers, stakes: Integers, number: int) -> tuple[Integers, Integers]:
        variant, options, ended = self._rules.variant, self._rules.options, []
        for run, stake in zip(runs.tolist(), stakes.tolist(), strict=True):
            if run not in self._policies:
                self._policies[run] = self._policy_of(run)
            played = Round(variant.rules(options, stake), words(self._seed, f"{run}", number))
            play_out(played, self._policies[run], words(self._seed, f"picks {run}", number))
            self.watch(run, played)
            ended.append((played.staked, played.payout))
        staked, payouts = np.array(ended).T
        return staked, payouts


class DrawnRounds:
    """Whole rounds, from their chances.

    The first `MAX_STAKES` stakes to come up are solved. Any other takes the multipliers of the largest stake,
    which differ from its own by rounding.
    """

    def __init__(self, round_at: RoundAt, limits: Terms, seed: str) -> None:
        self._round_at = round_at
        self._seed = list(seed.encode(errors="replace"))
        self._step = limits.stake_step
        # Table 0 is the largest stake's. Look-ups take the place of binary searches, which are slower.
        self._stakes = np.zeros(exact.MAX_STAKES, np.int64)
        self._places = np.zeros(_SLOTS, np.uint8)
        self._tables: list[Sequence[np.ndarray]] = []
        self._add([limits.max_stake])

    def play(self, runs: Integers, stakes: Integers, number: int) -> tuple[Integers, Integers]:
        luck = np.random.default_rng([number, *self._seed]).random(runs[-1] + 1)
        # Table n has the part of the line from n to n + 1, in buckets. Most lie within one outcome.
        points = self._tables_of(stakes) + (luck if len(luck) == len(runs) else luck.take(runs))
        outcomes = self._by_bucket.take((points * _BUCKETS).astype(np.intp), mode="clip")
        mixed = np.flatnonzero(outcomes < 0)
        outcomes[mixed] = self._outcomes_at(points[mixed])
        paid = np.rint(self._pays.take(outcomes) * stakes).astype(np.int64)
        return np.rint(self._takes.take(outcomes) * stakes).astype(
            np.int64
        ) if self._has_costs else stakes, paid

    def _tables_of(self, stakes: Integers) -> Integers:
        places = self._places.take(stakes // self._step & _SLOTS - 1).astype(np.int64)
        known = self._stakes.take(places) == stakes
        if (room := exact.MAX_STAKES - len(self._tables)) and not known.all():
            self._add(np.unique(stakes[~known])[:room].tolist())
            return self._tables_of(stakes)
        found: Integers = places * known
        return found

    def _outcomes_at(self, points: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._bounds[:-1], points, side="right")

    def _add(self, stakes: list[int]) -> None:
        for stake in stakes:
            (payouts, staked, chances), place = Outcomes.of(self._round_at(stake)), len(self._tables)
            self._stakes[place], self._places[stake // self._step & _SLOTS - 1] = stake, place
            sums = chances.cumsum()
            self._tables.append((payouts / stake, staked / stake, place + sums / sums[-1]))
        self._pays, self._takes, self._bounds = map(np.concatenate, zip(*self._tables, strict=True))
        self._has_costs = bool((self._takes != 1).any())
        self._by_bucket = self._outcomes_at(np.arange(len(self._tables) * _BUCKETS) / _BUCKETS)
        self._by_bucket[(self._bounds * _BUCKETS).astype(int).clip(max=len(self._by_bucket) - 1)] = -1
