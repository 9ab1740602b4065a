"""A round on a known board: one mine, in cell 0."""

import pytest

from sapper import Choice, Paid
from sapper_engine.errors import GameError, Refused
from sapper_engine.rules.round import Round, Status
from tests.engine.oracle import COIN
from tests.engine.play import game_of, record_of, rules_of, shown

ONE_REVEAL = 1_024_000  # 0.96 × 16 ÷ 15


def fresh(settings=None):
    return Round(rules_of("pattern", settings=settings, mines=1), iter([0]))


def test_a_round_is_worth_its_quote_until_a_mine_ends_it():
    played = fresh()
    played.play(1)
    assert (played.rules.quote(played.state), played.payout) == (ONE_REVEAL, 0)
    assert shown(played)["eligible"] == [0, *range(2, 16)]
    played.play(0)
    assert (played.status, played.rules.quote(played.state), played.eligible) == ("lost", 0, ())
    assert record_of(played, "").items() >= {"revealed": [1], "hit": 0, "mines": [0], "payout": 0}.items()


@pytest.mark.parametrize("mine", range(16))
def test_the_mine_loses_and_no_other_cell_does(mine):
    for cell in range(16):
        played = Round(rules_of("pattern", mines=1), iter([mine << 28]))
        played.play(cell)
        assert played.status == ("lost" if cell == mine else "open")


def test_cell_0_is_on_the_board():
    played = Round(rules_of("pattern", mines=1), iter([1 << 28]))
    played.play(0)
    with pytest.raises(Refused, match="already revealed"):
        played.play(0)


def test_a_cleared_board_is_banked_even_if_its_prize_rounds_down_to_nothing():
    played = fresh({"rtp": "0.000000001"})
    for cell in range(1, 16):
        played.play(cell)
    assert (played.status, played.payout) == ("banked", 0)


@pytest.mark.parametrize(
    ("moves", "recorded", "status", "payout"),
    [
        ([1], "banked", "banked", ONE_REVEAL),
        ([1], "voided", "voided", COIN),
        ([1], "forfeited", "forfeited", 0),
        ([1], "open", "open", 0),
        ([1], "lost", "open", 0),
        ([1, 0], "banked", "lost", 0),
        ([1, 0], "voided", "lost", 0),
        ([0, 1], "lost", "lost", 0),
    ],
)
def test_a_replay_follows_the_record_only_as_far_as_the_rules_agree(moves, recorded, status, payout):
    played = fresh()
    played.replay(moves, Status(recorded))
    assert (played.status, played.payout) == (status, payout)


def test_a_mask_offers_moves_that_lead_to_pairs():
    def node(_, state):
        return Paid(state[1] % 10) if state else Choice(1 << 63 | 1 << 32 | 0b100, bank=1)

    played = Round(game_of(node, moves=range(64)).rules({}, COIN), iter(()))
    assert (played.eligible, played.quote) == ((2, 32, 63), COIN)
    assert list(played.node.following) == [(0, 2), (0, 32), (0, 63)]
    played.play(63)
    assert (played.state, played.payout) == ((0, 63), 3 * COIN)


@pytest.mark.parametrize(("mask", "moves"), [(0, 2), (-1, 2), (True, 2), (0b100, 2), (1 << 64, 65)])
def test_a_mask_must_offer_moves_of_the_game(mask, moves):
    with pytest.raises(GameError, match=r"a mask offers|one move at least"):
        game_of(lambda *_: Choice(mask), moves=range(moves)).usual.node(0)
