import numpy as np
import pytest

from sapper_engine.games import GAMES
from sapper_engine.money import COIN
from sapper_engine.score import Score
from tools.monitor_trials import Trials, alarms

PATTERN = GAMES["pattern"]().rules({}, COIN)


def test_a_reveal_scores_its_success_against_its_chance():
    won, lost = Score(), Score()
    won.reveal(PATTERN, 0, 0, 1_192_037)
    lost.reveal(PATTERN, 0, 0, 0)
    assert (won.surplus, lost.surplus) == pytest.approx((102 / 524, -422 / 524))
    won.add(lost)
    assert (won.rounds, won.expected_return, won.scored_return) == pytest.approx(
        (2, 1.92, 1.192037), abs=1e-5
    )


def test_a_short_quote_counts_against_the_house_like_a_loss():
    score = Score()
    for _ in range(200):
        for quote in [1_150_000] * 422 + [0] * 102:
            score.reveal(PATTERN, 0, 0, quote)
    assert score.surplus < -score.margin(0.001)


@pytest.mark.parametrize(("game", "reveals"), [("pattern", 3), ("ladder", 2)])
def test_looking_again_and_again_keeps_the_false_alarm_rate(game, reveals):
    # At a lax rate, so that a band that is too narrow would show in a few hundred runs.
    raised = alarms(GAMES[game]().rules({}, COIN), reveals, 0, Trials(300, 20_000, 100, alpha=0.2))
    assert np.isfinite(raised).mean() <= 0.2


@pytest.mark.parametrize("bias", [-0.01, 0.01])
def test_a_bias_of_one_point_is_noticed(bias):
    assert np.isfinite(alarms(PATTERN, 1, bias, Trials(50, 300_000, 5_000))).all()
