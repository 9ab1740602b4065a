import json
from fractions import Fraction
from functools import cache
from typing import ClassVar

import pytest

from sapper import Chance, Choice, Game, Paid
from sapper_engine.errors import SapperError
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.guide import guide
from sapper_engine.maths.optimal import best_chance, bounds, parse_target
from sapper_engine.maths.policy import parse_policy
from sapper_engine.maths.target import best_way
from sapper_engine.rules.variant import Variant
from tests.engine import oracle
from tests.engine.oracle import COIN
from tests.engine.play import DEFAULT_GAMES, rules_of


class Toy(Game):
    """Each state lists its moves as (total weight, [(weight, next state)]), and is named for its quote."""

    name, moves, max_win, stake_step = "toy", (0, 1), 6, 100
    MOVES: ClassVar = {
        0: [(2, [(1, 180)]), (4, [(1, 120), (1, 200)])],
        180: [(2, [(1, 300)])],
        120: [(2, [(1, 600)])],  # the planted edge, behind the worse first move
        200: [(4, [(1, 400)])],
    }

    def start(self):
        return 0

    def node(self, state):
        if isinstance(state, tuple):
            total, wins = self.MOVES[state[0]][state[1]]
            return Chance([*wins, (total - len(wins), None)])
        if state not in self.MOVES:
            return Paid((state or 0) // 100)
        moves = {move: (state, move) for move in range(len(self.MOVES[state]))}
        return Choice(moves, bank=Fraction(state, 100) if state else None)


def reaches(rules, policy, target):
    chances = distribution(rules, policy).chances
    return sum(chance for payout, chance in chances.items() if payout >= target * rules.stake)


def test_a_planted_edge_is_found():
    rules = Variant(Toy).rules({}, 100)
    best, worst = bounds(rules)
    # Best: go on from 120 (worth 300), bank 200. Worst: bank 120, go on from 200 (worth 100).
    assert (best.value, worst.value) == (Fraction(300 + 200, 400), Fraction(120 + 100, 400))
    assert [distribution(rules, optimum.policy).rtp for optimum in (best, worst)] == [best.value, worst.value]
    assert best_chance(rules, Fraction(2))[0] == Fraction(3, 8)


@pytest.mark.parametrize(("name", "options"), [("pattern", {"mines": 7}), ("classic", {}), ("ladder", {})])
def test_each_bound_comes_with_a_policy_that_can_be_typed(name, options):
    rules = rules_of(name, **options)
    best, worst = bounds(rules)
    for rtp, _, policy in (best, worst):
        assert distribution(rules, parse_policy(policy.name, rules)).rtp == rtp
    for other in ("first:1", "safest:3x", "riskiest:end", "random:2"):
        assert worst.value <= distribution(rules, parse_policy(other)).rtp <= best.value < 1


def test_classic_bounds_leave_out_banking_at_once():
    best, worst = bounds(rules_of("classic"))
    assert (best.policy.name, worst.policy.name) == ("first:1", "first:22")
    assert (best.value, worst.value) == (pytest.approx(0.995), pytest.approx(0.995**22))


@cache
def endings(mines):
    """(chance, payout) of banking after each set of reveals that the rules allow."""
    found, layer = set(), {frozenset()}
    while layer:
        sizes = {
            done | {cell}: size
            for done in layer
            for cell, size in oracle.pattern_choices(mines, done).items()
        }
        found |= set(sizes.values())
        layer = set(sizes)
    return [
        (Fraction(size, len(oracle.legal_boards(mines))), oracle.pattern_quote(mines, size)) for size in found
    ]


@pytest.mark.parametrize("mines", [9, 10, 12])
def test_pattern_optima_equal_a_search_of_every_set_of_cells(mines):
    rules = rules_of("pattern", mines=mines)
    returns = [chance * payout / COIN for chance, payout in endings(mines)]
    assert [optimum.value for optimum in bounds(rules)] == [max(returns), min(returns)]
    for target in map(Fraction, ("0.5", "5", "7.68", "30", "1001")):
        expected = max((chance for chance, payout in endings(mines) if payout >= target * COIN), default=0)
        chance, policy = best_chance(rules, target)
        assert chance == expected == reaches(rules, policy, target)


@pytest.mark.parametrize(
    ("name", "options", "stake"),
    [
        ("pattern", {"mines": 8}, 7 * COIN),
        ("classic", {"cells": 16, "mines": 5}, 10_000),
        ("ladder", {}, 30_000),
    ],
)
@pytest.mark.parametrize("target", ["1", "5/3", "2.5", "9.99", "700"])
def test_the_short_cut_to_a_target_equals_backward_induction(name, options, stake, target):
    rules, target = rules_of(name, stake, **options), Fraction(target)
    way = best_way(rules.variant, options, stake, target)
    assert (way.chance if way else 0) == best_chance(rules, target)[0]
    assert way is None or reaches(rules, way.policy, target) == way.chance


@pytest.mark.parametrize(
    ("cells", "mines", "policy", "chance"),
    [(25, 13, "first:1", 0.48), (64, 19, "first:2", 45 / 64 * 44 / 63)],
)
def test_the_published_best_ways_to_double(cells, mines, policy, chance):
    reply = guide(DEFAULT_GAMES["classic"], {"cells": cells, "mines": 3}, COIN, Fraction(2))
    options = {"cells": cells, "mines": mines}
    assert reply["target"] == {
        "multiplier": 2,
        "chance": pytest.approx(chance),
        "options": options,
        "policy": policy,
    }


def test_the_progression_of_a_board():
    reply = json.loads(json.dumps(guide(DEFAULT_GAMES["pattern"], {}, 2 * COIN, None)))
    steps = reply["progression"]
    assert reply["target"] is None
    assert [step["step"] for step in steps] == list(range(1, 14))
    figures = {
        "quote": 2_384_075,
        "multiplier": 1.1920375,
        "chance": 422 / 524,
        "compound": 422 / 524,
        "rtp": 0.96,
    }
    assert steps[0] == pytest.approx({"step": 1, **figures})
    assert steps[2]["compound"] == pytest.approx(261 / 524) == steps[1]["compound"] * steps[2]["chance"]


def test_the_ladder_progression_counts_an_early_top_as_paid():
    steps = guide(DEFAULT_GAMES["ladder"], {}, COIN, None)["progression"]
    assert [step["quote"] for step in steps] == [10_000 * target for target in oracle.TARGETS]
    assert [step["rtp"] for step in steps] == pytest.approx([0.97] * 12, abs=1e-8)
    assert steps[2]["compound"] == pytest.approx(1 - oracle.ladder_payouts(COIN, 3)[0])


def test_the_guide_promises_nothing_out_of_reach_or_inexact():
    assert guide(DEFAULT_GAMES["ladder"], {}, COIN, Fraction(11))["target"] is None
    assert guide(DEFAULT_GAMES["cascade"], {}, COIN, Fraction(2)) == {
        "progression": [],
        "target": None,
        "prizes": [],
        "prizes_policy": None,
    }
    with pytest.raises(SapperError, match="only an estimate"):
        bounds(rules_of("cascade"))


def test_a_target_is_read_as_people_type_it():
    assert {parse_target(text) for text in ("2.5", "2.5x", " 2,5 × ", "2.50X")} == {Fraction(5, 2)}
    for text in ("", "0x", "-2", "x2", "1,000x", "1e3", "nan"):
        with pytest.raises(SapperError, match="such as 2x"):
            parse_target(text)
