"""What a policy returns to end its round."""

from enum import Enum
from typing import Final


class Bank(Enum):
    BANK = "BANK"

    def __repr__(self) -> str:
        return "sapper.BANK"


BANK: Final = Bank.BANK
