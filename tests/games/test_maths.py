"""The solvers on anyone's game, against closed forms and a brute force that knows only the contract."""

import math
import random
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from sapper import Chance, Choice, Game, Paid
from sapper.loading.rows import load_policy
from sapper_engine.errors import TooLarge
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.optimal import best_chance, bounds
from sapper_engine.maths.policy import parse_policy, play_out
from sapper_engine.maths.sampling import sample
from sapper_engine.rules.draw import luck, words
from sapper_engine.rules.money import COIN
from sapper_engine.rules.odds import odds
from sapper_engine.rules.round import Round
from sapper_engine.rules.table import Budget
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.estimate import summarise
from sapper_engine.statistics.score import Score, steps_of
from tests.games.loading import rules


def rtp(game, policy, budget=None):
    return distribution(game, load_policy(policy, game), budget).rtp


@pytest.mark.parametrize(("moves", "draws", "payout"), [([0, 0], [1, 2], 2_205_000), ([2, 2], [1, 2], 0)])
def test_the_published_draws_of_towers(moves, draws, payout):
    played = Round(rules("tower"), words("server seed", "client seed"))
    for move in moves:
        played.play(move)
    assert ([drawn for drawn, _ in played.draws], played.rules.quote(played.state)) == (draws, payout)


def test_the_published_bounds_of_towers():
    best, worst = bounds(rules("tower"))
    assert (best.value, f"{float(worst.value):.7%}") == (Fraction("0.98"), "97.9999956%")


@pytest.mark.parametrize(
    ("name", "policy", "expected"),
    [
        ("coin", "end", Fraction("0.97")),
        ("coin", "best", Fraction("0.97")),
        ("craps", "end", 2 * Fraction(244, 495)),
        ("gauntlet", "first:1", Fraction(15, 16) ** 3),
        ("gauntlet", "best", Fraction("0.95") ** 3),
        ("gauntlet", "riskiest:end", Fraction("0.95") ** 3),
        ("wheel", "first:2", Fraction("0.96") ** 2),
        ("guess", "random:2", Fraction("0.9")),
        ("flips", "first:end", Fraction(12, 13)),
        ("flips", "order=1:end", 1 - Fraction(math.comb(24, 12), 2**24)),
        ("maze", "order=7:3", Fraction("0.95") * Fraction("0.99") ** 3),
        ("retry", "first:1", Fraction("0.65")),
        ("retry", "order=1:end", Fraction(1, 2)),
        ("retry", "best", Fraction("0.8")),
    ],
)
def test_returns_that_have_a_closed_form(name, policy, expected):
    assert expected - Fraction(1, COIN) < rtp(rules(name), policy) <= expected


def test_a_loop_of_chance_has_exact_bounds():
    assert [optimum.value for optimum in bounds(rules("craps"))] == [Fraction(488, 495)] * 2


def test_what_is_too_large_is_said_to_be_and_is_estimated():
    for name, policy in (("lottery", "end"), ("maze", "random:end")):
        with pytest.raises(TooLarge):
            rtp(rules(name), policy, Budget(5_000))
        with pytest.raises(TooLarge):
            bounds(rules(name), Budget(5_000))
    found = summarise(rules("lottery"), sample(rules("lottery"), parse_policy("end"), work=20_000))
    assert abs(found.rtp - 0.9) < 2 * found.margin < 0.07


def test_odds_give_the_mean_of_several_wins():
    wheel = rules("wheel")
    assert odds(wheel, wheel.start) == [(0, 0.6, 1_600_000, 0, True)]


@pytest.mark.parametrize(("name", "mean"), [("lottery", 0.9), ("guess", 0.9), ("gauntlet", 0.9438**3)])
def test_the_score_expects_what_the_game_returns_and_notices_kept_wins(name, mean):
    game, source = rules(name), luck(random.Random(1))
    honest, robbed = Score(), Score()
    for number in range(2_000):
        played = play_out(Round(game, source), parse_policy("random:1"), source)
        honest.round(played, source)
        if not played.payout or number % 2:
            robbed.round(played, source)
    assert honest.rounds == 2_000
    assert honest.expected_return / 2_000 == pytest.approx(mean, abs=0.1)
    assert (honest.alarming(0.001), robbed.alarming(0.001)) == (False, True)


@pytest.mark.parametrize("name", ["wheel", "guess", "gauntlet"])
def test_steps_that_repeat_score_as_they_would_one_by_one(name):
    game, source = rules(name), luck(random.Random(2))
    rounds = [play_out(Round(game, source), parse_policy("random:1"), source) for _ in range(300)]
    together, expected = Score(), Score()
    for steps, times in Counter(steps_of(played, 0) for played in rounds).items():
        assert together.follow(steps, source, times)
    for played in rounds:
        expected.round(played, source)
    assert astuple(together) == pytest.approx(astuple(expected))


def random_game(seed):
    """Any layered game. Each state has a twin with the same future, which `canonical` merges."""
    dice, nodes = random.Random(seed), {}
    for level in range(6):
        for place in range(3):
            following = [(level + 1, dice.randrange(3), dice.randrange(2)) for _ in range(dice.randint(1, 3))]
            prize = Fraction(dice.randrange(5), dice.randint(2, 7))
            kind = "paid" if level == 5 else dice.choice(["chance", "chance", "choice", "choice", "paid"])
            nodes[level, place] = {
                "chance": Chance((dice.randint(1, 9), state) for state in following),
                "choice": Choice(dict(enumerate(following)), dice.choice([None, prize + 2])),
                "paid": Paid(prize),
            }[kind]

    class Random(Game):
        name, moves, max_win = "random", (0, 1, 2), 4

        def start(self):
            return 0, 0, 0

        def node(self, state):
            return nodes[state[:2]]

        def canonical(self, state):
            return *state[:2], 0

    return Random


def brute_force(game, state, decide, steps=0):
    """The chance of each payout. `decide` gets a state, the steps, and a function for each way on."""
    node = game.node(state)
    if isinstance(node, Paid):
        return Counter({int(node.multiplier * COIN): Fraction(1)})
    if isinstance(node, Choice):
        ways = {move: brute_force(game, after, decide, steps + 1) for move, after in node.moves.items()}
        banked = {} if node.bank is None else {"bank": Counter({int(node.bank * COIN): Fraction(1)})}
        return decide(state, steps, ways | banked)
    chances, total = Counter(), sum(weight for weight, _ in node.outcomes)
    for weight, after in node.outcomes:
        for payout, chance in brute_force(game, after, decide, steps).items():
            chances[payout] += chance * weight / total
    return chances


class Partial:
    """It tells twins apart, so the solver must not merge them for it."""

    name, stateless = "partial", True

    def choices(self, view):
        return () if view.can_bank and view.steps == 2 else (view.eligible[-view._state[2]],)

    @staticmethod
    def decide(state, steps, ways):
        return ways["bank" if "bank" in ways and steps == 2 else [m for m in ways if m != "bank"][-state[2]]]


@given(st.integers(0, 2**32))
def test_any_small_game_equals_a_brute_force(seed):
    game = Variant(random_game(seed)).rules({}, COIN)

    def extreme(pick, worth):
        def mean(chances):
            return sum(worth(payout) * chance for payout, chance in chances.items())

        return mean(brute_force(game.game, game.start, lambda _, __, ways: pick(ways.values(), key=mean)))

    assert distribution(game, Partial()).chances == brute_force(game.game, game.start, Partial.decide)
    for optimum, pick in zip(bounds(game), (max, min), strict=True):
        assert optimum.value == Fraction(extreme(pick, int), COIN) == distribution(game, optimum.policy).rtp
    assert best_chance(game, Fraction(1))[0] == extreme(max, lambda payout: payout >= COIN)


@given(st.lists(st.integers(1, 5), min_size=2, max_size=2), st.integers(2, 12), st.data())
def test_a_walk_that_loops_equals_the_gamblers_ruin(weights, goal, data):
    (up, down), begin = weights, data.draw(st.integers(1, goal - 1))

    class Walk(Game):
        name, max_win = "walk", 1

        def start(self):
            return begin

        def node(self, at):
            return Paid(at // goal) if at in (0, goal) else Chance([(up, at + 1), (3, at), (down, at - 1)])

    odds = Fraction(down, up)
    expected = Fraction(begin, goal) if up == down else (1 - odds**begin) / (1 - odds**goal)
    assert rtp(Variant(Walk).rules({}, COIN), "end") == expected


def test_a_round_is_banked_or_forfeited_at_its_limit_of_moves():
    played = play_out(Round(rules("retry"), iter(())), parse_policy("order=1:end"), iter(()))
    assert (len(played.moves), played.status, played.payout) == (1_000, "banked", COIN // 2)

    class Treadmill(Game):
        name, moves, max_win = "treadmill", ("step",), 1

        def start(self):
            return 0

        def node(self, steps):
            return Choice({"step": steps + 1}) if steps <= 1_000 else Paid(1)

    game = Variant(Treadmill).rules({}, COIN)
    assert play_out(Round(game, iter(())), parse_policy("end"), iter(())).status == "forfeited"
    assert rtp(game, "end") == bounds(game).best.value == 0
