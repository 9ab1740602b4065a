import weakref
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapper_engine.games.ladder.game import Ladder, Rung
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.policy import parse_policy, play_out
from sapper_engine.rules.draw import words
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant
from tests.engine import oracle
from tests.engine.oracle import COIN, VECTORS
from tests.engine.play import rules_of

AUDIT_PAID = [88.141, 77.540, 66.831, 55.371, 46.141, 37.270, 29.818, 23.637, 18.639, 14.685, 11.819, 9.699]
AUDIT_WIN = [11.005, 12.510, 14.514, 17.519, 21.024, 26.029, 32.534, 41.039, 52.044, 66.049, 82.053, 100.0]
DRY = 2**32 - 1


@pytest.mark.parametrize("vector", VECTORS["ladder"])
def test_the_worked_climbs(vector):
    rules = rules_of("ladder", vector["stake"])
    played = Round(rules, words(vector["server_seed"], vector["client_seed"]))
    for step in vector["steps"]:
        played.play(0)
        assert {"rain": played.state.rain, "quote": rules.quote(played.state)} == step
    if vector["status"] == "lost":
        played.play(0)
    assert played.status == vector["status"]


@pytest.mark.parametrize("cents", [1, 100, 110, 250, 1000, 10_000])
def test_every_exit_returns_97_percent(cents):
    rules = rules_of("ladder", cents * 10_000)
    for step in range(1, 13):
        exact = distribution(rules, parse_policy(str(step)))
        assert Fraction("0.97") <= exact.rtp <= Fraction("0.97000001")
        if cents == 1000:
            assert 100 * exact.win_chance == pytest.approx(AUDIT_PAID[step - 1], abs=0.005)
            assert 10 * exact.mean_win == pytest.approx(AUDIT_WIN[step - 1], abs=0.002)


@pytest.mark.parametrize("stake", [10_000, 1_100_000])
def test_the_distribution_equals_a_walk_over_every_path(stake):
    expected = {payout: chance for payout, chance in oracle.ladder_payouts(stake, 4).items() if chance}
    assert distribution(rules_of("ladder", stake), parse_policy("4")).chances == expected


@given(st.integers(1, 10**6), st.integers(0, 11), st.integers(0, 35))
def test_thresholds_and_quotes_at_any_stake(cents, step, drops):
    stake, rain = cents * 10_000, 5 * drops if step else 0
    rules = rules_of("ladder", stake)
    assert rules.game.threshold(Rung(step, rain)) == oracle.ladder_threshold(stake, step, rain)
    assert rules.quote(Rung(step + 1, rain)) == oracle.ladder_quote(stake, step + 1, rain)


def test_each_bound_is_exclusive():
    rules = rules_of("ladder")
    threshold = oracle.ladder_threshold(COIN, 0, 0)
    assert climb(rules, [threshold]) == ()
    assert climb(rules, [threshold - 1, 30_064_771, DRY]) == ((1, 0),)
    low = 0
    for tier, bound in oracle.TIERS.items():
        for word in (low, bound - 1):
            assert climb(rules, [0, 30_064_770, word, DRY]) == ((1, tier),)
        low = bound


def climb(rules, words):
    """The rungs that these words reach."""
    played = play_out(Round(rules, iter(words)), parse_policy("end"), iter(()))
    return tuple(rung[:2] for rung in played.path[1:] if rung.phase != "fallen")


def test_the_top_takes_no_rain_word_and_banks_itself():
    source = iter([*[0, DRY] * 11, 0, 12345])
    played = Round(rules_of("ladder"), source)
    for _ in range(12):
        played.play(0)
    assert next(source) == 12345
    assert (played.status, played.payout) == ("banked", 10 * COIN)


def test_a_stream_of_new_stakes_fills_no_memory(monkeypatch):
    monkeypatch.setattr("sapper_engine.rules.memo.LIMIT", 1_000)
    ladder = Variant(Ladder)
    first = weakref.ref(ladder.rules({}, 10_000))
    for cents in range(1, 100):
        Round(ladder.rules({}, cents * 10_000), iter([0, DRY])).play(0)
    assert first() is None


def test_the_foot_has_no_multiplier_and_each_exit_has_a_row():
    rules = rules_of("ladder")
    assert rules.quote(rules.start) == 0
    assert [policy for _, policy in rules.game.usual_rows] == [f"first:{step}" for step in range(1, 13)]


@pytest.mark.parametrize("cents", [1, 1000])
def test_the_highest_rtp_allowed_stays_under_100_percent(cents):
    rules = rules_of("ladder", cents * 10_000, {"rtp": "0.9999"})
    assert Fraction("0.9999") <= distribution(rules, parse_policy("12")).rtp < 1
