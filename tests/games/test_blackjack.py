from fractions import Fraction
from functools import cache

import pytest

from sapper_engine.games.blackjack import Blackjack
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round
from sapper_engine.rules.scene_text import plain
from sapper_engine.rules.variant import Variant
from tests.engine.play import rolled, rules_of

RANKS = "A23456789TJQK"


def without(barred):
    def offered(game, play, cards):
        return [
            (move, after) for move, after in Blackjack.offered(game, play, cards) if not barred(play, move)
        ]

    return type("Barring", (Blackjack,), {"offered": offered})


@pytest.mark.parametrize(
    ("game", "house_edge", "mean_staked"),
    [
        (Blackjack, 0.005703880123, 1.126934792738),
        (without(lambda play, move: play.is_split and move == "double"), 0.006902366391, 1.116207415707),
        (without(lambda _, move: move == "split"), 0.010867422745, 1.093554147264),
    ],
)
def test_the_best_play_has_the_published_edge(game, house_edge, mean_staked):
    """By a plain recursion over the nodes, so that it rests on no solver."""
    rules = Variant(game).rules({}, COIN)

    @cache
    def best(play):
        """The mean profit from here on, and the mean further stakes."""
        node = rules.evaluate((play, ""))
        after = [best(each) for each, _ in node.following]
        if node.weights:
            sums = (
                sum(weight * each[at] for weight, each in zip(node.weights, after, strict=True))
                for at in (0, 1)
            )
            return tuple(each / node.sums[-1] for each in sums)
        costs = node.costs or [0] * len(after)
        moves = [(profit - cost, staked + cost) for (profit, staked), cost in zip(after, costs, strict=True)]
        return max(moves, default=(float(node.multiplier), 0))

    profit, staked = best(rules.start[0])
    assert (1 - profit, 1 + staked) == pytest.approx((house_edge, mean_staked), abs=1e-11)
    assert best.cache_info().currsize < 50_000


def dealt(cards, moves=""):
    """A card is its rank, or else a draw and its total."""
    rules = rules_of("blackjack")
    played = Round(
        rules, rolled(*((RANKS.index(each), 13) if isinstance(each, str) else each for each in cards))
    )
    for move in moves.split():
        played.play(rules.number_of(move))
    return played


# With a ten showing, the first draw of 13 is the ace in the hole. With an ace, the first four are tens.
HAS_IT, HAS_NOT = (0, 13), (12, 13)


@pytest.mark.parametrize(
    ("cards", "moves", "staked", "paid", "why"),
    [
        ("A6K", "", 1, Fraction(5, 2), "Blackjack pays 3 to 2."),
        ([*"AKQ", HAS_NOT], "", 1, Fraction(5, 2), "Blackjack pays 3 to 2."),
        ([*"AKQ", HAS_IT], "", 1, 1, "A push"),
        ([*"9AQ", (3, 13)], "", 1, 0, "The dealer has blackjack."),
        ("T68A", "stand", 1, 2, "Dealer (soft 17)"),
        ("T78J", "stand", 1, 2, "You beat the dealer."),
        ("T66K", "hit", 1, 0, "Bust."),
        ("5662TK", "double", 2, 4, "The dealer busts"),
        ("5664T5", "double", 2, 0, "You (15), doubled"),
        ("566TT5", "hit", 1, 1, "A push"),
        ("A7AKQT", "split", 2, 4, "Second hand (21)"),
        ("A7A25T", "split", 2, 0, "First hand (soft 13)"),
        ("8683T29TT", "split double double", 4, 8, "Second hand: the dealer busts"),
        ("K7Q5T9T", "split hit stand", 2, 2, "First hand: bust."),
        ([*"TKT", HAS_NOT, (0, 12), "9"], "stand", 1, 0, "Dealer (21)"),
    ],
)
def test_hands_by_the_rules(cards, moves, staked, paid, why):
    played = dealt(cards, moves)
    assert (played.is_open, played.staked, played.payout) == (False, staked * COIN, paid * COIN)
    assert why in plain(played.scene())


@pytest.mark.parametrize(
    ("cards", "moves", "offered", "situation"),
    [
        ("K7Q", "", "stand hit double split", ("pair 10", "7")),
        ([*"AA7", HAS_NOT], "", "stand hit double", ("soft 18", "A")),
        ("9274", "hit", "stand hit", "hard 20 v 2, after a hit"),
        ("8588", "split", "stand hit double", "hard 16 v 5, after a split"),
    ],
)
def test_the_moves_on_offer_and_the_place_in_the_chart(cards, moves, offered, situation):
    played = dealt(cards, moves)
    assert [played.rules.names[move] for move in played.eligible] == offered.split()
    assert played.rules.situation(played.state) == situation
    assert played.scene()[0].cards[1:] == [None]
    assert played.rules.show(played.state) == played.rules.show(played.rules.canonical(played.state))


def test_the_cards_come_one_at_a_time():
    scenes = dealt("T68A").lead_up()
    assert [sum(len([*filter(None, hand.cards)]) for hand in scene) for scene in scenes] == [0, 1, 2]
