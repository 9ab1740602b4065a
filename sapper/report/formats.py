"""Values as people read them."""

from collections.abc import Callable, Sequence


def plain(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{name}={item}" for name, item in value.items())
    return str(value)


def count(value: int) -> str:
    return f"{value:,}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def multiplier(value: float) -> str:
    return f"{value:,.4f}".rstrip("0").rstrip(".") + "×"


def percent(digits: int = 2) -> Callable[[float], str]:
    return lambda share: f"{100 * share:,.{digits}f}%"


def span(digits: int = 2) -> Callable[[Sequence[float]], str]:
    """Two shares, in percent."""
    return lambda ends: f"{100 * ends[0]:,.{digits}f}–{100 * ends[1]:,.{digits}f}"
