"""What a game's author may do by accident must never give a wrong figure."""

from contextlib import suppress
from enum import StrEnum
from fractions import Fraction
from functools import cache, cached_property

import pytest

from sapper import Chance, Choice, Paid, Text
from sapper_engine.errors import GameError
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.policy import parse_policy
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round
from tests.engine.play import game_of

# A wheel that returns 50%, and a jackpot too rare for any sample, which adds 10%.
WHEEL = {0: 500_000, 1: 500_000}


def spin(wheel):
    def node(game, state):
        if state:
            return Paid(state[0])
        return Chance([(1, (100_000,)), *((weight, (prize,)) for prize, weight in wheel(game).items())])

    return node


def rtp(game):
    return distribution(game.rules({}, COIN), parse_policy("end")).rtp


@pytest.mark.parametrize(
    "members",
    [
        {"distribution": lambda _: WHEEL, "wheel": property(lambda game: game.distribution())},
        {"distribution": lambda _: WHEEL, "wheel": cached_property(lambda game: game.distribution())},
        {
            "distribution": staticmethod(cache(lambda: WHEEL)),
            "wheel": property(lambda game: game.distribution()),
        },
        {"distribution": WHEEL, "wheel": WHEEL},
        {"__init__": lambda game: setattr(game, "distribution", WHEEL), "wheel": WHEEL},
        {"settings": {"distribution": (1, 2)}, "wheel": WHEEL},
    ],
)
def test_a_helper_named_distribution_is_not_taken_for_the_games(members):
    game = game_of(spin(lambda game: game.wheel), moves=(), max_win=100_000, **members)
    assert rtp(game) == Fraction(600_000, 1_000_001)


@pytest.mark.parametrize(
    "name", ["scene", "situation", "why_not", "uncover", "revealed_cells", "final_scene"]
)
@pytest.mark.parametrize("form", ["data", "setting", "helper"])
def test_a_game_may_have_its_own_use_for_an_optional_methods_name(name, form):
    def uses(game):
        return game.scene, game.situation, game.why_not, game.revealed_cells

    members = {"data": {name: 3}, "setting": {"settings": {name: 3}}, "helper": {name: lambda _: 3}}[form]
    members |= {"uses": uses, "show": lambda *_: {"depth": 3}}
    rules = game_of(lambda _, state: Paid(2) if state else Choice({"go": 1}), **members).usual
    played = Round(rules, iter(()))
    assert played.scene() == (Text("Depth: 3"),)
    assert (rules.situation(0), rules.why_not(0, 1), rules.revealed(0)) == (None, "is not on offer", ())
    played.play(0)
    assert played.payout == 2 * rules.stake


def test_a_scene_that_is_no_helper_is_held_to_the_contract():
    with pytest.raises(GameError, match=r"scene\(\) must return"):
        game_of(lambda *_: Paid(1), scene=lambda *_: "a cave").usual.scene(0)


class Phase(StrEnum):
    ONE = "1"


@pytest.mark.parametrize(("one", "other"), [(1, True), (1, 1.0), (1, Fraction(1)), ("1", Phase.ONE)])
@pytest.mark.parametrize("together", [True, False])
def test_equal_states_that_the_game_tells_apart_are_a_mistake(one, other, together):
    def node(_, state):
        if state == 0:
            return Chance([(1, one), (1, other if together else None)])
        return Chance([(1, other)]) if state is None else Paid(int(type(state) is type(one)))

    with pytest.raises(GameError, match="give them a field that differs"):
        rtp(game_of(node, moves=()))


def test_equal_states_that_part_later_are_a_mistake():
    def node(_, state):
        if not state:
            return Chance([(1, 1), (1, Fraction(1))])
        return Chance([(1, state + 1)]) if state < 5 else Paid(int(isinstance(state, int)))

    with pytest.raises(GameError, match=r"Fraction\(5, 1\)"):
        rtp(game_of(node, moves=()))


def test_equal_states_that_the_game_treats_alike_are_one():
    def node(_, state):
        return Paid(state) if state else Chance([(1, 1), (1, Fraction(1)), (2, Fraction(1, 2))])

    assert rtp(game_of(node, moves=())) == Fraction(3, 4)


def stake_or_none(game):
    with suppress(BaseException):
        return game.stake


def test_a_check_that_swallows_errors_sees_the_stake():
    def check(game):
        if stake_or_none(game) is None:
            raise ValueError("there is no stake")

    assert game_of(lambda *_: Paid(1), check=check).rules({}, COIN).quote(0) == COIN


@pytest.mark.parametrize("where", ["deal_ahead", "uncover"])
def test_a_deal_cannot_read_the_stake_even_if_it_swallows_errors(where):
    members = {"deal_ahead": lambda *_: 1, "uncover": lambda *_: [0]}
    game = game_of(lambda *_: Paid(1), **members | {where: lambda game, *_: [stake_or_none(game) or 0]})
    game.usual.node(0)
    with pytest.raises(GameError, match="can't read `stake`"):
        Round(game.usual, iter(()))


def test_a_state_that_holds_the_game_and_reads_its_stake_is_a_mistake():
    game = game_of(lambda _, held: Paid(held.stake // COIN), start=lambda game: game)
    with pytest.raises(GameError, match="can't keep itself"):
        Round(game.usual, iter(()))
