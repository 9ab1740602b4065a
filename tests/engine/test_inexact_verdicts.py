import numpy as np
import pytest

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.contract import Estimate
from sapper_engine.rules.money import COIN
from sapper_engine.rules.odds import prospect
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.verdict import judge_estimate, judge_score
from tests.maths.tallies import tally_of

# A slot of the worst kind for the test: a tenth of its return is one prize of 5,000 stakes.
PRIZES = np.array([0, 2, 5_000])
CHANCES = np.array([1 - 0.435 - 2e-5, 0.435, 2e-5])
DEVIATION = float(np.sqrt(CHANCES @ PRIZES**2 - 0.97**2))
ESTIMATE = Estimate(rtp=0.97, uncertainty=0.001, deviation=DEVIATION, win_chance=0.435, rounds=10**8)
SLOT = Variant(SHIPPED["cascade"]).rules({}, COIN)


def passes(counts, alpha, estimate=ESTIMATE):
    payouts = dict(zip((PRIZES * COIN).tolist(), counts.tolist(), strict=True))
    return judge_estimate(SLOT, estimate, tally_of(payouts), alpha).passed


@pytest.mark.parametrize("rounds", [100, 20_000, 10**7])
def test_false_alarms_against_an_estimate_stay_within_their_rate(rounds):
    runs = np.random.default_rng(1).multinomial(rounds, CHANCES, 2_000)
    assert sum(not passes(counts, 0.05) for counts in runs) <= 100


@pytest.mark.parametrize("claimed", [0.92, 1.02])
def test_a_wrong_estimate_fails_unless_its_uncertainty_covers_the_difference(claimed):
    counts = np.random.default_rng(2).multinomial(10**8, CHANCES)
    assert not passes(counts, 0.001, ESTIMATE._replace(rtp=claimed))
    assert passes(counts, 0.001, ESTIMATE._replace(rtp=claimed, uncertainty=0.05))


@pytest.mark.parametrize(("safe", "passed"), [(4_220, True), (3_900, False), (4_540, False)])
def test_a_score_holds_reveals_against_their_chances(safe, passed):
    # Cell 0 is safe on 422 of the 524 boards with three mines.
    rules, prize = Variant(SHIPPED["pattern"]).rules({"mines": 3}, COIN), 1_192_037
    tally = tally_of({prize: safe, 0: 5_240 - safe})
    for payout in tally.payouts.elements():
        tally.score.observe(payout, prospect(rules, 0, 0), 0, rules.stake)
    scored = judge_score(rules, tally, 0.001)
    assert scored.passed is passed
    assert scored.expected == pytest.approx(0.96, abs=1e-6)
    assert scored.score == pytest.approx(safe / 4_220)
    assert (scored.band[0] < scored.score < scored.band[1]) is passed
