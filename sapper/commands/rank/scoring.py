"""One entry's score."""

import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sapper_engine.rules.table import Budget

from sapper.commands.bankroll.runs import Runs
from sapper.commands.rank.entries import Entry
from sapper.loading.modules import NoSuchClass
from sapper.loading.plan import CustomPlan
from sapper.loading.policy import CustomPolicy
from sapper.loading.pure_plan import solve_any_plan
from sapper.loading.rows import Row
from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.maths import ranking
from sapper_engine.maths.bankroll.simulation import SimulatedRuns, simulate
from sapper_engine.maths.bankroll.terms import Ending
from sapper_engine.maths.policy import Policy
from sapper_engine.maths.staking import StakingPlan
from sapper_engine.rules.rules import Rules

# Runs are simulated so many at a time, until they have had so many rounds, drawn whole or played move by move.
_BATCH_ROUNDS, _BATCH_RUNS = 20_000, 500
_DRAWN_ROUNDS, _PLAYED_ROUNDS, _USUAL_RUNS = 500_000, 40_000, 20_000


@dataclass(frozen=True)
class Contest:
    """What all entries have in common. `policy` and `plan` are for one that brings none of its own."""

    rules: Rules
    policy: Policy
    plan: StakingPlan
    bankroll: int
    rounds: int
    stop_win: int | None
    stop_loss: int | None
    runs: int | None
    seed: str
    # The states that an entry's policy may reach and still be solved, and the processor time of an entry.
    states: int
    seconds: int

    def runs_of(self, policy: Policy, plan: StakingPlan) -> Runs:
        return Runs(Row(self.rules, policy), plan, self.bankroll, self.rounds, self.stop_win, self.stop_loss)


@dataclass(frozen=True)
class Scored:
    score: ranking.Score
    has_policy: bool
    has_plan: bool
    mean_limited: float


def score_entry(contest: Contest, entry: Entry) -> Scored | None:
    """None for a file that only serves others."""
    policy, plan = None, None
    with suppress(NoSuchClass):
        policy = CustomPolicy(entry.file, contest.rules, budget=Budget(contest.states))
    with suppress(NoSuchClass):
        plan = CustomPlan(entry.file)
    if policy or plan:
        score, limited = _score(contest, contest.runs_of(policy or contest.policy, plan or contest.plan))
        return Scored(score, bool(policy), bool(plan), limited)
    if entry.is_imported:
        return None
    raise SapperError("it needs a class with a method `move(self, view)` or `stake(self, account)`")


def _score(contest: Contest, runs: Runs) -> tuple[ranking.Score, float]:
    staking, plan = runs.staking, runs.staking.plan
    if runs.exact and plan.name == "flat" and not staking.stop_win:
        return ranking.exact_profit(float(-runs.exact.house_edge * staking.stake)), 0
    if runs.exact:
        with suppress(TooLarge):
            ends = solve_any_plan(staking, runs.round_at)
            if staking.stop_win:
                return ranking.exact_chance(ends.chance(ends.endings == Ending.STOP_WIN)), ends.mean_limited
            profit = float(ends.weights @ (ends.balances - staking.bankroll))
            return ranking.exact_profit(profit / ends.mean_rounds), ends.mean_limited
    batches = _simulated(contest, runs)
    limited = float(
        np.average(
            [each.ends.mean_limited for each in batches], weights=[len(each.rounds) for each in batches]
        )
    )
    if staking.stop_win:
        reached = np.concatenate([each.ends.endings == Ending.STOP_WIN for each in batches])
        return ranking.measured_chance(reached.astype(float)), limited
    profits = np.concatenate([each.ends.balances - staking.bankroll for each in batches]).astype(float)
    return ranking.measured_profit(
        profits, np.concatenate([each.rounds for each in batches]).astype(float)
    ), limited


def _simulated(contest: Contest, runs: Runs) -> list[SimulatedRuns]:
    """In batches, which bounds the memory of the runs' copies. A slow entry gets fewer, and a wider interval."""
    size = max(10, min(_BATCH_RUNS, _BATCH_ROUNDS // contest.rounds))
    left, work = contest.runs or _USUAL_RUNS, _DRAWN_ROUNDS if runs.exact else _PLAYED_ROUNDS
    batches: list[SimulatedRuns] = []
    while left:
        batches.append(simulate(runs.staking, runs.rounds(f"{contest.seed} {len(batches)}"), min(size, left)))
        left, work = left - min(size, left), work - int(batches[-1].rounds.sum())
        if not contest.runs and (work <= 0 or time.process_time() > contest.seconds / 2):
            break
    return batches
