"""Slots, against every way in which their reels can stop."""

import itertools
import random
from collections import Counter
from fractions import Fraction

import pytest

from sapper import COIN, SapperError, Slot
from sapper_engine.rules.variant import Variant


def prize_of(slot, stops):
    """From the rules in words: each line pays its best win, and scatters pay anywhere."""
    shown = [
        [strip[(stop + row) % len(strip)] for row in range(slot.rows)]
        for strip, stop in zip(slot.reels, stops, strict=True)
    ]
    total = Fraction(0)
    for line in slot.lines:
        symbols = [shown[reel][row] for reel, row in enumerate(line)]
        wins = [
            prize
            for symbol, prizes in slot.pays.items()
            for count, prize in prizes.items()
            if symbol != slot.scatter and set(symbols[:count]) <= {symbol, slot.wild}
        ]
        total += Fraction(max(wins, default=0), len(slot.lines))
    scatters = sum(window.count(slot.scatter) for window in shown)
    return total + max(
        (pay for count, pay in slot.pays.get(slot.scatter, {}).items() if count <= scatters), default=0
    )


def slot_with(**members):
    usual = {"name": "slot", "reels": ["A B"] * 3, "rows": 1, "lines": [(0, 0, 0)], "pays": {"A": {3: 7}}}
    return type("Machine", (Slot,), usual | members)


def any_slot(dice):
    reels, rows = dice.randint(1, 4), dice.randint(1, 3)
    paying = [*dice.sample("ABW", dice.randint(1, 3)), "S"]
    return slot_with(
        reels=[dice.sample("ABCWS", 5) + dice.choices("AW", k=dice.randint(0, 1)) for _ in range(reels)],
        rows=rows,
        lines=[[dice.randrange(rows) for _ in range(reels)] for _ in range(dice.randint(1, 5))],
        pays={
            symbol: {dice.randint(1, reels): Fraction(dice.randint(0, 40), 3) for _ in range(3)}
            for symbol in paying
        },
        wild=dice.choice(["W", "W", None]),
        scatter=dice.choice(["S", None]),
    )


@pytest.mark.parametrize("seed", range(25))
def test_play_the_count_and_the_return_all_equal_a_brute_force(seed):
    slot = any_slot(random.Random(seed))
    rules = Variant(slot).rules({}, COIN)
    prizes = {
        stops: prize_of(slot, stops)
        for stops in itertools.product(*(range(len(each)) for each in slot.reels))
    }
    assert {stops: rules.quote(stops) for stops in prizes} == {
        stops: int(COIN * pay) for stops, pay in prizes.items()
    }
    assert slot().distribution() == Counter(prizes.values())
    assert slot().exact_rtp() == sum(prizes.values()) / len(prizes)


def test_a_slot_that_is_too_large_to_count_has_no_distribution(monkeypatch):
    monkeypatch.setattr("sapper_engine.slots.counting._MOST_WORK", 1)
    assert slot_with()().distribution() is None


def test_the_scene_marks_what_won_and_says_why():
    slot = slot_with(reels=["A B", "W B", "B A"], rows=2, lines=[(0, 0, 1), (1, 1, 1)], wild="W")()
    grid, text = slot.scene((0, 0, 0))
    assert [tile.text + "!" * (tile.tone == "good") for tile in grid.tiles] == [
        "A!",
        "W!",
        "B",
        "B",
        "B",
        "A!",
    ]
    assert (grid.columns, text.text) == (3, "3 A pay 3.5×")
    assert [tile.text for tile in slot.scene((1,))[0].tiles] == ["B", "", "", "A", "", ""]


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"lines": []}, "needs `lines`"),
        ({"lines": [(1, 1, 1)]}, "a row from 0 to 0"),
        ({"lines": [(0, 0)]}, "each of the 3 reels"),
        ({"reels": ["AB"] * 3}, "'A' is on no reel"),
        ({"wild": "w"}, "'w' is on no reel"),
        ({"scatter": "B"}, "scatter needs prizes"),
        ({"pays": {"A": {4: 1}}}, "counts, 1 to 3"),
        ({"pays": {"A": [1, 2, 3]}}, "a map from counts"),
        ({"pays": {"A": {3: 1.5}}}, "integers or Fractions"),
    ],
)
def test_a_slip_in_a_slot_is_named(members, words):
    with pytest.raises(SapperError, match=words):
        Variant(slot_with(**members))
