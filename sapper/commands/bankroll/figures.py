"""One plan and one policy, as the figures of a report's row."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np

from sapper.loading.rows import Row
from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.maths import bankroll, sampling
from sapper_engine.maths.bankroll import QUANTILES, Ending, Run, Simulated
from sapper_engine.maths.exact import Distribution, distribution
from sapper_engine.rules.contract import Options
from sapper_engine.rules.money import format_coins

MAX_ROUNDS = 100_000
MAX_RUNS = 1_000_000
# Runs × rounds, by default and at most. A user's own plan is asked in Python, and keeps each run's rounds.
_USUAL_WORK, _MOST_WORK = 50_000_000, 10_000_000_000
_USUAL_OWN_WORK, _MOST_OWN_WORK = 1_000_000, 10_000_000
_USUAL_RUNS = 100_000
_Z = NormalDist().inv_cdf(0.975)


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
    mean_staked: float
    mean_rounds: float
    house_edge: float
    # −house edge × mean staked, which no plan escapes.
    expected_profit: float
    quantiles: dict[str, int]
    drawdown: dict[str, int]
    runs: int
    # 95% intervals, for the figures that were simulated.
    intervals: dict[str, list[float]] | None
    # If one round's payouts have no exact chances: from how many simulated rounds they were taken.
    sampled_rounds: int | None
    _simulated: Simulated = field(repr=False, compare=False)

    def __repr__(self) -> str:
        shares = {
            "ruin": self.ruin,
            "stop_win": self.stop_win,
            "stop_loss": self.stop_loss,
            "ahead": self.ahead,
        }
        means = {"mean_profit": self.mean_profit, "mean_staked": self.mean_staked}
        lines = [f"{name:12}{share:.3%}" for name, share in shares.items()]
        lines += [f"{name:12}{format_coins(int(round(mean, -4)))} coins" for name, mean in means.items()]
        method = "exact" if self.exact else f"{self.runs:,} simulated runs"
        return "\n  ".join([f"{self.plan} on {self.game} {self.policy}, {method}", *lines])


def follow(row: Row, run: Run, runs: int | None, seed: str) -> Bankroll:
    runs = _checked_runs(run, runs)
    payouts_at, sampled = _payouts(row)
    luck = np.random.default_rng(list(seed.encode(errors="replace")))
    simulated = bankroll.simulate(run, payouts_at, runs, luck)
    ends = simulated.ends
    with suppress(TooLarge):
        ends = ends if sampled else bankroll.solve(run, payouts_at)
    shares: dict[str, Any] = {
        name: min(1.0, float(ends.weights @ among))
        for name, among in (
            ("ruin", ends.endings == Ending.RUIN),
            ("stop_win", ends.endings == Ending.STOP_WIN),
            ("stop_loss", ends.endings == Ending.STOP_LOSS),
            ("completed", ends.endings == Ending.ROUNDS),
            ("ahead", ends.balances > run.bankroll),
        )
    }
    edge = float(1 - payouts_at(run.stake).rtp)
    return Bankroll(
        **row.label(),
        plan=run.plan.name,
        exact=ends is not simulated.ends,
        **shares,
        mean_profit=float(ends.weights @ (ends.balances - run.bankroll)),
        mean_staked=ends.mean_staked,
        mean_rounds=ends.mean_rounds,
        house_edge=edge,
        expected_profit=-edge * ends.mean_staked,
        quantiles=dict(zip(map(str, QUANTILES), ends.quantiles(), strict=True)),
        drawdown={
            name: int(np.quantile(simulated.drawdowns, share, method="inverted_cdf"))
            for name, share in (("median", 0.5), ("worst_in_20", 0.95), ("deepest", 1))
        },
        runs=runs,
        intervals=_intervals(shares, simulated, run.bankroll) if ends is simulated.ends else None,
        sampled_rounds=sampled,
        _simulated=simulated,
    )


def _checked_runs(run: Run, runs: int | None) -> int:
    if not 1 <= run.rounds <= MAX_ROUNDS:
        raise SapperError(f"a run has 1 to {MAX_ROUNDS:,} rounds, not {run.rounds:,}")
    for name, amount in (
        ("bankroll", run.bankroll),
        ("stop-win", run.stop_win),
        ("stop-loss", run.stop_loss),
    ):
        if amount is not None and not (type(amount) is int and 0 < amount < 2**53):
            raise SapperError(f"the {name} must be a whole number of micros, above 0 and under 2^53")
    usual, most = (_USUAL_WORK, _MOST_WORK) if run.plan.merges else (_USUAL_OWN_WORK, _MOST_OWN_WORK)
    most = min(MAX_RUNS, most // run.rounds)
    if runs is not None and not (type(runs) is int and 2 <= runs <= most):
        raise SapperError(f"with this plan and {run.rounds:,} rounds, there can be 2 to {most:,} runs")
    return runs or min(_USUAL_RUNS, usual // run.rounds)


def _payouts(row: Row) -> tuple[Callable[[int], Distribution], int | None]:
    """One round's payouts at any stake, and the size of the sample if they come from one."""
    rules, policy = row

    @cache
    def solved(stake: int) -> Distribution:
        restaked = rules.variant.rules(rules.options, stake)
        return distribution(restaked, row.policy_under(restaked))

    if policy.stateless:
        with suppress(TooLarge):
            solved(rules.stake)
            return solved, None
    sample = sampling.sample(rules, policy)

    def scaled(stake: int) -> Distribution:
        counts: Counter[int] = Counter()
        for (payout, _), count in sorted(sample.items()):
            counts[payout * stake // rules.stake] += count
        return Distribution(
            stake, {(payout, stake): Fraction(count, sample.total()) for payout, count in counts.items()}
        )

    return scaled, sample.total()


def _intervals(shares: dict[str, float], simulated: Simulated, start: int) -> dict[str, list[float]]:
    runs, found = len(simulated.staked), {}
    for name, share in shares.items():
        # Wilson's, which still has a width when no run ended so.
        centre = (share + _Z**2 / 2 / runs) / (1 + _Z**2 / runs)
        margin = _Z * math.sqrt(share * (1 - share) / runs + (_Z / 2 / runs) ** 2) / (1 + _Z**2 / runs)
        found[name] = [max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))]
    for name, values in (("mean_profit", simulated.ends.balances - start), ("mean_staked", simulated.staked)):
        margin = _Z * float(values.std(ddof=1)) / math.sqrt(runs)
        found[name] = [float(values.mean()) - margin, float(values.mean()) + margin]
    return found
