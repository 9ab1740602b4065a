"""One plan and one policy, as the figures of a report's row."""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

import numpy as np

from sapper.commands.bankroll.runs import Runs
from sapper.loading.plan import CustomPlan
from sapper.loading.policy import CustomPolicy
from sapper.loading.python.deadline import alarm
from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.maths.bankroll.exact import solve
from sapper_engine.maths.bankroll.intervals import of_chance, of_mean
from sapper_engine.maths.bankroll.rounds import DrawnRounds
from sapper_engine.maths.bankroll.simulation import SimulatedRuns, simulate
from sapper_engine.maths.bankroll.stakes import restaked
from sapper_engine.maths.bankroll.terms import QUANTILES, Ending
from sapper_engine.maths.sampling import sample
from sapper_engine.rules.contract import Multiplier, Options
from sapper_engine.rules.money import format_coins

MAX_RUNS = 1_000_000
# Runs × rounds, by default and at most. A user's own code is asked in Python, and a policy at every move.
_USUAL_WORK, _MOST_WORK = 50_000_000, 10_000_000_000
_USUAL_PLAN_WORK, _USUAL_POLICY_WORK, _MOST_OWN_WORK = 1_000_000, 100_000, 10_000_000
# Each run has its own copy of that code, and by default all of them take this long to load at most.
_USUAL_RUNS, _USUAL_OWN_RUNS, _LOAD_SECONDS = 100_000, 10_000, 20


@dataclass(frozen=True)
class Bankroll:
    """What becomes of a bankroll. Shares are fractions of 1, and amounts are micros."""

    game: str
    options: Options
    stake: int
    policy: str
    plan: str
    # Whether the chances, means and quantiles cover every state. The drawdown is always simulated.
    exact: bool
    ruin: float
    stop_win: float
    stop_loss: float
    completed: float
    ahead: float
    mean_profit: float
    # With any further stakes.
    mean_staked: float
    mean_rounds: float
    # The rounds of a run in which the plan wanted less than the game's least stake, or more than its largest.
    mean_limited: float
    house_edge: float
    # −house edge × the mean sum of first stakes, which no plan escapes.
    expected_profit: float
    quantiles: dict[str, int]
    drawdown: dict[str, int]
    runs: int
    # 95% intervals, for the figures that were simulated.
    intervals: dict[str, list[float]] | None
    # If one round's payouts have no exact chances: from how many simulated rounds they were taken.
    sampled_rounds: int | None
    _simulated: SimulatedRuns = field(repr=False, compare=False)
    _runs: Runs = field(repr=False, compare=False)

    def __repr__(self) -> str:
        lines = [f"{name:12}{getattr(self, name):.3%}" for name in ("ruin", "stop_win", "stop_loss", "ahead")]
        means = {"mean_profit": self.mean_profit, "mean_staked": self.mean_staked}
        lines += [f"{name:12}{format_coins(int(round(mean, -4)))} coins" for name, mean in means.items()]
        lines += [f"mean_limited {self.mean_limited:.3g} stakes"] * bool(self.mean_limited)
        method = "exact" if self.exact else f"{self.runs:,} simulated runs"
        return "\n  ".join([f"{self.plan} on {self.game} {self.policy}, {method}", *lines])


def follow(runs: Runs, count: int | None, seed: str) -> Bankroll:
    staking, (rules, policy) = runs.staking, runs.row
    staking.check()
    count, one_round, sampled = _checked_count(runs, count), runs.exact, None
    if one_round or runs.policy_of:
        rounds = runs.rounds(seed)
    else:
        # Playing each round of a game that is too large to solve would allow few runs.
        seen = sample(rules, policy)
        weights: dict[tuple[Multiplier, int], Multiplier] = {
            (Fraction(payout, rules.stake), staked - rules.stake): times
            for (payout, staked), times in seen.items()
        }
        round_at = partial(restaked, weights, rules.stake)
        one_round, sampled, rounds = (
            round_at(rules.stake),
            seen.total(),
            DrawnRounds(round_at, rules.variant, seed),
        )
    with alarm():
        simulated = simulate(staking, rounds, count)
    ends = simulated.ends
    with suppress(TooLarge):
        ends = solve(staking, runs.round_at) if runs.exact else ends
    names = {
        "ruin": Ending.RUIN,
        "stop_win": Ending.STOP_WIN,
        "stop_loss": Ending.STOP_LOSS,
        "completed": Ending.ROUNDS,
    }
    shares = {name: ends.chance(ends.endings == ending) for name, ending in names.items()}
    shares["ahead"] = ends.chance(ends.balances > staking.bankroll)
    profit = float(ends.weights @ (ends.balances - staking.bankroll))
    edge = float(one_round.house_edge) if one_round else -profit / ends.mean_first_stakes
    intervals = {name: of_chance(share, count) for name, share in shares.items()}
    # A sample's own luck moves all the runs alike.
    shift = ends.mean_first_stakes * one_round.deviation / sampled**0.5 if one_round and sampled else 0
    intervals["mean_profit"] = of_mean(simulated.ends.balances - staking.bankroll, shift)
    intervals["mean_staked"] = of_mean(simulated.staked)
    return Bankroll(
        game=rules.name,
        options=rules.options,
        stake=rules.stake,
        policy=policy.name,
        plan=staking.plan.name,
        exact=ends is not simulated.ends,
        **shares,
        mean_profit=profit,
        mean_staked=ends.mean_staked,
        mean_rounds=ends.mean_rounds,
        mean_limited=ends.mean_limited,
        house_edge=edge,
        expected_profit=-edge * ends.mean_first_stakes,
        quantiles=dict(zip(map(str, QUANTILES), ends.quantiles(), strict=True)),
        drawdown={
            name: int(np.quantile(simulated.drawdowns, share, method="inverted_cdf"))
            for name, share in (("median", 0.5), ("worst_in_20", 0.95), ("deepest", 1))
        },
        runs=count,
        intervals=intervals if ends is simulated.ends else None,
        sampled_rounds=sampled if one_round else int(simulated.rounds.sum()),
        _simulated=simulated,
        _runs=runs,
    )


def _checked_count(runs: Runs, count: int | None) -> int:
    rounds, plan, policy = runs.staking.rounds, runs.staking.plan, runs.row.policy
    own = [plan.code] if isinstance(plan, CustomPlan) else []
    own += [policy.code] if runs.policy_of and isinstance(policy, CustomPolicy) else []
    most = min(MAX_RUNS, (_MOST_OWN_WORK if own else _MOST_WORK) // rounds)
    if count is not None:
        if not (type(count) is int and 2 <= count <= most):
            raise SapperError(f"with this plan and {rounds:,} rounds, there can be 2 to {most:,} runs")
        return count
    if not own:
        return min(_USUAL_RUNS, _USUAL_WORK // rounds)
    work = _USUAL_POLICY_WORK if runs.policy_of else _USUAL_PLAN_WORK
    return max(10, min(_USUAL_OWN_RUNS, work // rounds, *(code.copies_within(_LOAD_SECONDS) for code in own)))
