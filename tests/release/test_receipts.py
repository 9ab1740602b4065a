"""Receipts that a player has kept must go on proving what they proved."""

from pathlib import Path

from tests.cli.in_process import sapper

KEY = "e-9a67LpIor2jQRR-au7Zx76RjEkifX9X-tZgdVDibU"


def test_receipts_of_a_repeat_a_double_a_resumed_round_and_a_table_still_verify():
    result = sapper("verify", Path(__file__).with_name("receipts.jsonl"), "--strict", "--json", "--key", KEY)
    assert (result.code, result.json()["signed"]) == (0, 7)
