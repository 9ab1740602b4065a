"""`towers`, `hilo` and `dice`, against their published figures; and the 5×5 example."""

from fractions import Fraction
from itertools import combinations
from pathlib import Path

import pytest

from sapper.loading.own_games import load_game
from sapper_engine.errors import TooLarge
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.optimal import bounds
from sapper_engine.maths.policy import parse_policy
from sapper_engine.maths.strategy import Strategy
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round
from sapper_engine.rules.spread import Budget
from sapper_engine.rules.variant import Variant
from tests.cli.in_process import sapper
from tests.engine.play import DEFAULT_GAMES, rules_of

EXAMPLE = Path(__file__).parents[2] / "examples" / "pattern5.py"


@pytest.mark.parametrize(
    ("game", "moves", "draws", "shown", "payout"),
    [
        ("towers", "0,0,bank", [1, 2], {"floor": 2}, 2_205_000),
        ("towers", "2,2", [1, 2], {"floor": 1}, 0),
        ("hilo", "higher,bank", [20, 39], {"card": "J♣", "wins": 1}, 1_838_571),
        ("dice", "", [3882], {"roll": 38.82}, 1_980_198),
    ],
)
def test_the_published_rounds(game, moves, draws, shown, payout):
    seeds = ("--server-seed", "server seed", "--client-seed", "client seed")
    derived = sapper("verify", "--game", game, *seeds, "--moves", moves, "--json").json()
    assert (derived["draws"], derived["shown"], derived["payout"]) == (draws, shown, payout)


@pytest.mark.parametrize(
    ("game", "best", "worst"), [("towers", "0.98", "97.9999956%"), ("hilo", "0.99", "98.9999779%")]
)
def test_the_published_bounds(game, best, worst):
    found = bounds(rules_of(game))
    assert (found.best.value, f"{float(found.worst.value):.7%}") == (Fraction(best), worst)


@pytest.mark.parametrize("name", ["towers", "dice"])
def test_no_options_give_a_player_the_edge(name):
    """A server doesn't solve these at start-up. `hilo` has no options, and its bounds are above."""
    variant = DEFAULT_GAMES[name]
    returns = [
        Strategy(rules).value / rules.stake
        for rules in variant.each_rules({}, variant.max_stake, list(variant.options))
    ]
    assert len(returns) == {"towers": 3, "dice": 196}[name]
    assert returns == pytest.approx([float(variant.settings["rtp"])] * len(returns), abs=1e-9)


@pytest.mark.parametrize(("side", "last", "first"), [(0, 699, 700), (1, 9301, 9300)])
def test_the_last_roll_that_wins_and_the_first_that_loses(side, last, first):
    rules = rules_of("dice", chance=7, side=side)
    payouts = [Round(rules, iter([(2 * roll + 1) * 2**32 // 20_002])).payout for roll in (last, first)]
    assert payouts == [14_144_271, 0]


def test_hilo_offers_no_guess_that_cannot_win_or_would_pass_the_cap():
    def dealt(*cards):
        return Round(rules_of("hilo"), iter([(2 * card + 1) * 2**32 // 104 for card in cards]))

    assert (dealt(0).eligible, dealt(51).eligible) == ((0,), (1,))
    # King to ace, down to a king, and up again: 0.99 × 13 × 13/12 × 13, and a further 13 is too much.
    played = dealt(44, 48, 44, 48, 44)
    for move in (0, 1, 0, 1):
        played.play(move)
    assert played.eligible == (1,)
    equal = dealt(20, 21)
    equal.play(0)
    assert equal.status == "lost"


def test_the_5x5_example_is_too_large_whole_but_exact_for_one_policy():
    rules = Variant(load_game(str(EXAMPLE))).rules({"mines": 3}, COIN)
    squares = [{at, at + 1, at + 5, at + 6} for at in range(19) if at % 5 < 4]
    boards = [
        set(mines)
        for mines in combinations(range(25), 3)
        if all(len(square & {*mines}) != 3 for square in squares)
    ]
    support = sum(not mines & {12, 0, 1} for mines in boards)
    prize = int(Fraction("0.96") * COIN * len(boards) / support)
    assert distribution(rules, parse_policy("order=12:3")).chances[prize] == Fraction(support, len(boards))
    with pytest.raises(TooLarge):
        bounds(rules, Budget(2_000))
