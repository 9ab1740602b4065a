"""From a row and a plan to runs: their terms, and where their rounds come from."""

from contextlib import suppress
from fractions import Fraction

from sapper.loading.plan import policies_for_runs
from sapper.loading.policy import CustomPolicy
from sapper.loading.rows import Row
from sapper_engine.errors import TooLarge
from sapper_engine.maths.bankroll.rounds import DrawnRounds, PlayedRounds, Rounds
from sapper_engine.maths.bankroll.stakes import plays_alike_at_every_stake, restaked
from sapper_engine.maths.bankroll.terms import Staking
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.exact import Endings, distribution, endings, rounded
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
        self._endings: Endings = {}
        with suppress(TooLarge):
            self._endings = {} if self.policy_of else endings(rules, policy, Budget(states))
        # One round at the base stake, if its chances are known.
        self.exact = rounded(rules, self._endings) if self._endings else None
        self._solved = {rules.stake: self.exact} if self.exact else {}
        # Whether the same endings hold at every stake, so that no other needs solving.
        self.is_stake_free = not rules.reads_stake and (
            not policy.reads_amounts
            if isinstance(policy, CustomPolicy)
            else plays_alike_at_every_stake(rules, policy)
        )
        reserve = rules.max_staked
        if self.exact and self.is_stake_free:
            reserve = Fraction(max(staked for _, staked in self.exact.outcomes), rules.stake)
        self.staking = Staking(
            plan, rules.variant, rules.stake, bankroll, rounds, stop_win, stop_loss, reserve
        )

    def round_at(self, stake: int) -> Distribution:
        """Where `exact` is known."""
        if stake not in self._solved:
            base = self.row.rules
            if self.is_stake_free:
                self._solved[stake] = restaked(self._endings, base.stake, stake)
            else:
                rules = base.variant.rules(base.options, stake)
                policy = self.row.policy_under(rules, self._states)
                self._solved[stake] = distribution(rules, policy, Budget(self._states))
        return self._solved[stake]

    def rounds(self, seed: str) -> Rounds:
        rules, policy = self.row
        if self.exact:
            return DrawnRounds(self.round_at, rules.variant, seed)
        return PlayedRounds(rules, self.policy_of or (lambda _: policy), seed)
