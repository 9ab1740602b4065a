"""Bankrolls, against the published example and against every sequence of rounds played out by hand."""

import itertools
import math
from collections import Counter
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sapper
from sapper import COIN
from sapper_engine.maths.sampling import sample
from tests.cli.in_process import sapper as command
from tests.games.loading import (
    flag,
    without_fresh_processes,  # noqa: F401
)

EXAMPLE = "--game classic --mines 13 --policy 1 --stake 10 --bankroll 1000 --rounds 100 --stop-win 200"
# A roll of `dice` at a chance of 30 wins this often, and pays this.
WIN, PRIZE = Fraction(3000, 10001), Fraction(99 * 10001, 300_000)
CENT = 10_000


def next_stake(plan, base, balance, results):
    """From the manual's words. `results` has True for each win so far."""
    streak = len(list(itertools.takewhile(lambda won: won == results[-1], results[::-1])))
    won = bool(results) and results[-1]
    level = 0
    for result in results:
        level = max(0, level + (1 if not result else -2 if plan == "fibonacci" else -1))
    wanted = {
        "flat": base,
        "martingale": base * 2 ** (0 if won else streak),
        "paroli": base * 2 ** (streak % 3 if won else 0),
        "dalembert": base * (1 + level),
        "fibonacci": base * [1, 1, 2, 3, 5, 8, 13, 21, 34][level],
        "fraction=30%": balance * 3 // 10,
    }[plan]
    return max(CENT, wanted // CENT * CENT)


def every_run(plan, start, rounds, stop_win, stop_loss):
    """The sum of the chances of each ending, of the profit and of the stakes."""
    sums = Counter()

    def play(chance, balance, results):
        stake = next_stake(plan, COIN, balance, results)
        if results:
            checks = {
                "stop_win": stop_win and balance - start >= stop_win,
                "stop_loss": stop_loss and start - balance >= stop_loss,
                "ruin": balance < stake,
                "completed": len(results) == rounds,
            }
            if ending := next((name for name, met in checks.items() if met), None):
                sums.update(
                    {
                        ending: chance,
                        "ahead": chance * (balance > start),
                        "mean_profit": chance * (balance - start),
                    }
                )
                return
        sums["mean_staked"] += chance * stake
        play(chance * WIN, balance - stake + math.floor(stake * PRIZE), [*results, True])
        play(chance * (1 - WIN), balance - stake, [*results, False])

    play(Fraction(1), start, [])
    return sums


PLANS = ["flat", "martingale", "paroli", "dalembert", "fibonacci", "fraction=30%"]
FIGURES = ["ruin", "stop_win", "stop_loss", "completed", "ahead", "mean_profit", "mean_staked"]
STOPS = st.none() | st.integers(1, 8).map(lambda coins: coins * COIN)


class Dice(sapper.Game):
    """`dice` at a chance of 30, without the rolls that make it slow to solve at many stakes."""

    name, max_win = "roll", 4

    def start(self):
        return None

    def node(self, won):
        return sapper.Chance([(3000, True), (7001, False)]) if won is None else sapper.Paid(PRIZE * won)


@settings(max_examples=60)
@given(st.sampled_from(PLANS), st.integers(1, 12), st.integers(1, 7), STOPS, STOPS)
def test_exact_figures_equal_every_run_played_out(plan, coins, rounds, stop_win, stop_loss):
    stops = {"stop_win": stop_win, "stop_loss": stop_loss}
    found = sapper.bankroll("end", Dice, plan=plan, bankroll=coins * COIN, rounds=rounds, runs=2, **stops)
    expected = every_run(plan, coins * COIN, rounds, **stops)
    assert found.exact
    assert [getattr(found, name) for name in FIGURES] == pytest.approx(
        [float(expected[name]) for name in FIGURES], abs=1e-6
    )
    # Rounding keeps under a micro of each round.
    assert found.mean_profit == pytest.approx(-0.01 * found.mean_staked, abs=rounds)


@pytest.mark.parametrize("plan", PLANS)
def test_a_simulation_holds_the_true_figures_in_its_intervals(plan, monkeypatch):
    monkeypatch.setattr("sapper_engine.maths.bankroll.exact.MAX_STEPS", 0)
    monkeypatch.setattr("sapper_engine.maths.bankroll.exact.MAX_STAKES", 4)
    found = sapper.bankroll("end", Dice, plan=plan, bankroll=9 * COIN, rounds=7, stop_win=5 * COIN)
    expected = every_run(plan, 9 * COIN, 7, 5 * COIN, None)
    assert not found.exact
    for name in FIGURES:
        low, high = found.intervals[name]
        assert low - (high - low) / 2 <= expected[name] <= high + (high - low) / 2
    assert found.intervals["ahead"][1] - found.intervals["ahead"][0] < 0.01


def test_the_published_example(tmp_path):
    plans = ("--plan", "flat", "--plan", "martingale", "--runs", 2000)
    flat, martingale = command("bankroll", *EXAMPLE.split(), *plans, "--json", "--out", tmp_path).json()[
        "rows"
    ]
    assert (f"{flat['stop_win']:.3%}", f"{martingale['ruin']:.3%}") == ("4.551%", "28.354%")
    assert (flat["exact"], martingale["exact"], flat["intervals"]) == (True, True, None)
    assert (tmp_path / "report.html").read_text().count("<figure") == 2


def test_quantiles_and_drawdowns_of_two_rounds():
    found = sapper.bankroll("end", flag("coin"), bankroll=10 * COIN, rounds=2)
    assert list(found.quantiles.values()) == [8_000_000, 8_000_000, 9_940_000, 9_940_000, 11_880_000]
    assert found.drawdown == {"median": COIN, "worst_in_20": 2 * COIN, "deepest": 2 * COIN}


OWN = """
class Doubling:
    def stake(self, account):
        if account.rounds and account.rounds[-1].payout < account.rounds[-1].stake:
            return 2 * account.rounds[-1].stake
        return account.base_stake

    def move(self, view):
        import sapper
        return sapper.BANK if view.steps else 0
"""


def test_a_plan_of_ones_own_is_simulated(tmp_path):
    (path := tmp_path / "plan.py").write_text(OWN)
    (row,) = command("bankroll", *EXAMPLE.split(), "--plan", path, "--runs", 4000, "--json").json()["rows"]
    assert (row["exact"], row["ruin"]) == (False, pytest.approx(0.28354, abs=0.03))
    assert "give it as --plan too" in command("odds", "--policy", path).err


def test_a_game_without_exact_odds_is_sampled(monkeypatch):
    monkeypatch.setattr("sapper.commands.bankroll.figures.sample", partial(sample, work=20_000))
    found = sapper.bankroll("end", "cascade", rounds=5, runs=100)
    assert (found.exact, found.sampled_rounds > 100, found.mean_staked) == (False, True, 5 * COIN)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--plan", "labouchere"], "there is no plan"),
        (["--plan", "fraction=2"], "as in fraction=2%"),
        (["--bankroll", "0.5"], "can't cover the first stake"),
        (["--stop-loss", "0"], "above 0"),
        (["--rounds", "1M"], "100,000 rounds"),
        (["--runs", "1e9"], "runs"),
    ],
)
def test_bad_flags_get_one_line(flags, words):
    assert command("bankroll", *flags).refused(words)


class Double(sapper.Game):
    """A coin for 2, which may be played for three stakes after a look at a die. A six then always wins."""

    name, moves, max_win, max_staked = "double", ("raise", "call"), 6, 3

    def start(self):
        return "roll", 1

    def node(self, state):
        phase, stakes = state
        if phase == "roll":
            return sapper.Chance([(1, ("six", 1)), (5, ("other", 1))])
        if phase in ("six", "other"):
            return sapper.Choice(
                {"raise": (phase.upper(), 3), "call": (phase.upper(), 1)}, costs={"raise": 2}
            )
        if phase == "OTHER":
            return sapper.Chance([(1, ("SIX", stakes)), (4, ("lost", stakes))])
        return sapper.Paid(2 * stakes * (phase == "SIX"))


def raised_runs(balance, stake, rounds):
    """The chance of ruin, and the mean profit and stakes, of a martingale that always raises."""
    if balance < 3 * stake or not rounds:
        return np.array([balance < 3 * stake, 0, 0])
    won = raised_runs(balance + 3 * stake, COIN, rounds - 1) + np.array([0, 3 * stake, 3 * stake])
    lost = raised_runs(balance - 3 * stake, 2 * stake, rounds - 1) + np.array([0, -3 * stake, 3 * stake])
    return won / 3 + 2 * lost / 3


def test_further_stakes_are_taken_and_must_be_covered():
    terms = {"bankroll": 11 * COIN, "rounds": 6, "runs": 4000}
    expected = raised_runs(11 * COIN, COIN, 6)
    exact = sapper.bankroll("first:end", Double, plan="martingale", **terms)
    assert [exact.ruin, exact.mean_profit, exact.mean_staked] == pytest.approx(expected)
    assert (exact.house_edge, exact.expected_profit) == pytest.approx((1, expected[1]))

    def plan(account):
        last = account.rounds[-1] if account.rounds else None
        return last.staked * 2 // 3 if last and last.payout < last.staked else COIN

    own = sapper.bankroll("first:end", Double, plan=plan, **terms)
    assert [own.ruin, own.mean_profit, own.mean_staked] == pytest.approx(expected, rel=0.05)
    assert sapper.bankroll("order=1:end", Double, bankroll=COIN, rounds=1).ruin == pytest.approx(2 / 3)
    with pytest.raises(sapper.SapperError, match="further stakes of up to 2 times"):
        sapper.bankroll("first:end", Double, bankroll=2 * COIN)
