import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapper_engine.games.mines.cells import mask_of
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.draw import words
from sapper_engine.rules.masks import cells_of
from sapper_engine.rules.round import Round
from tests.engine.oracle import COIN, VECTORS, classic_multiplier
from tests.engine.play import rules_of

boards = st.sampled_from([9, 16, 25, 36, 49, 64]).flatmap(
    lambda n: st.tuples(st.just(n), st.integers(1, n - 1))
)


@pytest.mark.parametrize("vector", VECTORS["classic"])
def test_the_worked_boards(vector):
    rules = rules_of("classic", cells=vector["cells"], mines=vector["mines"])
    assert (
        list(cells_of(Round(rules, words(vector["server_seed"], vector["client_seed"])).dealt))
        == vector["board"]
    )


@given(boards, st.integers(1, 10**6), st.sampled_from(["0", "0.005", "0.01", "0.3"]), st.booleans())
def test_quotes_and_the_cap_follow_the_closed_form(board, cents, rake, per_round):
    cells, mines = board
    stake = cents * 10_000
    settings = {"rake": rake, "rake_per": "round" if per_round else "reveal"}
    rules = rules_of("classic", stake, settings, cells=cells, mines=mines)
    multipliers = [
        classic_multiplier(cells, mines, n, Fraction(rake), per_round) for n in range(cells - mines + 1)
    ]
    for reveals, multiplier in enumerate(multipliers):
        state = mask_of(range(reveals))
        assert rules.quote(state) == math.floor(stake * multiplier) <= rules.largest_payout
        last = reveals == cells - mines or multipliers[reveals + 1] > 100_000
        assert rules.eligible(state) == (() if last else tuple(range(reveals, cells)))
        if last:
            break


@pytest.mark.parametrize("reveals", [1, 2, 5, 20])
def test_each_reveal_keeps_all_but_the_rake(reveals):
    rtp = distribution(rules_of("classic"), parse_policy(f"random:{reveals}")).rtp
    assert 0 <= Fraction(995, 1000) ** reveals - rtp < Fraction(1, COIN)


def test_one_percent_a_round_gives_the_usual_public_table():
    rules = rules_of("classic", settings={"rake": "0.01", "rake_per": "round"})
    assert [rules.quote(mask_of(range(n))) for n in (1, 2, 3, 22)] == [
        1_125_000,
        1_285_714,
        1_478_571,
        2_277 * COIN,
    ]


def test_banking_at_once_returns_the_stake():
    played = Round(rules_of("classic", 2_510_000), words("a", "b"))
    played.bank()
    assert (played.status, played.payout) == ("banked", 2_510_000)


@pytest.mark.parametrize("picker", ["first", "random", "safest", "order=8,4"])
def test_symmetry_gives_what_listing_the_boards_gives(picker):
    survived = Counter({0, 1, 2}.isdisjoint(board) for board in combinations(range(9), 2))
    prize = math.floor(COIN * classic_multiplier(9, 2, 3))
    exact = distribution(rules_of("classic", cells=9, mines=2), parse_policy(f"{picker}:3"))
    assert exact.chances == {0: Fraction(survived[False], 36), prize: Fraction(survived[True], 36)}


def test_a_random_walk_over_64_cells_is_solved_by_symmetry():
    exact = distribution(rules_of("classic", cells=64, mines=1), parse_policy("random:end"))
    assert exact.win_chance == Fraction(1, 64)


def test_a_quote_may_reach_the_cap_exactly():
    rules = rules_of("classic", settings={"rake": "0", "cap": 64}, cells=64, mines=63)
    assert (len(rules.eligible(0)), rules.quote(1), rules.largest_payout) == (64, 64 * COIN, 64 * COIN)
