"""The example games, against published figures and counts that are made here."""

import itertools
import random
import runpy
from collections import Counter
from fractions import Fraction
from math import comb, prod
from pathlib import Path

import pytest

import sapper
from sapper import COIN
from sapper.loading.own_games import load_game
from sapper_engine.maths.policy import parse_policy, play_out
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant
from tests.cli.in_process import sapper as command
from tests.games.loading import without_fresh_processes  # noqa: F401
from tests.slots.test_slots import prize_of

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_craps_has_the_published_edge_with_and_without_odds():
    odds, plain = command("odds", "--game", EXAMPLES / "craps.py", "--json").json()["rows"]
    assert [odds["house_edge"], plain["house_edge"]] == pytest.approx([7 / 495] * 2, abs=1e-12)
    assert odds["mean_staked"] == pytest.approx(34 / 9, abs=1e-12)
    assert odds["win_chance"] == pytest.approx(244 / 495, abs=1e-12)


@pytest.mark.parametrize("spots", [2, 6])
def test_keno_pays_by_the_hypergeometric_chances(spots):
    pays, expected = runpy.run_path(str(EXAMPLES / "keno.py"))["PAYS"][spots], Counter()
    for hits in range(spots + 1):
        ways = comb(spots, hits) * comb(40 - spots, 10 - hits)
        expected[pays.get(hits, 0) * COIN] += Fraction(ways, comb(40, 10))
    assert sapper.odds("order=39,7:end", EXAMPLES / "keno.py", spots=spots).distribution == expected


def test_plinko_pays_the_mean_of_all_256_paths():
    for risk, pockets in enumerate(runpy.run_path(str(EXAMPLES / "plinko.py"))["POCKETS"]):
        paid = sum(Fraction(pockets[sum(path)]) for path in itertools.product((0, 1), repeat=8))
        assert sapper.odds("end", EXAMPLES / "plinko.py", risk=risk).rtp == paid / 256 < 1


def test_the_slot_returns_the_sum_over_one_lines_symbols_and_over_its_stars():
    slot = load_game(str(EXAMPLES / "orchard.py"))
    strips = [strip.split() for strip in slot.reels]
    line = type("Line", (), {"rows": 1, "lines": [(0,) * 5], "wild": slot.wild, "scatter": None})
    line.pays = {symbol: prizes for symbol, prizes in slot.pays.items() if symbol != "⭐"}
    paid = 0
    for drawn in itertools.product(*(Counter(strip).items() for strip in strips)):
        # A win needs the first three to fit.
        if len({symbol for symbol, _ in drawn[:3]} - {slot.wild}) < 2:
            line.reels = [[symbol] for symbol, _ in drawn]
            paid += prod(count for _, count in drawn) * prize_of(line, [0] * 5)
    # Each reel has one star, which three of its 32 stops show.
    paid += sum(prize * comb(5, n) * 3**n * 29 ** (5 - n) for n, prize in slot.pays["⭐"].items())
    assert sapper.odds("end", slot).rtp == slot().exact_rtp() == paid / 32**5 < 1


@pytest.mark.parametrize("name", ["craps", "keno", "orchard", "plinko"])
def test_every_state_has_a_scene_of_one_shape(name):
    rules, source = Variant(load_game(str(EXAMPLES / f"{name}.py"))).usual, luck(random.Random(1))
    scenes = [rules.scene(rules.start)]
    for _ in range(20):
        played = play_out(Round(rules, source), parse_policy("random:end"), source)
        scenes += [*played.lead_up(whole=True), played.scene()]
    assert len({tuple(len(getattr(part, "tiles", ())) for part in scene) for scene in scenes}) == 1
    assert len(set(map(repr, scenes))) > 10
