"""What a benchmark found, and the Markdown table of it."""

import math
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

KIB, MIB, GIB = 2**10, 2**20, 2**30


class Figure(NamedTuple):
    measure: str
    result: str
    target: str = ""
    met: bool | None = None


def under(measure: str, samples: Sequence[float], limit: float, shape: str) -> Figure:
    met = statistics.median(samples) < limit
    return Figure(measure, spread(samples, shape), f"under {_plain(shape, limit)}", met)


def noted(measure: str, samples: Sequence[float], shape: str) -> Figure:
    return Figure(measure, spread(samples, shape))


def spread(samples: Sequence[float], shape: str) -> str:
    """The median, and the range if there is one. A shape is a format and a unit, as in `.1f ms`."""
    digits, space, unit = shape.partition(" ")
    median = f"{statistics.median(samples):{digits}}{space}{unit}"
    return median if len(samples) == 1 else f"{median} ({min(samples):{digits}}–{max(samples):{digits}})"


def p99_ms(seconds: Sequence[float]) -> float:
    return 1000 * sorted(seconds)[math.ceil(0.99 * len(seconds)) - 1]


def markdown(parts: Iterable[tuple[str, Sequence[Figure]]]) -> str:
    lines = ["| part | measure | result | target | met |", "|---|---|---|---|---|"]
    for name, figures in parts:
        for place, figure in enumerate(figures):
            met = {True: "yes", False: "**no**", None: ""}[figure.met]
            cells = ("" if place else f"`{name}`", figure.measure, figure.result, figure.target, met)
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def _plain(shape: str, limit: float) -> str:
    return f"{limit:,.{3 if limit < 1 else 6}g} {shape.partition(' ')[2]}".rstrip()
