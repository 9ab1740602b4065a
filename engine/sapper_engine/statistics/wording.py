"""Verdicts as people read them."""

from collections.abc import Sequence

# A band that is wider than this would pass a game that kept half of what it owed.
_WIDEST_BAND = 1.0
TOO_FEW = "too few rounds to tell"


def verdict_in_words(verdict: str | None, band: Sequence[float] | None) -> str:
    """A pass says nothing if nearly any return would have got it. The band is in shares, around 1."""
    if verdict is None or (verdict == "pass" and band and band[1] - band[0] >= _WIDEST_BAND):
        return TOO_FEW
    return verdict
