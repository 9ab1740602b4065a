"""A check that several games make of their settings."""

from fractions import Fraction


def check_share(name: str, share: Fraction, *, too_high: str, too_low: str) -> None:
    """Refuse a setting that is not from 0 to 1."""
    if not 0 <= share <= 1:
        raise ValueError(f"{name} = {float(share):.10g} {too_high if share > 1 else too_low}")
