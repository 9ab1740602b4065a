import numpy as np
import pytest

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.money import COIN
from sapper_engine.rules.odds import prospect
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.score import Score
from tools.monitor_trials import Trials, alarms

PATTERN = Variant(SHIPPED["pattern"]).rules({}, COIN)
FIRST = prospect(PATTERN, 0, 0)


def test_a_reveal_scores_its_success_against_its_chance():
    won, lost = Score(), Score()
    won.observe(1_192_037, FIRST, 0, COIN)
    lost.observe(0, FIRST, 0, COIN)
    assert (won.surplus, lost.surplus) == pytest.approx((102 / 524, -422 / 524))
    won.add(lost)
    assert (won.observations, won.expected_return, won.scored_return) == pytest.approx(
        (2, 1.92, 1.192037), abs=1e-5
    )


def test_a_short_quote_counts_against_the_house_like_a_loss():
    score = Score()
    for _ in range(200):
        for quote in [1_150_000] * 422 + [0] * 102:
            score.observe(quote, FIRST, 0, COIN)
    assert score.surplus < -score.margin(0.001)


@pytest.mark.parametrize(("game", "reveals"), [("pattern", 3), ("ladder", 2)])
def test_looking_again_and_again_keeps_the_false_alarm_rate(game, reveals):
    # At a lax rate, so that a band that is too narrow would show in a few hundred runs.
    raised = alarms(Variant(SHIPPED[game]).rules({}, COIN), reveals, 0, Trials(300, 20_000, 100, alpha=0.2))
    assert np.isfinite(raised).mean() <= 0.2


@pytest.mark.parametrize("bias", [-0.01, 0.01])
def test_a_bias_of_one_point_is_noticed(bias):
    assert np.isfinite(alarms(PATTERN, 1, bias, Trials(50, 300_000, 5_000))).all()
