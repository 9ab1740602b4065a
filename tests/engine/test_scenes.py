"""What a player sees, and the prize that is shown for a move."""

from fractions import Fraction

import msgspec
import pytest

from sapper import Cards, Chance, Choice, Grid, Paid, Text, Tile
from sapper_engine.errors import GameError
from sapper_engine.protocol.comparing import difference
from sapper_engine.protocol.showing import show_odds, show_round
from sapper_engine.rules.draw import words
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import MAX_LEAD_UP, Round, Status
from sapper_engine.rules.scene_text import plain
from tests.engine.play import game_of, rolled, rules_of, shown


def test_a_board_shows_its_mines_only_with_its_proof():
    played = Round(rules_of("classic", cells=9, mines=2), rolled((0, 9), (7, 8)))
    played.play(4)
    assert plain(played.scene()).split() == ["0", "1", "2", "3", "[ok]", "5", "6", "7", "8"]
    played.play(0)
    assert "".join(plain(played.scene()).split()) == "!HIT!···[ok]···*"
    assert "*" not in str(shown(played, scenes=True))


def test_a_cell_that_is_not_on_offer_says_why():
    played = Round(rules_of("pattern", mines=12), iter([1]))
    played.play(12)
    assert "is certain to be a mine." in plain(played.scene())
    assert played.scene()[0].tiles[3] == Tile("x", "dim")


def test_an_ended_round_offers_no_move():
    played = Round(rules_of("towers"), rolled((2, 3)))
    played.play(0)
    assert [tile.move for tile in played.scene()[0].tiles if tile.move is not None] == [0, 1, 2]
    played.bank()
    assert {tile.move for tile in played.scene()[0].tiles} == {None}


def counting(end, size=1):
    """It counts to 3 by chance, and after a move on to the end."""

    def node(game, state):
        return (
            Choice({"go": 4}, bank=1) if state == 3 else Paid(1) if state == end else Chance([(1, state + 1)])
        )

    def scene(game, state):
        return None if state == 1 else [Text(str(state)), Grid([Tile()] * size, 16)]

    return Round(game_of(node, scene=scene).usual, words("", ""))


def counts(scenes):
    return [int(scene[0].text) for scene in scenes]


def test_the_lead_up_is_what_chance_passed_through_since_the_last_request():
    played = counting(6)
    assert (counts(played.lead_up()), counts([played.scene()])) == ([0, 2], [3])
    played.play(0)
    assert (counts(played.lead_up()), counts(played.lead_up(whole=True))) == ([4, 5], [0, 2, 3, 4, 5])
    banked, at_once = counting(6), counting(6)
    banked.bank()
    at_once.play_on([0], False)
    assert (counts(banked.lead_up()), counts(at_once.lead_up())) == ([], [0, 2, 3, 4, 5])


@pytest.mark.parametrize(("size", "kept"), [(1, MAX_LEAD_UP), (256, 7)])
def test_a_long_lead_up_keeps_its_end(size, kept):
    played = counting(500, size)
    played.play(0)
    assert counts(played.lead_up()) == list(range(500 - kept, 500))


def test_every_win_of_a_cascade_is_shown_and_they_add_up():
    for seed in range(200):
        played = Round(rules_of("cascade"), words(str(seed), ""))
        text = "\n".join(map(plain, (*played.lead_up(), played.scene())))
        wins = [Fraction(line.split(": ")[1].split("×")[0]) for line in text.splitlines() if "so far" in line]
        assert sum(wins) * COIN == played.payout


def test_without_a_scene_a_game_lists_what_it_shows_where_it_rests():
    def show(game, state):
        return {"last_roll": 6 // state, "held": [1, [2, 3]], "is_won": True, "nothing": None}

    played = Round(
        game_of(lambda _, state: Paid(1) if state else Chance([(1, 1)]), show=show).usual, iter([1])
    )
    assert plain(played.scene()) == "Last roll: 6\nHeld: 1, (2, 3)\nIs won: yes"
    assert (played.lead_up(), played.rules.scene(0)) == ((), ())


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (["text"], "list of Grid, Cards and Text"),
        ([Text("x", "red")], "red"),
        ([Cards("", ["ace of spades"])], "length <= 4"),
        ([Grid([Tile()] * 257, 16)], "256 tiles at most"),
        ([Grid([Tile(move="run")], 1)], "not among the game's `moves`"),
    ],
)
def test_a_mistake_in_a_scene_is_named(parts, words):
    with pytest.raises(GameError, match=words):
        game_of(lambda *_: Paid(1), scene=lambda *_: parts).usual.scene(0)


def test_a_false_scene_is_found_by_whoever_asked_for_scenes():
    played = Round(rules_of("hilo"), rolled((51, 52)))
    true = show_round(played, "r", scenes=True)
    false = msgspec.structs.replace(true, scene=(Cards("Card", ["2♣"]), *true.scene[1:]))
    assert "should be ['A♣'], not ['2♣']" in difference(true, false)
    assert difference(show_round(played, "r"), false) is None
    played.cut_short(Status.FORFEITED)
    assert difference(show_round(played, "r"), true) == "`status` should be 'forfeited', not 'open'"


def test_a_moves_odds_are_its_own_though_canonical_merges_it_with_another():
    """Both moves win half the time in the end, but only one of them can lose at once."""
    nodes = [Choice({"go": 1, "stop": 2}), Chance([(1, 3), (1, 4)]), Choice({"go": 1}), Paid(2), Paid(0)]
    game = game_of(lambda _, state: nodes[state], canonical=lambda _, state: 1 if state == 2 else state)
    assert [row.chance for row in show_odds(game.usual, 0)] == [0.5, 1]


@pytest.mark.parametrize(("bank", "prize"), [(3, 2_500_000), (None, None)])
def test_a_moves_prize_is_absent_if_it_may_lead_where_one_cannot_bank(bank, prize):
    nodes = [Choice({"go": 1}), Chance([(1, 2), (1, 3), (2, 4)]), Paid(2), Choice({"go": 2}, bank), Paid(0)]
    (row,) = show_odds(game_of(lambda _, state: nodes[state]).rules({}, COIN), 0)
    assert (row.chance, row.quote) == (0.5, prize)
