"""The table merges states, and counts moves, exactly where that is sound."""

import pickle
from fractions import Fraction

import pytest

from sapper import Chance, Choice, Game, Paid
from sapper_engine.errors import TooLarge
from sapper_engine.maths.exact import distribution, policy_table
from sapper_engine.maths.guide import guide
from sapper_engine.maths.policy import parse_policy
from sapper_engine.maths.strategy import Strategy, whole_table
from sapper_engine.rules.money import COIN
from sapper_engine.rules.table import Budget
from sapper_engine.rules.variant import Variant
from tests.engine.play import DEFAULT_GAMES, rules_of
from tests.games.loading import rules, variant


class Mirror(Game):
    """A coin says which of two moves is the safe one. Both return the same."""

    name, moves, max_win = "mirror", (0, 1), 2

    def start(self):
        return "toss"

    def node(self, state):
        if state in ("toss", "risk"):
            return Chance([(1, "left"), (1, "right")] if state == "toss" else [(1, 0), (1, 2)])
        if state in ("left", "right"):
            return Choice({0: 1, 1: "risk"} if state == "left" else {0: "risk", 1: 1})
        return Paid(state)

    def canonical(self, state):
        return "left" if state == "right" else state


@pytest.mark.parametrize("policy", ["best", "first:end"])
def test_twins_are_not_merged_for_a_policy_that_plays_them_otherwise(policy):
    mirror = Variant(Mirror).rules({}, COIN)
    chances = distribution(mirror, Strategy(mirror) if policy == "best" else parse_policy(policy)).chances
    assert chances == {0: Fraction(1, 4), COIN: Fraction(1, 2), 2 * COIN: Fraction(1, 4)}


def test_what_no_choice_follows_is_merged_for_any_policy():
    # One choice, and then 24 flips by their number of heads.
    assert len(policy_table(rules("flips"), parse_policy("end"))) == 1 + 25 * 26 // 2


def test_moves_are_counted_only_for_a_policy_that_reads_them():
    tables = [policy_table(rules_of("towers"), parse_policy(policy)) for policy in ("2x", "3")]
    assert [table.counts_moves for table in tables] == [False, True]


def test_a_budget_is_spent_on_states_as_they_are_found():
    size = len(whole_table(rules_of("towers")))
    assert len(whole_table(rules_of("towers"), Budget(size + 3))) == size
    with pytest.raises(TooLarge, match=f"more than {size - 1} states"):
        whole_table(rules_of("towers"), Budget(size - 1))


@pytest.mark.parametrize("game", ["towers", "ladder"])
def test_a_table_serves_another_stake_only_if_its_game_ignores_the_stake(game):
    known, other = whole_table(rules_of(game)), rules_of(game, 30_000)
    table = whole_table(other, None, known)
    assert Strategy(other, table=table).value == Strategy(other).value
    assert (table.states is known.states) == (game == "towers")


def test_a_strategy_travels_to_another_process():
    best = pickle.loads(pickle.dumps(Strategy(rules_of("towers"))))
    assert distribution(best.rules, best).rtp == Fraction("0.98")


def test_a_guide_lists_prizes_where_there_is_no_progression():
    dice, gauntlet = guide(DEFAULT_GAMES["dice"], {}, COIN, None), guide(variant("gauntlet"), {}, COIN, None)
    assert [(prize["payout"], prize["chance"]) for prize in dice["prizes"]] == [
        (0, 5_001 / 10_001),
        (1_980_198, 5_000 / 10_001),
    ]
    assert (dice["prizes_policy"], gauntlet["prizes_policy"], gauntlet["progression"]) == (None, "best", [])
    assert gauntlet["prizes"][-1] == {"payout": 6_859_000, "multiplier": 6.859, "chance": 1 / 8}
