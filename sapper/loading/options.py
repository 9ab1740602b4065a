"""A game's options as a user types them: a value or its label, a list, a range, or `all`."""

import itertools
import math
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, TypeVar, cast

from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.rules.contract import Options
from sapper_engine.rules.variant import Variant

MAX_SETS = 1_000
_RANGE = re.compile(r"\s*(-?[0-9]{1,16})\s*(?:-|–|\.\.)\s*(-?[0-9]{1,16})\s*")

TypedOptions = dict[str, int | str]
_Flag = Sequence[str] | int | None
_T = TypeVar("_T")


def given_options(mines: _Flag, cells: _Flag, options: Sequence[str] | None = None) -> TypedOptions:
    """What follows `--mines`, `--cells` and `--option`."""
    pairs: list[tuple[str, int | str]] = []
    for name, flag in (("cells", cells), ("mines", mines)):
        pairs += [(name, flag)] if isinstance(flag, int) else [(name, text) for text in flag or ()]
    for text in options or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise SapperError(f"--option takes NAME=VALUE, as in -o mines=5, not {quoted(text)}")
        pairs.append((name.strip(), value))
    given = dict(pairs)
    for name in dict.fromkeys(name for name, value in pairs if value != given[name]):
        values = ",".join(str(value) for other, value in pairs if other == name)
        print(
            f"sapper: {quoted(name)} is given more than once, so only the last counts. "
            f"For several, list them: {quoted(values)}",
            file=sys.stderr,
        )
    return given


def read_options(variant: Variant, typed: Mapping[str, int | str]) -> Options:
    """Where only one set makes sense."""
    if not isinstance(typed, Mapping):
        raise SapperError(f"options are a dict of names and values, not {quoted(typed)}")
    # A table or a search over parameters often makes floats of whole numbers.
    typed = {name: whole_number(text) for name, text in typed.items()}
    for name, text in typed.items():
        if len(_values(variant, name, text)) > 1:
            raise SapperError(f"{name} takes one value here, not {quoted(text)}")
    return {name: _values(variant, name, text)[0] for name, text in typed.items()}


def option_sets(variant: Variant, typed: Mapping[str, int | str], stake: int) -> list[Options]:
    """Every combination. A range or `all` leaves out those that don't go together."""
    values = [_values(variant, name, text) for name, text in typed.items()]
    if math.prod(map(len, values)) > MAX_SETS:
        raise SapperError(
            f"that is {math.prod(map(len, values)):,} sets of options, and {MAX_SETS:,} is the most"
        )
    is_sweep = any(_RANGE.search(str(text)) or str(text).strip().lower() == "all" for text in typed.values())
    sets, refusal = [], None
    for combination in itertools.product(*values):
        try:
            variant.rules(options := dict(zip(typed, combination, strict=True)), stake)
            sets.append(options)
        except Refused as refused:
            refusal = refusal or refused
    if refusal and not (is_sweep and sets):
        raise refusal
    return sets


def _values(variant: Variant, name: str, typed: int | str) -> list[int]:
    try:
        # First as a whole, since a label can hold a comma or a dash.
        return [variant.read_option(name, typed)]
    except Refused:
        if name not in variant.options or not isinstance(typed, str):
            raise
    every = variant.options[name].values
    found: list[int] = []
    for part in typed.split(","):
        if part.strip().lower() == "all":
            found += every
        elif span := _RANGE.fullmatch(part):
            low, high = sorted(variant.read_option(name, int(end)) for end in span.groups())
            found += [value for value in every if low <= value <= high]
        else:
            found.append(variant.read_option(name, part))
    return list(dict.fromkeys(found))


def read_keywords(variant: Variant, given: dict[str, Any]) -> Options:
    """A function's own keywords. A map in `options` is for an option that is named like another argument."""
    return read_options(variant, {**given.pop("options", {}), **given})


def plain_int(value: _T) -> _T:
    """A notebook's whole numbers are often numpy's. Anything else is left for its own check."""
    return cast(_T, int(value)) if isinstance(value, Integral) and not isinstance(value, bool) else value


def whole_number(value: Any) -> Any:
    """As an integer, if it is one: it may be a float, or alone in an array or a tensor."""
    with suppress(AttributeError, ValueError, RuntimeError):
        value = value.item()
    return int(value) if isinstance(value, float) and value.is_integer() else value


def check_micros(stake: int) -> int:
    if type(stake := plain_int(stake)) is not int:
        raise SapperError(
            f"a stake is a whole number of micros, such as 2 * sapper.COIN, not {quoted(stake)}"
        )
    return stake
