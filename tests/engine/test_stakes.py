"""All stakes share a game's nodes, unless it reads its stake."""

from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import pytest

from sapper import Chance, Choice, Paid, Text
from sapper_engine.errors import GameError, Overdue, Refused
from sapper_engine.rules.money import CENT, COIN
from sapper_engine.rules.odds import move_odds
from sapper_engine.rules.round import Round
from tests.engine.play import DEFAULT_GAMES, game_of


def test_a_new_stake_asks_the_game_nothing():
    asked = []

    def node(game, state):
        asked.append(state)
        return Paid(Fraction(4, 3)) if state else Chance([(1, 1)])

    game = game_of(node)
    rounds = [Round(game.rules({}, cents * CENT), iter([1])) for cents in (1, 2, 300)]
    assert [played.payout for played in rounds] == [13_333, 26_666, 4_000_000]
    assert (asked, rounds[0].rules.reads_stake) == ([0, 1], False)


def swallowing(game):
    with suppress(BaseException):
        return game.stake // COIN
    return 1


@pytest.mark.parametrize(
    "members",
    [
        {"prize": property(lambda game: game.stake // COIN)},
        {"prize": cached_property(lambda game: game.stake // COIN)},
        {"prize": property(lambda game: getattr(game, "stake", COIN) // COIN)},
        {"prize": property(swallowing)},
        {"__init__": lambda game: setattr(game, "prize", game.stake // COIN)},
    ],
)
def test_a_game_that_reads_its_stake_however_late_gets_the_true_one(members):
    game = game_of(lambda game, state: Paid(game.prize) if state else Choice({"go": 1}), **members)
    # Some begin before the game has read its stake, and some after.
    early = [Round(game.rules({}, coins * COIN), iter(())) for coins in (2, 3)]
    assert move_odds(early[0].rules, 0, 0).prize == 4 * COIN
    rounds = [*early, Round(game.rules({}, 4 * COIN), iter(()))]
    for played in rounds:
        played.play(0)
    assert [played.payout for played in rounds] == [4 * COIN, 9 * COIN, 16 * COIN]
    assert all(played.rules.reads_stake for played in rounds)


def test_what_is_shown_may_depend_on_the_stake():
    game = game_of(
        lambda *_: Paid(1),
        show=lambda game, _: {"at": game.stake},
        scene=lambda game, _: [Text(str(game.stake))],
    )
    for stake in (CENT, COIN):
        assert game.rules({}, stake).show(0) == {"at": stake}
        assert game.rules({}, stake).scene(0) == (Text(str(stake)),)


def test_a_game_may_refuse_a_stake():
    def check(game):
        if game.stake > COIN:
            raise ValueError("that is too rich")

    game = game_of(lambda *_: Paid(1), check=check)
    assert game.rules({}, COIN).largest_payout == 10 * COIN
    with pytest.raises(Refused, match="too rich"):
        game.rules({}, 2 * COIN)


@pytest.mark.parametrize("where", ["deal_ahead", "node"])
def test_a_game_that_deals_ahead_cannot_read_its_stake(where):
    members = {"node": lambda *_: Paid(1), "deal_ahead": lambda *_: 1, "uncover": lambda *_: [1]}
    game = game_of(**members | {where: lambda game, _: game.stake})
    with pytest.raises(GameError, match="can't read `stake`"):
        Round(game.rules({}, COIN), iter(()))


def toss(weight, prize):
    return lambda game, state: (
        Paid(prize(game) * (state == 1)) if state else Chance([(weight(game), 1), (5, 2)])
    )


@pytest.mark.parametrize(
    ("game", "reason"),
    [
        *(
            (DEFAULT_GAMES[name], None)
            for name in ("pattern", "classic", "cascade", "towers", "hilo", "dice")
        ),
        (DEFAULT_GAMES["ladder"], "its course depends on the stake"),
        (DEFAULT_GAMES["blackjack"], "it has further stakes"),
        (game_of(toss(lambda _: 5, lambda game: 1 + (game.stake > COIN))), None),
        (game_of(toss(lambda game: 4 + (game.stake > COIN), lambda _: 2)), "its course depends on the stake"),
        (game_of(lambda *_: Paid(0.5)), "it has a mistake"),
    ],
)
def test_why_a_game_cannot_be_shared_at_a_table(game, reason):
    assert game.unshareable == reason


@pytest.mark.parametrize("where", ["__init__", "check", "start", "node", "show", "scene", "canonical"])
def test_a_missed_deadline_is_a_mistake_wherever_it_strikes(where):
    def late(*_):
        raise Overdue("it gave no answer in time")

    def use():
        rules = game_of(**{"node": lambda *_: Paid(1), where: late}).usual
        return rules.scene(0), rules.canonical(0)

    with pytest.raises(GameError, match=r"game mine has a mistake.*: it gave no answer in time"):
        use()
