"""One entry's score."""

import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sapper.commands.bankroll.runs import Runs
from sapper.commands.rank.best import BestPlay
from sapper.commands.rank.entries import Entry
from sapper.loading.plan import CustomPlan
from sapper.loading.policy import CustomPolicy
from sapper.loading.pure_plan import solve_any_plan
from sapper.loading.python.modules import NoSuchClass
from sapper.loading.rows import Row
from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.maths import ranking
from sapper_engine.maths.bankroll.rounds import PlayedRounds
from sapper_engine.maths.bankroll.simulation import SimulatedRuns, simulate
from sapper_engine.maths.bankroll.terms import Ending, Floats, Staking
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget

# Runs are simulated so many at a time, until they have had so many rounds: drawn whole, or played out.
_BATCH_ROUNDS, _BATCH_RUNS = 20_000, 500
_DRAWN_ROUNDS, _PLAYED_ROUNDS, _USUAL_RUNS = 250_000, 15_000, 20_000
# In a game that is too large to solve, an entry should not spend its time on finding that out again.
_STATES_OF_LARGE_GAME = 20_000


@dataclass(frozen=True)
class Contest:
    """What all entries have in common. The policy and the plan are for one that brings none of its own."""

    rules: Rules
    policy: Policy
    staking: Staking
    best: BestPlay
    runs: int | None
    seed: str
    # The most processor time of one entry.
    seconds: int


@dataclass(frozen=True)
class Scored:
    score: ranking.Score
    has_plan: bool
    mean_limited: float
    why_simulated: str | None


def score_entry(contest: Contest, entry: Entry) -> Scored | None:
    """None for a file that only serves others."""
    policy, plan, terms = None, None, contest.staking
    states = _STATES_OF_LARGE_GAME if contest.best.profit is None else contest.best.states
    with suppress(NoSuchClass):
        policy = CustomPolicy(entry.file, contest.rules, budget=Budget(states))
    with suppress(NoSuchClass):
        plan = CustomPlan(entry.file)
    if not (policy or plan):
        if entry.is_imported:
            return None
        raise SapperError("it needs a class with a method `move(self, view)` or `stake(self, account)`")
    row = Row(contest.rules, policy or contest.policy)
    runs = Runs(
        row, plan or terms.plan, terms.bankroll, terms.rounds, terms.stop_win, terms.stop_loss, states
    )
    try:
        (score, limited), why_simulated = _solved(runs), None
    except TooLarge as error:
        (score, limited), why_simulated = _measured(contest, runs), str(error)
    if not terms.stop_win:
        score = score._replace(grain=contest.best.rounding)
    return Scored(score, bool(plan), limited, why_simulated)


def _solved(runs: Runs) -> tuple[ranking.Score, float]:
    """Raises `TooLarge`, with the reason why the score can't be exact."""
    staking, policy = runs.staking, runs.row.policy
    if isinstance(policy, CustomPolicy) and policy.doubt:
        raise TooLarge(f"the policy {policy.doubt}")
    if runs.policy_of:
        raise TooLarge("the policy and the plan share data")
    if not runs.exact:
        raise TooLarge("the game is too large to solve")
    if staking.plan.name == "flat" and not staking.stop_win:
        return ranking.exact_profit(float(-runs.exact.house_edge * staking.stake)), 0
    ends = solve_any_plan(staking, runs.round_at)
    if staking.stop_win:
        return ranking.exact_chance(ends.chance(ends.endings == Ending.STOP_WIN)), ends.mean_limited
    profit = float(ends.weights @ (ends.balances - staking.bankroll))
    return ranking.exact_profit(profit / ends.mean_rounds), ends.mean_limited


def _measured(contest: Contest, runs: Runs) -> tuple[ranking.Score, float]:
    """In batches, which bounds the memory of the runs' copies. A slow entry gets fewer runs."""
    staking = runs.staking
    size = max(10, min(_BATCH_RUNS, _BATCH_ROUNDS // staking.rounds) // (1 if runs.exact else 10))
    left, work = contest.runs or _USUAL_RUNS, _DRAWN_ROUNDS if runs.exact else _PLAYED_ROUNDS
    batches: list[tuple[Floats, SimulatedRuns]] = []
    while left:
        batches.append(_batch(contest, runs, f"{contest.seed} {len(batches)}", min(size, left)))
        left, work = left - min(size, left), work - int(batches[-1][1].rounds.sum())
        if not contest.runs and (work <= 0 or time.process_time() > contest.seconds / 2):
            break
    results = np.concatenate([each for each, _ in batches])
    limited = sum(each.ends.mean_limited * len(each.rounds) for _, each in batches) / len(results)
    if staking.stop_win:
        return ranking.measured_chance(results), limited
    rounds = np.concatenate([each.rounds for _, each in batches]).astype(float)
    return ranking.measured_profit(results, rounds, staking.stake), limited


def _batch(contest: Contest, runs: Runs, seed: str, size: int) -> tuple[Floats, SimulatedRuns]:
    """With each run's result: whether it reached the goal, or else its profit, if possible without luck."""
    staking, rounds, deserved = runs.staking, runs.rounds(seed), np.zeros(size)

    def judge(run: int, played: Round) -> None:
        deserved[run] += contest.best.deserved(played)

    is_scaled = not contest.rules.reads_stake
    can_judge = not staking.stop_win and contest.best.strategy and (is_scaled or staking.plan.name == "flat")
    if can_judge and isinstance(rounds, PlayedRounds):
        rounds.watch = judge
        return deserved, simulate(staking, rounds, size)
    simulated = simulate(staking, rounds, size)
    if staking.stop_win:
        return (simulated.ends.endings == Ending.STOP_WIN).astype(float), simulated
    if runs.exact and runs.is_stake_free:
        return simulated.first_stakes * -float(runs.exact.house_edge), simulated
    return (simulated.ends.balances - staking.bankroll).astype(float), simulated
