"""From a row and a plan to runs: their terms, and where their rounds come from."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property

from sapper.loading.plan import policies_for_runs
from sapper.loading.policy import CustomPolicy
from sapper.loading.rows import Row
from sapper_engine.maths.bankroll.rounds import DrawnRounds, PlayedRounds, Rounds
from sapper_engine.maths.bankroll.terms import Staking
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.staking import StakingPlan
from sapper_engine.rules.table import MAX_STATES, Budget


class Runs:
    """A policy under a plan."""

    def __init__(
        self,
        row: Row,
        plan: StakingPlan,
        bankroll: int,
        rounds: int,
        stop_win: int | None,
        stop_loss: int | None,
        states: int = MAX_STATES,
    ) -> None:
        self.row = row
        self._states = states
        rules, policy = row
        # Each run's own policy, where that may have a memory.
        self.policy_of = policies_for_runs(policy, plan)
        # One round at the base stake, if its chances are known.
        self.exact = None if self.policy_of else row.exact(Budget(states))
        self._solved = {rules.stake: self.exact} if self.exact else {}
        self.ignores_stake = not (
            (isinstance(policy, CustomPolicy) and policy.reads_amounts) or rules.reads_stake
        )
        reserve = rules.max_staked
        if self.exact and self.ignores_stake:
            reserve = Fraction(max(staked for _, staked in self.exact.outcomes), rules.stake)
        self.staking = Staking(
            plan, rules.variant, rules.stake, bankroll, rounds, stop_win, stop_loss, reserve
        )

    def round_at(self, stake: int) -> Distribution:
        """Where `exact` is known."""
        least = self.row.rules.variant.min_stake
        if stake not in self._solved and self._is_proportional and not stake % least:
            self._solved[stake] = scaled(self._solve(least).outcomes, least, stake)
        return self._solve(stake)

    def rounds(self, seed: str) -> Rounds:
        rules, policy = self.row
        if self.exact:
            return DrawnRounds(self.round_at, rules.variant, seed)
        return PlayedRounds(rules, self.policy_of or (lambda _: policy), seed)

    @cached_property
    def _is_proportional(self) -> bool:
        """If nothing is rounded even at the least stake, no other stake needs to be solved."""
        least, most = self.row.rules.variant.min_stake, self.row.rules.variant.max_stake
        if not self.ignores_stake or most < 1000 * least:
            return False
        return scaled(self._solve(least).outcomes, least, most).outcomes == self._solve(most).outcomes

    def _solve(self, stake: int) -> Distribution:
        if stake not in self._solved:
            rules = self.row.rules.variant.rules(self.row.rules.options, stake)
            is_same = self.ignores_stake and isinstance(self.row.policy, CustomPolicy)
            policy = self.row.policy if is_same else self.row.policy_under(rules, self._states)
            self._solved[stake] = distribution(rules, policy, Budget(self._states))
        return self._solved[stake]


def scaled(weights: Mapping[tuple[int, int], int | Fraction], was: int, stake: int) -> Distribution:
    """The same multipliers at another stake. `weights` is of each payout with all that was staked for it."""
    outcomes: defaultdict[tuple[int, int], Fraction] = defaultdict(Fraction)
    total = sum(weights.values())
    for (payout, staked), weight in weights.items():
        outcomes[payout * stake // was, staked * stake // was] += Fraction(weight) / total
    return Distribution(stake, dict(outcomes))
