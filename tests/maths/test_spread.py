"""Chance that is followed state by state, against the same chance in a table."""

import random
from fractions import Fraction

from sapper_engine.games.blackjack import Blackjack
from sapper_engine.rules import spread
from sapper_engine.rules.money import COIN
from sapper_engine.rules.table import Budget
from sapper_engine.rules.variant import Variant


def test_both_ways_of_following_a_move_agree(monkeypatch):
    rules, dice, moved = Variant(Blackjack).rules({}, COIN), random.Random(1), []
    while len(moved) < 60:
        state = rules.settle(rules.start, dice.randrange, [])
        while moves := rules.eligible(state):
            moved.append(rules.chosen(state, dice.choice([*moves, moves[-1]])))
            state = rules.settle(moved[-1], dice.randrange, [])

    def chances(rules):
        found = [spread.chances_from(rules, state, Budget()) for state in moved]
        return [{end: Fraction(weight, total) for weight, end in ends} for total, ends in found]

    followed = chances(rules)
    for state, apart in zip(moved, followed, strict=True):
        total, ends = spread.chances_from(rules, state, Budget(), merges=True)
        assert Fraction(sum(weight for weight, _ in ends), total) == sum(apart.values())
    assert any(key[0] == "followed" for key in rules.tree.derived)
    monkeypatch.setattr(spread, "_SMALL", 0)
    assert chances(Variant(Blackjack).rules({}, COIN)) == followed
