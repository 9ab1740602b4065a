"""What the game allows: the best that an entry could do, and whether its moves matter."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from sapper.loading.rows import Row
from sapper_engine.errors import TooLarge
from sapper_engine.maths.bankroll.goal import best_chance_of_goal
from sapper_engine.maths.bankroll.terms import Staking
from sapper_engine.maths.policy import parse_policy
from sapper_engine.maths.strategy import Goal, Strategy
from sapper_engine.rules.contract import State
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget

# Policies whose mean profits lie within this share of the stake differ only by rounding.
_ROUNDING = Fraction(1, 10_000)


class BestPlay:
    """Amounts are micros, for one round at the base stake. They are None in a game too large to solve."""

    def __init__(self, rules: Rules, states: int) -> None:
        self.states = states
        self._rules = rules
        self._regrets: dict[tuple[State, int], dict[tuple[int, ...], float]] = {}
        self.strategy: Strategy | None = None
        self.profit: Fraction | None = None
        # Between the best policy and the worst, except banking before the first move.
        self._gap: Fraction | None = None
        if not rules.names:
            self._gap, exact = Fraction(0), Row(rules, parse_policy("end")).exact(Budget(states))
            self.profit = -exact.house_edge * rules.stake if exact else None
            return
        with suppress(TooLarge):
            self.strategy = Strategy(rules, Budget(states), refunds=True)
            self.profit = self.strategy.value - rules.stake
            # The worst policy's value comes with its sign turned.
            best, worst = (Strategy(rules, goal=Goal(sign), table=self.strategy.table) for sign in (1, -1))
            self._gap = best.value + worst.value

    @property
    def moves_matter(self) -> bool:
        return self._gap is None or self._gap > 1 + _ROUNDING * self._rules.stake

    @property
    def rounding(self) -> float:
        """Mean profits that lie this close are equal."""
        return 1 if self.moves_matter else max(1, float(self._gap or 0))

    def score(self, staking: Staking, *, any_stakes: bool) -> float | None:
        """The highest that an entry can have, where that is known."""
        if self.profit is None:
            return None
        if not staking.stop_win:
            least = staking.limits.min_stake if any_stakes else staking.stake
            is_known = not any_stakes or (self.profit <= 0 and not self._rules.reads_stake)
            return float(self.profit * least / staking.stake) if is_known else None
        with suppress(TooLarge):
            if self.strategy and not any_stakes:
                return best_chance_of_goal(replace(staking, reserve=1), self.strategy.table)
        return None

    def deserved(self, played: Round) -> float:
        """The best mean profit, less what each of the round's moves gave away. Its mean is the mean profit.

        The luck of the draws is not in it, so it tells policies apart in far fewer rounds.
        """
        assert self.strategy
        answers: list[tuple[int, ...]] = [(move,) for move in played.moves]
        answers += [()] * (played.status is Status.BANKED and bool(played.node.eligible))
        lost = sum(
            self._regrets_in(played.path[steps], steps)[answer] for steps, answer in enumerate(answers)
        )
        return (float(self.profit or 0) - lost) * played.rules.stake / self._rules.stake

    def _regrets_in(self, state: State, steps: int) -> dict[tuple[int, ...], float]:
        assert self.strategy
        if (state, steps) not in self._regrets:
            values = self.strategy.options(state, steps)
            self._regrets[state, steps] = {
                way: float(max(values.values()) - value) for way, value in values.items()
            }
        return self._regrets[state, steps]
