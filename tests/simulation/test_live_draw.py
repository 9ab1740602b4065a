from itertools import combinations, cycle

import numpy as np
import pytest
from scipy import stats

from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.games.ladder import game as ladder
from sapper_engine.games.mines import classic, pattern
from sapper_engine.games.simulations import simulation_of
from sapper_engine.rules import draw as draws
from sapper_engine.rules.draw import below, words
from sapper_engine.rules.money import COIN
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.live_draw import IMPOSSIBLE
from sapper_engine.simulation.streams import Stream
from tests.games import loading

# Stricter than any audit: 0.0002, halved, over twelve tests.
LEAST = 8e-6


def p_values(game, deals, seed="test", settings=None, **options):
    variant = Variant(SHIPPED[game], settings) if game in SHIPPED else loading.variant(game)
    rules = variant.rules(options, COIN)
    draw, seeds = simulation_of(rules).live_draw(deals), Stream(seed, "seeds")
    for dealt in range(0, deals, 10_000):
        draw.add(seeds, min(10_000, deals - dealt))
    return {test.name: test.p_value for test in draw.tests()}


def failed(*arguments, **options):
    return {name for name, p in p_values(*arguments, **options).items() if p < LEAST}


def test_a_modulo_bias_fails(monkeypatch):
    monkeypatch.setattr(draws, "below", lambda source, n: (next(source) >> 20) % n)
    assert "uniformity" in failed("pattern", 60_000, mines=6)


def test_boards_come_through_hmac_from_the_seeds(monkeypatch):
    seen = []
    monkeypatch.setattr(draws, "below", lambda source, n: seen.append(next(source)) or 0)
    p_values("pattern", 2)
    seeds = Stream("test", "seeds").peek(16)[:16].tobytes().hex()
    assert seen == [next(words(seed, "audit")) for seed in (seeds[:64], seeds[64:])]


def test_a_uniform_draw_that_repeats_itself_fails_the_tests_of_order(monkeypatch):
    last = [0]

    def sticky(source, n):
        last[0] = below(source, n) if below(source, 10) else last[0]
        return last[0]

    monkeypatch.setattr(draws, "below", sticky)
    assert failed("pattern", 10_000, mines=12) == {"runs", "serial correlation"}


def test_a_cell_that_is_spared_fails_on_a_board_too_large_to_list(monkeypatch):
    honest, turns = classic.Classic.deal_ahead, cycle([True, False])

    def deal(self, source):
        board = honest(self, source)
        return honest(self, source) if board >> 63 and next(turns) else board

    monkeypatch.setattr(classic.Classic, "deal_ahead", deal)
    assert "cell frequencies" in failed("classic", 5_000, cells=64, mines=10)


def test_one_illegal_board_fails(monkeypatch):
    monkeypatch.setattr(pattern.Pattern, "deal_ahead", lambda self, source: 0b10011)
    assert failed("pattern", 1, mines=3) == {"impossible deals"}


def test_a_ladder_that_is_too_steep_fails(monkeypatch):
    rules = Variant(SHIPPED["ladder"]).rules({}, COIN)
    draw = simulation_of(rules).live_draw(5_000)
    honest = ladder.Ladder.threshold
    monkeypatch.setattr(ladder.Ladder, "threshold", lambda self, rung: honest(self, rung) * 96 // 100)
    draw.rules = Variant(SHIPPED["ladder"]).rules({}, COIN)
    draw.add(Stream("test", "seeds"), 5_000)
    assert draw.tests()[0].p_value < LEAST


def test_an_honest_draw_gives_uniform_p_values():
    runs = [p_values("pattern", 1_000, seed=str(seed), mines=10) for seed in range(80)]
    for name in ("uniformity", "runs", "serial correlation"):
        assert stats.kstest([run[name] for run in runs], "uniform").pvalue > 0.001
    assert sum(run["cell frequencies"] < 0.05 for run in runs) <= 10


def test_the_draws_of_any_game_give_uniform_p_values():
    runs = [p_values("craps", 300, seed=str(seed)) for seed in range(60)]
    for name in ("uniformity", "runs", "serial correlation"):
        assert stats.kstest([run[name] for run in runs], "uniform").pvalue > 0.001


def test_a_word_that_is_used_twice_within_a_round_fails_the_tests_of_order(monkeypatch):
    def doubled(*seeds):
        return (word for word in words(*seeds) for _ in range(2))

    monkeypatch.setattr("sapper_engine.simulation.live_draw.words", doubled)
    assert {"runs", "serial correlation"} <= failed("lottery", 300)


@pytest.mark.parametrize("rtp", ["0.97", "0.01", "0.000000001"])
def test_an_honest_ladder_passes_however_rare_its_top(rtp):
    assert not failed("ladder", 1_000, settings={"rtp": rtp})


def test_every_classic_board_has_a_rank_of_its_own():
    rules = Variant(SHIPPED["classic"]).rules({"cells": 16, "mines": 3}, COIN)
    boards = [sum(1 << cell for cell in mines) for mines in combinations(range(16), 3)]
    fine, coarse = (simulation_of(rules).live_draw(deals) for deals in (10**6, 5_000))
    assert sorted(fine.classify(boards)) == list(range(560))
    assert np.bincount(coarse.classify(boards)) / 560 == pytest.approx(coarse.chances)
    assert fine.classify([0b11, 0b1111, 0b111 | 1 << 16]).tolist() == [IMPOSSIBLE] * 3
