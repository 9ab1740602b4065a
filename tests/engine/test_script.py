"""Rounds with the same moves, played from memory where they can be."""

import pytest

from sapper import Chance, Choice, Paid
from sapper_engine.rules.draw import words
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round
from sapper_engine.rules.script import script
from tests.engine.play import game_of, record_of, rules_of, shown

DOUBLE = 2


@pytest.mark.parametrize(
    ("name", "options", "moves", "then_bank"),
    [
        ("pattern", {"mines": 1}, [0, 5, 9], True),
        ("classic", {"cells": 9, "mines": 2}, [0, 1], False),
        ("ladder", {}, [0, 0], True),
        ("cascade", {}, [], False),
        ("towers", {}, [0, 1, 2], True),
        ("hilo", {}, [0], True),
        ("dice", {}, [], False),
        ("blackjack", {}, [DOUBLE], False),
    ],
)
@pytest.mark.parametrize("limit", [200, 500_000])
def test_a_scripted_round_is_the_ordinary_round(name, options, moves, then_bank, limit, monkeypatch):
    monkeypatch.setattr("sapper_engine.rules.memo.LIMIT", limit)
    rules = rules_of(name, **options)
    # Each seed comes again, to be recalled.
    for spare in (COIN, None, COIN - 1):
        for seed in map(str, range(40)):
            plain = Round(rules, words(seed, "abc"))
            plain.play_on(moves, then_bank, spare)
            scripted = script(rules, moves, then_bank).play(seed, "abc", spare)
            assert (record_of(scripted, seed), scripted.path) == (record_of(plain, seed), plain.path)


def test_equal_rounds_are_played_once():
    one = script(rules_of("towers"), [0, 0], True)
    assert len({one.play(str(seed), "") for seed in range(200)}) == 1 + 2 * 3


def test_a_round_with_more_draws_than_one_block_has_words_is_the_ordinary_round():
    def toss(_, state):
        # Its bits are a 1 and then the tosses so far.
        state = state or 1
        return Paid(state % 2) if state >> 9 else Chance([(1, 2 * state), (1, 2 * state + 1)])

    rules = game_of(toss).rules({}, COIN)
    for seed in [*map(str, range(40))] * 2:
        assert script(rules, [], False).play(seed, "").path == Round(rules, words(seed, "")).path


def test_a_remembered_round_is_not_given_to_a_wallet_that_cannot_pay_for_it():
    nodes = [Choice({"go": 1}, bank=1, costs={"go": 1}), Chance([(1, 2)]), Paid(2)]
    one = script(game_of(lambda _, state: nodes[state], max_staked=2).rules({}, COIN), [0], False)
    paid = one.play("seed", "")
    assert one.play("other", "", COIN) is paid
    short = one.play("seed", "", COIN - 1)
    assert (paid.staked, short.staked, short.is_open) == (2 * COIN, COIN, True)


def test_a_round_that_stays_open_is_ones_own_and_goes_on_with_its_own_draws():
    rules = rules_of("hilo")
    script(rules, [], False).play("seed", "")
    for move in (0, 1):
        scripted, plain = script(rules, [], False).play("seed", ""), Round(rules, words("seed", ""))
        for played in (scripted, plain):
            played.play(move)
        assert shown(scripted) == shown(plain)
