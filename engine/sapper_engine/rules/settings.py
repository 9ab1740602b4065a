"""A game's settings: from what an operator typed, or a round recorded, to what the game computes with."""

import re
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from typing import Any, NamedTuple

from sapper_engine.errors import quoted

_MAX_ITEMS = 1_000
_PLACES = 9
_DECIMAL = re.compile(r"[-+]?([0-9]{1,18}\.?[0-9]{0,40}|\.[0-9]{1,40})([eE][-+]?[0-9]{1,9})?")
_RATIO = re.compile(r"(-?[0-9]{1,40}) ?/ ?(0*[1-9][0-9]{0,40})")


class Setting(NamedTuple):
    value: Any
    # As JSON, for the `games` reply and for each round's record. Reading it gives itself again.
    published: Any


def read_setting(name: str, given: object, default: object) -> Setting:
    """The default says what kind of value is taken. Raises `ValueError`, in the operator's words."""
    return _read(name, given, default, _has_fraction(default))


def _read(name: str, given: object, like: object, fractions: bool) -> Setting:
    if isinstance(like, tuple):
        if not isinstance(given, tuple | list) or len(given) > _MAX_ITEMS:
            raise ValueError(f"{name} takes a list of up to {_MAX_ITEMS:,} items, not {quoted(given)}")
        items = [
            _read(f"{name}[{place}]", item, like[min(place, len(like) - 1)] if like else 0, fractions)
            for place, item in enumerate(given)
        ]
        return Setting(tuple(item.value for item in items), [item.published for item in items])
    if isinstance(like, StrEnum):
        return _read_word(name, given, type(like))
    if type(like) is str:
        if type(given) is not str:
            raise ValueError(f"{name} takes text, such as {like!r}, not {quoted(given)}")
        return Setting(like, like) if given.casefold() == like.casefold() else Setting(given, given)
    if type(like) not in (int, Fraction):
        raise ValueError(
            f"the default of {name} must be an integer, a Fraction, a StrEnum or a tuple, not {quoted(like)}"
        )
    # Spreadsheets and pandas write 12 back as 12.0.
    if (
        type(like) is int
        and isinstance(given, float | Decimal)
        and abs(float(given)) < 2**53
        and not given % 1
    ):
        given = int(given)
    if type(like) is int and type(given) is int and abs(given) < 2**63:
        return Setting(given, given)
    if not fractions:
        raise ValueError(f"{name} takes a whole number, such as {like}, not {quoted(_typed(given))}")
    return _read_fraction(name, given)


def _read_word(name: str, given: object, words: type[StrEnum]) -> Setting:
    for word in words:
        if isinstance(given, str) and given.strip().casefold() == word.casefold():
            return Setting(word, word.value)
    allowed = " or ".join(f'"{word}"' for word in words)
    raise ValueError(f"{name} must be {allowed}, not {quoted(_typed(given))}")


def _read_fraction(name: str, given: object) -> Setting:
    text = str(given).strip() if type(given) in (int, float, str, Decimal, Fraction) else ""
    if ratio := _RATIO.fullmatch(text):
        value = Fraction(int(ratio[1]), int(ratio[2]))
        scaled = value * 10**_PLACES
        if scaled.denominator > 1 or abs(value) >= 10**18:
            return Setting(value, f"{value.numerator}/{value.denominator}")
        return Setting(value, f"{Decimal(scaled.numerator).scaleb(-_PLACES).normalize():f}")
    if not _DECIMAL.fullmatch(text):
        raise ValueError(
            f'{name} takes a decimal such as 0.97 or a fraction such as "1/3", not {quoted(_typed(given))}'
        )
    decimal = Decimal(text)
    if abs(int(decimal.as_tuple().exponent)) > _PLACES:
        raise ValueError(f"{name} must be a decimal with at most {_PLACES} places, not {quoted(text)}")
    # Its own digits are kept, trailing zeros too, as the rounds on record have them.
    return Setting(Fraction(decimal), str(decimal))


def _has_fraction(default: object) -> bool:
    if isinstance(default, tuple):
        return not default or any(map(_has_fraction, default))
    return isinstance(default, Fraction)


def _typed(given: object) -> object:
    return str(given) if isinstance(given, Decimal) else given
