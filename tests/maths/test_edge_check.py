"""Whether a player can beat a game: solved where that can be done, and otherwise sampled."""

from fractions import Fraction
from itertools import product

import pytest

from sapper import Chance, Choice, Game, Paid
from sapper_engine.errors import GameError, TooLarge
from sapper_engine.maths import edge_check
from sapper_engine.maths.edge_check import Edge, check_edge, solve_edge
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.policy import parse_policy
from sapper_engine.maths.sampling import shows_edge
from sapper_engine.rules.money import CENT, COIN
from sapper_engine.rules.variant import Variant
from tests.engine.play import rules_of

# A reel of 32 stops, and what three, four and five of a kind pay from the left.
REEL = "A" * 10 + "B" * 8 + "C" * 6 + "D" * 5 + "E" * 2 + "F"
PAYS = {"A": (5, 15, 50), "B": (8, 30, 100), "C": (12, 50, 200), "D": (15, 80, 400), "E": (50, 300, 2000)}


def made(node, stake=COIN, **members):
    members = {"name": "made", "max_win": 5_000, "start": lambda _: (), "node": node, **members}
    return Variant(type("Made", (Game,), members)).rules({}, stake)


def line_pays(symbols):
    run = next((place for place, symbol in enumerate(symbols) if symbol != symbols[0]), 5)
    return PAYS.get(symbols[0], (0, 0, 0))[run - 3] if run >= 3 else 0


def slot(rtp, **members):
    """Five reels, so 32⁵ outcomes, with its pays scaled to this RTP."""
    plain = sum(
        line_pays(line)
        * Fraction(REEL.count(line[0]), 32) ** 3
        * REEL.count(line[3])
        * REEL.count(line[4])
        / 32**2
        for line in (symbol * 3 + "".join(rest) for symbol in PAYS for rest in product("ABCDEF", repeat=2))
    )

    def node(_, stops):
        if len(stops) < 5:
            return Chance((1, (*stops, stop)) for stop in range(32))
        return Paid(line_pays([REEL[stop] for stop in stops]) * Fraction(rtp) / plain)

    return made(node, **members)


def flip(prize, **more):
    return made(lambda game, won: Chance([(1, 0), (1, 1)]) if won == () else Paid(won * prize(game)), **more)


def test_a_slot_that_is_too_large_to_solve_and_returns_124_percent_is_found_out():
    with pytest.raises(TooLarge):
        solve_edge(slot("1.24"), 5_000)
    verdict, reason, every_stake = check_edge(slot("1.24"), 5_000)
    assert (verdict, every_stake, "sampled rounds" in reason) == (Edge.FOUND, True, True)


def test_a_sample_never_clears_a_game_nor_condemns_a_fair_one(monkeypatch):
    monkeypatch.setattr(edge_check, "_ALL_WORK", 10_000)
    assert check_edge(slot("1"), 5_000).verdict is Edge.UNKNOWN


def test_one_jackpot_proves_nothing():
    assert not shows_edge(slot("1"), {(5_000 * COIN, COIN): 1, (0, COIN): 99})


@pytest.mark.parametrize("generous", [1, 2])
def test_an_edge_behind_one_move_of_a_large_game_is_found(generous):
    def node(_, state):
        if not state:
            return Choice({move: (move,) for move in range(3)})
        if len(state) < (2 if state[0] else 7):
            return Chance((1, (*state, n)) for n in range(8))
        return Paid(state[1] % 2 * (Fraction(5, 2) if state[0] == generous else 1))

    found = check_edge(made(node, moves=(0, 1, 2)), 1_000)
    assert found[:2] == (Edge.FOUND, f"returns 125% to the policy order={generous}:1")


def test_an_edge_that_takes_a_look_ahead_is_found():
    def node(_, state):
        """A die says which of two moves pays well. Playing on after that only makes the game large."""
        if len(state) % 2 == 0:
            return Chance((1, (*state, face)) for face in range(6))
        if len(state) == 1:
            return Choice({move: (*state, move) for move in (0, 1)})
        prize = Fraction(3, 2) if state[0] % 2 == state[1] else Fraction(1, 10)
        return Paid(0) if len(state) == 11 else Choice({0: (*state, 0)}, bank=prize if len(state) == 3 else 0)

    assert check_edge(made(node, moves=(0, 1)), 1_000)[:2] == (
        Edge.FOUND,
        "returns 150% to the policy greedy",
    )


@pytest.mark.parametrize(
    ("rules", "verdict", "every_stake"),
    [
        (flip(lambda _: Fraction("1.94")), Edge.NONE, True),
        (flip(lambda _: 2), Edge.NONE, True),
        (flip(lambda _: Fraction("2.5")), Edge.FOUND, True),
        # Rounding hides this edge at a small stake, and not at a large one.
        (flip(lambda _: Fraction("2.00001"), stake=CENT), Edge.NONE, False),
        (flip(lambda _: Fraction("2.00001")), Edge.FOUND, False),
        (flip(lambda game: 3 if game.stake >= 100 * COIN else 1), Edge.NONE, False),
        (rules_of("classic"), Edge.NONE, True),
        (rules_of("ladder"), Edge.NONE, False),
        (rules_of("cascade"), Edge.NONE, True),
    ],
)
def test_a_verdict_holds_at_every_stake_only_where_it_must(rules, verdict, every_stake):
    assert check_edge(rules)[::2] == (verdict, every_stake)


@pytest.mark.parametrize(("cost", "verdict"), [(1, Edge.NONE), (Fraction(1, 4), Edge.FOUND)])
def test_further_stakes_count_against_the_prize(cost, verdict):
    def node(_, state):
        return Paid(Fraction(state, 2)) if state else Choice({"keep": 1, "raise": 3}, costs={"raise": cost})

    assert check_edge(made(node, moves=("keep", "raise"), max_staked=2)).verdict is verdict


def test_a_canonical_that_hides_an_edge_is_a_mistake():
    def node(_, state):
        return Chance([(1, 1), (1, 2)]) if state == () else Paid((0, 0, 9)[state])

    with pytest.raises(GameError, match=r"canonical\(\) merges it with 1"):
        check_edge(made(node, canonical=lambda _, state: state and 1))


def test_a_stated_distribution_is_used_unless_the_nodes_contradict_it():
    def node(_, flips):
        return Chance((1, (*flips, side)) for side in (0, 1)) if len(flips) < 30 else Paid(flips[-1] * 3)

    true, false = (made(node, distribution=lambda _, lost=lost: {0: lost, 3: 1}) for lost in (1, 3))
    assert distribution(true, parse_policy("end")).rtp == Fraction(3, 2)
    assert check_edge(true, 1_000)[:2] == (Edge.FOUND, "returns 150%")
    with pytest.raises(GameError, match=r"mistake in distribution\(\)"):
        check_edge(false, 1_000)
