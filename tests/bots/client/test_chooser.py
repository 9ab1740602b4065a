from types import SimpleNamespace

import pytest

from sapper_bots.client.chooser import Chooser
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import take_up
from sapper_engine.rules.variant import Variant


def chooser(game, policy, **options):
    return Chooser(Variant(SHIPPED[game]).rules(options, COIN), parse_policy(policy))


@pytest.mark.parametrize(
    ("game", "policy", "expected"),
    [
        ("pattern", "first:3", (0, 1, 2, "bank")),
        ("pattern", "order=15,10:2", (15, 10, "bank")),
        ("classic", "first:0", ("bank",)),
        ("classic", "first:end", tuple(range(22))),
        ("ladder", "first:4", (0, 0, 0, 0, "bank")),
        ("ladder", "first:end", (0,) * 12),
        ("cascade", "first:end", ()),
    ],
)
def test_moves_that_chance_cannot_change_are_fixed(game, policy, expected):
    made = chooser(game, policy)
    assert made.fixed_moves == made.opening_moves() == expected


def test_the_opening_stops_where_rain_could_change_the_policys_mind():
    made = chooser("ladder", "first:2x")
    assert (made.fixed_moves, made.opening_moves()) == (None, (0,))


def test_a_random_picker_is_asked_afresh_for_each_round_and_so_never_repeated():
    made = chooser("pattern", "random:1")
    assert {made.opening_moves() for _ in range(1000)} == {(cell, "bank") for cell in range(16)}
    assert made.fixed_moves is None


def test_a_policy_with_a_memory_is_shown_only_the_state_that_it_is_in():
    seen = []
    policy = SimpleNamespace(stateless=False, choices=lambda view: seen.append(view.revealed) or (7,))
    made = Chooser(rules := Variant(SHIPPED["pattern"]).rules({}, COIN), policy)
    assert (made.opening_moves(), seen) == ((), [])
    assert (made.request_in(rules.start, 0, 0), seen) == ({"op": "move", "move": 7}, [()])


def test_a_move_that_the_balance_cannot_pay_for_gives_way_to_a_free_one():
    rules = Variant(SHIPPED["blackjack"]).rules({}, COIN)
    double = rules.names.index("double")
    dealt = next(each for seed in "abcdefgh" if double in (each := take_up(rules, seed, "", ())).eligible)
    made = Chooser(rules, SimpleNamespace(stateless=False, choices=lambda _: (double,)))
    moves = [rules.names[made.request_in(dealt.state, 0, balance)["move"]] for balance in (COIN, COIN - 1)]
    assert moves == ["double", "stand"]
