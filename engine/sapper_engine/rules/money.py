"""Amounts are integers of micros. No float touches one."""

import re
from decimal import Decimal
from fractions import Fraction

from sapper_engine.errors import Refused, quoted

COIN = 1_000_000
CENT = COIN // 100
OPENING_BALANCE = 1_000 * COIN
REFILL_BELOW = 10 * COIN
MAX_STAKE = 10_000 * COIN
# Every amount stays below this, so that JavaScript and Lua hold it exactly.
AMOUNT_LIMIT = 2**53

_COINS = re.compile(r"[0-9]{1,16}(?:[.,][0-9]{0,6})?|[.,][0-9]{1,6}")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


def refilled(balance: int) -> int:
    """The balance after a refill: the opening coins, and the carry."""
    if balance >= REFILL_BELOW:
        raise Refused(
            "cannot_refill",
            f"a refill needs a balance under {format_coins(REFILL_BELOW)} coins, not {format_coins(balance)}",
        )
    return OPENING_BALANCE + balance % COIN


def parse_coins(typed: str | int | Decimal) -> int:
    """Micros from coins as a person types them: `2`, `2.50`, `2,5` or `1 000`."""
    text = re.sub(r"[\s_]", "", str(typed))
    if _THOUSANDS.fullmatch(text):
        raise Refused("bad_stake", f"{quoted(text)} can be read two ways: write it without the comma")
    if not _COINS.fullmatch(text):
        raise Refused(
            "bad_stake", f"{quoted(str(typed))} is not an amount of coins: write a number, such as 1"
        )
    return int(Fraction(text.replace(",", ".")) * COIN)


def format_coins(micros: int) -> str:
    """An amount in coins, exactly, with two decimals at least if it has any."""
    whole, carry = divmod(abs(micros), COIN)
    decimals = f".{carry:06d}".rstrip("0").ljust(3, "0") if carry else ""
    return f"{'-' if micros < 0 else ''}{whole}{decimals}"
