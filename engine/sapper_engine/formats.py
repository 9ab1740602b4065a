"""Values as people read them."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction


def plain(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{name}={_brief(item)}" for name, item in value.items())
    return str(value)


def _brief(value: object) -> str:
    """A setting can be a whole paytable."""
    text = f"[{','.join(map(_brief, value))}]" if isinstance(value, list) else " ".join(str(value).split())
    return text if len(text) <= 80 else text[:20] + "…"


def terms(stake: str, settings: Mapping[str, object]) -> str:
    """What a report's figures hold for."""
    return ", ".join(f"{name} = {_brief(value)}" for name, value in {"stake": stake, **settings}.items())


def count(value: int) -> str:
    return f"{value:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def multiplier(value: float) -> str:
    return f"{value:,.4f}".rstrip("0").rstrip(".") + "×"


def prize(stakes: int | Fraction) -> str:
    """To two decimals, rounded down, so that it never promises more than is paid."""
    return f"{int(100 * stakes) / 100:.7g}×"


def percent(digits: int = 2) -> Callable[[float], str]:
    return lambda share: f"{100 * share:,.{digits}f}%"


def span(digits: int = 2) -> Callable[[Sequence[float]], str]:
    """Two shares, in percent."""
    return lambda ends: f"{100 * ends[0]:,.{digits}f}–{100 * ends[1]:,.{digits}f}"


def verdict(passed: bool) -> str:
    return "pass" if passed else "fail"
