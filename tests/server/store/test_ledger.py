"""The ledger's sums and checks, on entries written out by hand."""

import time

import pytest

from sapper_server.store.books.ledger import Damaged, Totals, decode, now
from tests.server.wire import COIN

OPENED = '["opening",1,0,1000000000]'
ALL_IN = '["stake",2,0,1000000000,"g",{},{},"",""]'


def summed(*lines):
    totals = Totals()
    for entry in decode([line.encode() for line in lines]):
        totals.apply(entry)
    return totals


def test_a_refill_adds_to_the_balance_but_is_no_profit():
    totals = summed(OPENED, ALL_IN, '["end",3,0,7250000,2,"banked",[]]', '["refill",4,0,993000000]')
    assert (totals.balance, totals.refills, totals.profit) == (1_000_250_000, 993 * COIN, -992_750_000)
    assert (totals.day, totals.day_profit, totals.day_rounds) == (0, -992_750_000, 1)


def test_an_empty_ledger_holds_nothing():
    assert summed().balance == 0


def test_a_stake_may_be_one_micro():
    assert summed(OPENED, '["stake",2,0,1,"g",{},{},"",""]').balance == 1000 * COIN - 1


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        (["{"], "can't be read"),
        (['["opening",2,0,1000000000]'], "follows entry 0"),
        (['["opening",1,0,1000000001]'], "opens the wallet"),
        ([OPENED, '["end",2,0,5,1,"banked",[]]'], "not open"),
    ],
)
def test_damage_is_named(lines, says):
    with pytest.raises(Damaged, match=says):
        summed(*lines)


def test_entries_are_dated_in_unix_milliseconds(monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: 1_798_174_587_001_999_999)
    assert now() == 1_798_174_587_001
