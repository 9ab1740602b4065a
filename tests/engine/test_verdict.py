import math
from fractions import Fraction

import numpy as np
import pytest

from sapper_engine.maths.exact import Distribution, distribution
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.money import COIN
from sapper_engine.statistics.verdict import FALSE_ALARMS, accepted_totals, interval, judge, rounds_needed
from tests.engine.play import DEFAULT_GAMES, rules_of
from tests.maths.tallies import tally_of


def exact_of(name, policy, **options):
    return distribution(rules_of(name, **options), parse_policy(policy))


def draw(exact, rounds, runs, seed=1):
    chances = [float(chance) for chance in exact.chances.values()]
    return np.random.default_rng(seed).multinomial(rounds, chances, runs)


def alarms(exact, rounds, alpha, runs, truth=None, seed=1):
    truth = truth or exact
    low, high = accepted_totals(exact, rounds, rounds * exact.stake, alpha)
    totals = draw(truth, rounds, runs, seed) @ np.array(list(truth.chances))
    return (totals < low) | (totals > high)


def allowed(alpha, runs):
    """The rate itself, and four standard errors of the simulation."""
    return alpha * runs + 4 * math.sqrt(alpha * runs)


@pytest.mark.parametrize("rounds", [1, 100, 20_000, 1_000_000])
def test_false_alarms_on_the_802x_row(rounds):
    exact = exact_of("pattern", "order=15:end", mines=5)
    assert alarms(exact, rounds, FALSE_ALARMS, 400_000).sum() <= allowed(FALSE_ALARMS, 400_000)


def test_false_alarms_over_the_seven_rows_together():
    rows = [
        exact_of("pattern", policy, **options) for options, policy in DEFAULT_GAMES["pattern"].game.usual_rows
    ]
    failed = sum(alarms(row, 20_000, FALSE_ALARMS / 7, 300_000, seed=n) for n, row in enumerate(rows)) > 0
    # The lower limit shows that the band is not simply wide.
    assert 100 < failed.sum() <= allowed(FALSE_ALARMS, 300_000)


@pytest.mark.parametrize("rounds", [3, 300, 100_000])
@pytest.mark.parametrize(("name", "policy"), [("ladder", "2"), ("pattern", "random:2")])
def test_false_alarms_with_several_prizes(name, policy, rounds):
    assert alarms(exact_of(name, policy), rounds, 0.01, 20_000).sum() <= allowed(0.01, 20_000)


@pytest.mark.parametrize(("rounds", "win"), [(2000, Fraction(3, 2508)), (200, Fraction(422, 524))])
def test_one_prize_gets_the_tightest_exact_binomial_band(rounds, win):
    low, high = accepted_totals(Distribution(1, {(0, 1): 1 - win, (1, 1): win}), rounds, rounds, 0.001)

    def up_to(wins):
        return sum(math.comb(rounds, k) * win**k * (1 - win) ** (rounds - k) for k in range(wins + 1))

    assert up_to(low - 1) <= 0.0005 < up_to(low)
    assert 1 - up_to(high) <= 0.0005 < 1 - up_to(high - 1)


@pytest.mark.parametrize(("name", "policy"), [("pattern", "3"), ("ladder", "2")])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_return_that_is_off_by_the_detectable_amount_is_found(name, policy, side):
    exact = exact_of(name, policy)
    honest = dict(zip(exact.chances, draw(exact, 20_000, 1)[0].tolist(), strict=True))
    judgement = judge(exact, tally_of(honest), FALSE_ALARMS)
    assert judgement.passed
    assert judgement.band[0] < exact.rtp < judgement.band[1]
    scale = 1 + side * Fraction(judgement.detectable) / exact.rtp
    chances = {payout: chance * scale for payout, chance in exact.chances.items() if payout}
    biased = Distribution(
        COIN, {(payout, COIN): p for payout, p in {0: 1 - sum(chances.values()), **chances}.items()}
    )
    assert 0.87 < alarms(exact, 20_000, FALSE_ALARMS, 5000, biased).mean() < 0.95


def test_a_wrong_exact_value_fails():
    wrong = distribution(rules_of("pattern", settings={"rtp": "0.99"}), parse_policy("1"))
    judgement = judge(wrong, tally_of({0: 10_200, 1_192_037: 42_200}), FALSE_ALARMS)
    assert (judgement.passed, judgement.rounds) == (False, 52_400)
    assert judgement.measured == pytest.approx(0.96, abs=1e-5)


def test_a_certain_payout_passes_only_if_it_is_paid():
    exact = exact_of("classic", "0")
    assert judge(exact, tally_of({1_000_000: 50}), FALSE_ALARMS).passed
    assert not judge(exact, tally_of({1_000_000: 49, 999_999: 1}), FALSE_ALARMS).passed


def test_no_win_at_all_still_gives_an_honest_interval():
    low, high = interval(exact_of("pattern", "order=15:end", mines=5), tally_of({0: 500}))
    assert (low, high) == (0, pytest.approx(802.56 * (1 - 0.025 ** (1 / 500))))


def test_the_interval_covers_nineteen_runs_in_twenty():
    exact = exact_of("ladder", "2")
    intervals = [
        interval(exact, tally_of(zip(exact.chances, run, strict=True)))
        for run in draw(exact, 5000, 1000).tolist()
    ]
    assert 925 <= sum(low <= exact.rtp <= high for low, high in intervals) <= 975


def test_the_802x_row_needs_30_million_rounds_for_one_point():
    deviation = exact_of("pattern", "order=15:end", mines=5).deviation
    assert round(deviation, 1) == 27.7
    assert rounds_needed(deviation) == pytest.approx(30e6, rel=0.02)
