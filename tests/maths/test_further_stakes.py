"""Moves that cost a further stake, against a brute force and the published figures."""

import math
import random
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sapper import Chance, Choice, Game, Paid
from sapper_engine.errors import GameError
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.optimal import bounds
from sapper_engine.maths.policy import parse_policy, play_out
from sapper_engine.maths.strategy import Strategy
from sapper_engine.maths.teaching import advice, chart, mistakes
from sapper_engine.rules.draw import luck
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round
from sapper_engine.rules.table import Budget
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.floor import Floor
from sapper_engine.statistics.tally import Tally
from sapper_engine.statistics.verdict import interval, judge, judge_score
from tests.engine.play import rules_of
from tests.maths.tallies import tally_of


def random_game(seed, most=20):
    dice, nodes = random.Random(seed), {}
    for level in range(6):
        for place in range(3):
            following = [(level + 1, dice.randrange(3)) for _ in range(dice.randint(1, 3))]
            prize = Fraction(dice.randrange(13), dice.randint(2, 7))
            costs = {move: Fraction(dice.randint(1, 6), 7) for move in range(1, len(following))}
            nodes[level, place] = {
                "chance": Chance((dice.randint(1, 9), state) for state in following),
                "choice": Choice(dict(enumerate(following)), dice.choice([None, prize + 2]), costs),
                "paid": Paid(prize),
            }["paid" if level == 5 else dice.choice(["chance", "choice"])]
    members = {"name": "random", "moves": (0, 1, 2), "max_win": 8, "max_staked": most}
    members |= {"start": lambda _: (0, 0), "node": lambda _, state: nodes[state]}
    return Variant(type("Random", (Game,), members)).rules({}, COIN), nodes


def brute_force(nodes, decide, state=(0, 0), staked=COIN):
    """The chance of each payout with what was staked. `decide` gets those of each move, and of banking."""
    node = nodes[state]
    if isinstance(node, Paid):
        return {(int(node.multiplier * COIN), staked): Fraction(1)}
    if isinstance(node, Chance):
        return mixed([(weight, brute_force(nodes, decide, after, staked)) for weight, after in node.outcomes])
    moves = [
        brute_force(nodes, decide, after, staked + int(node.costs.get(move, 0) * COIN))
        for move, after in node.moves.items()
    ]
    return decide(moves, [] if node.bank is None else [{(int(node.bank * COIN), staked): Fraction(1)}])


def mixed(weighted):
    chances, total = Counter(), sum(weight for weight, _ in weighted)
    for weight, each in weighted:
        chances.update({outcome: chance * weight / total for outcome, chance in each.items()})
    return chances


def loss(outcomes):
    return sum(chance * (staked - payout) for (payout, staked), chance in outcomes.items()) / COIN


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_any_small_game_equals_a_brute_force(seed):
    rules, nodes = random_game(seed)
    at_random = distribution(rules, policy := parse_policy("random:end"))
    assert at_random.outcomes == brute_force(nodes, lambda moves, _: mixed([(1, each) for each in moves]))
    for bound, pick in zip(bounds(rules), (min, max), strict=True):
        expected = brute_force(nodes, lambda moves, bank, pick=pick: pick(bank + moves, key=loss))
        assert bound.house_edge == loss(expected) == distribution(rules, bound.policy).house_edge
    best = Strategy(rules)
    found = mistakes(best, policy, Budget())
    assert sum(each.cost for each in found) == at_random.house_edge - distribution(rules, best).house_edge
    assert all(dearer.cost >= each.cost > 0 for dearer, each in zip(found, found[1:], strict=False))  # noqa: RUF007


def test_a_round_that_would_take_more_than_its_game_says_is_a_mistake():
    class Greedy(Game):
        name, moves, max_win, max_staked = "greedy", ("more", "stop"), 1, 2

        def start(self):
            return 0

        def node(self, paid):
            return Paid(1) if paid == 2 else Choice({"more": paid + 1, "stop": 2}, costs={"more": 1})

    with pytest.raises(GameError, match="would take 3 stakes"):
        distribution(Variant(Greedy).rules({}, COIN), parse_policy("end"))


@cache
def blackjack():
    best = Strategy(rules_of("blackjack"))
    return best, distribution(best.rules, best)


def test_the_published_figures_of_blackjack():
    exact = blackjack()[1]
    figures = [f"{float(figure):.12f}" for figure in (exact.house_edge, exact.mean_staked, exact.rtp)]
    assert figures == ["0.005703880123", "1.126934792738", "0.994938589030"]


def test_the_chart_is_basic_strategy():
    found = chart(advice(blackjack()[0]))
    letters = {"hit": "H", "stand": "S", "double": "D", "split": "P"}
    assert list(found["hard 12"]) == [*map(str, range(2, 11)), "A"]
    published = {
        "hard 9": "HDDDDHHHHH",
        "hard 12": "HHSSSHHHHH",
        "soft 18": "SDDDDSSHHH",
        "pair 9": "PPPPPSPPSS",
    }
    assert {row: "".join(map(letters.get, found[row].values())) for row in published} == published


@pytest.mark.parametrize(("bias", "least", "most"), [(0, 0, 3), (0.06, 97, 100), (-0.06, 97, 100)])
def test_a_verdict_allows_for_the_luck_of_the_stakes_too(bias, least, most):
    exact = blackjack()[1]
    chances = np.array([float(p) * (1 + bias * (payout > 0)) for (payout, _), p in exact.outcomes.items()])
    runs = np.random.default_rng(1).multinomial(100_000, chances / chances.sum(), 100).tolist()
    tallies = [tally_of(zip(exact.outcomes, run, strict=True)) for run in runs]
    assert least <= sum(not judge(exact, tally, 0.01).passed for tally in tallies) <= most
    if not bias:
        assert (
            88
            <= sum(low < exact.rtp < high for low, high in (interval(exact, each) for each in tallies))
            <= 99
        )


def test_the_floor_is_a_share_of_all_that_is_staked():
    exact = blackjack()[1]
    share = float(exact.chances[8 * COIN])
    assert Floor(exact, 1).at(share) == pytest.approx(
        float((exact.mean_payout - 8 * share) / exact.mean_staked)
    )


def test_the_score_counts_further_stakes():
    rules, source, tally = rules_of("blackjack"), luck(random.Random(1)), Tally()
    policy = parse_policy("order=2:end")
    for _ in range(1_500):
        tally.score.round(played := play_out(Round(rules, source), policy, source), source)
        tally.count(played.payout, played.staked)
    scored, exact = judge_score(rules, tally, 0.001), distribution(rules, policy)
    assert tally.score.staked == tally.staked / COIN > 2_500
    assert scored.passed
    assert abs(scored.expected - exact.rtp) < 4 * exact.rtp_deviation / math.sqrt(1_500)
