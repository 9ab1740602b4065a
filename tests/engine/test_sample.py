"""What a sample of states shows: whether a game repeats itself, and whether its deal fits its nodes."""

import random

import pytest

from sapper import Chance, Choice, Paid
from sapper_engine.errors import GameError
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.money import COIN
from sapper_engine.rules.sample import check_deal, fingerprint, first_difference
from sapper_engine.rules.variant import Variant
from tests.engine.play import game_of


def difference(one, other):
    return first_difference([*fingerprint(one.usual)], [*fingerprint(other.usual)])


def suits(order, depth):
    """Hearts win, after some tosses that lead far from the start."""

    def node(game, state):
        if isinstance(state, str):
            return Paid(3 * (state == "hearts"))
        if state < 2**depth - 1:
            return Chance([(1, 2 * state + 1), (1, 2 * state + 2)])
        return Chance((1, suit) for suit in order)

    return game_of(node)


@pytest.mark.parametrize("depth", [0, 30])
def test_outcomes_in_another_order_are_found_however_deep(depth):
    one, other = ("hearts", "spades", "clubs"), ("clubs", "spades", "hearts")
    assert difference(suits(one, depth), suits(one, depth)) is None
    found = difference(suits(one, depth), suits(other, depth))
    assert all(words in found for words in ("'hearts'", "'clubs'", "a set"))


def test_a_node_with_luck_of_its_own_is_found():
    def lucky(seed):
        luck = random.Random(seed)
        return game_of(lambda _, state: Paid(luck.randrange(9)) if state else Chance([(1, 7), (1, 8)]))

    assert "in state 7 it answers differently" in difference(lucky(1), lucky(2))


def test_a_state_whose_text_varies_is_no_fault():
    def opaque():
        end = object()
        return game_of(lambda _, state: Paid(1) if state is end else Choice({"go": end}))

    assert difference(*[opaque(), opaque()]) is None


def test_the_sample_of_an_endless_game_is_bounded():
    wide = game_of(
        lambda _, state: Choice({"go": state + 1}) if state % 2 else Chance([(1, state + 1)] * 9_999)
    )
    assert 20 < len([*fingerprint(wide.usual)]) < 100


def dealing(deal):
    board = type("Dealing", (SHIPPED["classic"],), {"deal_ahead": deal})
    return Variant(board).rules({"cells": 9, "mines": 1}, COIN)


@pytest.mark.parametrize(
    ("deal", "words"),
    [
        (lambda _, draw: 1 << draw(8), "cell 8 wins more than by its nodes"),
        (lambda _, draw: 0, "its deal leads to|wins more"),
        (lambda _, draw: 1 << draw(2**33), "2\\^32 at most"),
    ],
)
def test_a_deal_that_does_not_fit_the_nodes_is_a_mistake(deal, words):
    with pytest.raises(GameError, match=words):
        check_deal(dealing(deal))
