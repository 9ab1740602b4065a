"""Moves that take a further stake."""

from fractions import Fraction

import pytest

from sapper import Chance, Choice, Paid
from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.showing import show_odds
from sapper_engine.rules.money import CENT, COIN
from sapper_engine.rules.round import Round, Status
from tests.engine.play import game_of, rules_of, shown

GO, STOP = 0, 1


def raising(game, state):
    """Each `go` takes a third of the stake, and draws."""
    if state == "over":
        return Paid(1)
    if state % 2:
        return Chance([(1, state + 1)])
    return Choice({"go": state + 1, "stop": "over"}, bank=1, costs={"go": Fraction(1, 3)})


RULES = game_of(raising, max_staked=2).rules({}, CENT)


def test_a_cost_is_rounded_down_and_shown_before_it_is_taken():
    played = Round(RULES, iter([1]))
    assert (played.cost(GO), played.cost(STOP)) == (3_333, 0)
    assert shown(played).items() >= {"costs": [3_333, 0], "staked": CENT}.items()
    assert [row.cost for row in show_odds(RULES, played.state)] == [3_333, None]
    played.play(GO, spare=3_333)
    assert (shown(played)["staked"], shown(played)["stake"]) == (13_333, CENT)


def test_a_game_without_costs_shows_none():
    assert not {"costs", "staked"} & set(shown(Round(rules_of("towers"), iter(()))))


def test_a_move_that_cannot_be_paid_is_refused_before_anything_is_drawn():
    played = Round(RULES, source := iter([1]))
    before = shown(played)
    with pytest.raises(Refused, match=r"move go takes 0\.003333 coins more") as refusal:
        played.play(GO, spare=3_332)
    assert (refusal.value.code, shown(played), next(source)) == ("insufficient_funds", before, 1)
    played.play(STOP, spare=0)
    assert played.status == "banked"


@pytest.mark.parametrize(("spare", "made", "status"), [(6_665, 1, "open"), (6_666, 2, "banked")])
def test_moves_chosen_ahead_stop_where_the_coins_do(spare, made, status):
    played = Round(RULES, iter([1, 1]))
    played.play_on([GO, GO], True, spare)
    assert (len(played.moves), played.staked, played.status) == (made, CENT + 3_333 * made, status)


@pytest.mark.parametrize(("status", "payout"), [(Status.VOIDED, 16_666), (Status.FORFEITED, 0)])
def test_a_refund_is_all_that_was_staked(status, payout):
    played = Round(RULES, iter([1, 1]))
    played.replay([GO, GO], status)
    assert played.payout == payout


def test_no_round_takes_more_than_max_staked():
    played = Round(RULES, iter([1] * 4))
    played.play_on([GO] * 3, False)
    with pytest.raises(GameError, match="above its max_staked of 2"):
        played.play(GO)
    assert (played.staked, len(played.moves)) == (19_999, 3)


@pytest.mark.parametrize(
    ("moves", "costs", "words"),
    [
        (("go", "stop"), {"go": 0}, "above 0"),
        (("go", "stop"), {"go": -1}, "negative"),
        (("go", "stop"), {"go": 0.5}, "not the float"),
        (("go", "stop"), {"go": 2}, "max_staked of 2"),
        (("go", "stop"), {"run": 1}, "not among the game's `moves`"),
        (("go", "stop"), [1, 0], "must be a map"),
        (("stop",), {"go": 1}, "not on offer"),
        (("go",), {"go": 1}, "a free way on"),
    ],
)
def test_a_mistake_in_costs_is_named(moves, costs, words):
    game = game_of(lambda *_: Choice(dict.fromkeys(moves, 1), costs=costs), max_staked=2)
    with pytest.raises(GameError, match=words):
        Round(game.rules({}, COIN), iter(()))
