import sys
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapper_engine.errors import Refused
from sapper_engine.games.mines import pattern_tables
from sapper_engine.games.mines.cells import mask_of
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.draw import words
from sapper_engine.rules.masks import cells_of
from sapper_engine.rules.round import Round
from sapper_engine.rules.view import View
from tests.engine import oracle
from tests.engine.oracle import COIN, VECTORS
from tests.engine.play import DEFAULT_GAMES, rules_of

BOARDS = [16, 120, 524, 1436, 2508, 2756, 1820, 688, 184, 70, 16, 8]
HIGHEST = "15.36 115.2 503.04 689.28 802.56 881.92 873.6 660.48 176.64 67.2 15.36 7.68"
REFERENCE = [
    (3, "first:1", 422, 1.192037914691943),
    (3, "first:3", 261, 1.9273563218390803),
    (3, "first:end", 1, 503.04),
    (4, "first:1", 1045, 1.3191961722488037),
    (4, "safest:end", 5, 275.712),
    (5, "first:1", 1607, 1.4982451773490977),
    (5, "order=15:end", 3, 802.56),
]


@pytest.mark.parametrize("mines", range(1, 13))
def test_the_legal_boards_and_the_highest_multiplier(mines):
    rules = rules_of("pattern", mines=mines)
    assert len(rules.game.boards) == BOARDS[mines - 1]
    assert list(rules.game.boards) == sorted(map(mask_of, oracle.legal_boards(mines)))
    highest, states = 0, {0}
    while states := {rules.canonical(s | 1 << cell) for s in states for cell in rules.eligible(s)}:
        highest = max(highest, *map(rules.quote, states))
    assert highest == Fraction(HIGHEST.split()[mines - 1]) * COIN <= rules.largest_payout


@pytest.mark.parametrize(("mines", "policy", "support", "multiplier"), REFERENCE)
def test_the_reference_table(mines, policy, support, multiplier):
    exact = distribution(rules_of("pattern", mines=mines), parse_policy(policy))
    win = Fraction(support, BOARDS[mines - 1])
    prize = oracle.pattern_quote(mines, support)
    assert exact.chances == {0: 1 - win, prize: win}
    assert prize / COIN == pytest.approx(multiplier, abs=1e-6)
    assert ({"mines": mines}, policy) in DEFAULT_GAMES["pattern"].game.usual_rows


@pytest.mark.parametrize("vector", VECTORS["pattern"])
def test_the_worked_boards(vector):
    rules = rules_of("pattern", mines=vector["mines"])
    assert (
        list(cells_of(Round(rules, words(vector["server_seed"], vector["client_seed"])).dealt))
        == vector["board"]
    )


@given(
    st.integers(1, 12), st.integers(1, 10_000), st.sampled_from([16, 100, 1000]), st.permutations(range(16))
)
def test_the_tables_equal_a_plain_filter(mines, coins, cap, order):
    rules = rules_of("pattern", coins * COIN, {"cap": cap}, mines=mines)
    revealed = []
    while True:
        sizes = oracle.pattern_choices(mines, revealed, cap)
        view = View(rules, mask_of(revealed), len(revealed))
        support = len(oracle.support(mines, revealed))
        assert view.eligible == tuple(sizes)
        assert rules.show(mask_of(revealed)) == {"support": support}
        assert view.quote == (oracle.pattern_quote(mines, support, coins * COIN) if revealed else 0)
        assert [view.chance(cell) * support for cell in sizes] == list(sizes.values())
        if not sizes:
            break
        revealed.append(min(sizes, key=order.index))


@given(st.sets(st.integers(0, 15)))
def test_the_canonical_state_is_the_least_of_eight_images(cells):
    points = [divmod(cell, 4) for cell in cells]
    images = []
    for _ in range(4):
        points = [(column, 3 - row) for row, column in points]
        images += [{4 * r + c for r, c in points}, {4 * c + r for r, c in points}]
    assert rules_of("pattern").canonical(mask_of(cells)) == min(map(mask_of, images))


def test_all_tables_take_under_8_mib():
    games = [rules_of("pattern", mines=mines).game for mines in range(1, 13)]
    tables = [table for game in games for table in (game.boards, game.sizes, game.offered_masks)]
    size = sum(map(sys.getsizeof, [*tables, *pattern_tables.canonical_masks()]))
    assert 12 * 2 * 65_536 < size < 8 << 20


def test_refusals_name_the_cause():
    played = Round(rules_of("pattern", mines=12), iter([1]))  # the first board: the top three rows
    with pytest.raises(Refused, match="nothing to bank"):
        played.bank()
    played.play(12)
    for cell, cause in [
        (12, "already revealed"),
        (16, "off the board"),
        (-1, "off the board"),
        (3, "certain"),
    ]:
        with pytest.raises(Refused, match=cause):
            played.play(cell)


def test_a_chosen_cell_is_merged_with_its_mirror_images_alone():
    rules = rules_of("pattern", mines=5)
    images = [((0, 1), 6), ((3, 2), 5), ((12, 13), 10), ((0, 4), 9), ((15, 11), 6)]
    assert len({rules.canonical((mask_of(cells), cell)) for cells, cell in images}) == 1
    for revealed in (mask for mask in range(0, 1 << 16, 97) if rules.game.sizes[mask] > 2):
        for chosen in rules.node(revealed).following:
            one, other = rules.node(chosen), rules.node(rules.canonical(chosen))
            assert one.weights == other.weights
            assert rules.canonical(one.following[0]) == rules.canonical(other.following[0])
