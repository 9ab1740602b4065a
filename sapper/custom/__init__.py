"""Policies from a user's own file: one class, whose `move(view)` returns a cell or `BANK`."""

from enum import Enum
from typing import Final


class Bank(Enum):
    BANK = "BANK"

    def __repr__(self) -> str:
        return "sapper.BANK"


BANK: Final = Bank.BANK
