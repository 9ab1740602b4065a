from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sapper_engine.errors import Refused
from sapper_engine.games.mines.cells import mask_of
from sapper_engine.rules.masks import cells_of
from sapper_engine.rules.money import format_coins, parse_coins, refilled


@pytest.mark.parametrize(
    ("typed", "micros"),
    [
        ("1", 1_000_000),
        ("2.50", 2_500_000),
        ("2,5", 2_500_000),
        (".01", 10_000),
        ("0.000001", 1),
        (" 1 000 ", 1_000_000_000),
        ("10_000", 10_000_000_000),
        ("0,125", 125_000),
        (Decimal("1.10"), 1_100_000),
        (3, 3_000_000),
    ],
)
def test_coins_are_read_exactly(typed, micros):
    assert parse_coins(typed) == micros


@pytest.mark.parametrize(
    "typed", ["", ".", "-1", "1e3", "nan", "1.0000001", "1,000", "1.2.3", "٣", "9" * 17, True]
)
def test_what_is_no_clear_amount_is_refused(typed):
    with pytest.raises(Refused) as refusal:
        parse_coins(typed)
    assert refusal.value.code == "bad_stake"


@pytest.mark.parametrize(
    ("micros", "text"), [(0, "0"), (1, "0.000001"), (1_500_000, "1.50"), (-250_000, "-0.25"), (10**9, "1000")]
)
def test_coins_are_written_exactly(micros, text):
    assert format_coins(micros) == text


@given(st.integers(0, 2**53))
def test_writing_and_reading_loses_no_micro(micros):
    assert parse_coins(format_coins(micros)) == micros


def test_a_refill_keeps_the_carry_and_needs_under_ten_coins():
    assert refilled(7_250_000) == 1_000_250_000
    assert refilled(0) == 1_000_000_000
    assert refilled(9_999_999) == 1_000_999_999
    with pytest.raises(Refused) as refusal:
        refilled(10_000_000)
    assert refusal.value.code == "cannot_refill"


@given(st.sets(st.integers(0, 63)) | st.sets(st.integers(0, 16)))
def test_a_mask_holds_its_cells(cells):
    assert cells_of(mask_of(cells)) == tuple(sorted(cells))
