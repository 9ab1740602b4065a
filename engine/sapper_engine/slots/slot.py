"""A slot machine, stated by its reel strips, its lines and what they pay."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sapper_engine.errors import quoted
from sapper_engine.rules.contract import Chance, Game, Multiplier, Paid
from sapper_engine.rules.scene import MAX_LINE, Grid, Part, Text, Tile

if TYPE_CHECKING:
    from sapper_engine.slots.counting import Reading

# Where each reel that has come to rest did so: the place on its strip of the top symbol.
Stops = tuple[int, ...]
Symbols = tuple[str, ...]


class Win(NamedTuple):
    symbol: str
    # Each a reel and a row.
    cells: list[tuple[int, int]]
    multiplier: Fraction


class Slot(Game):
    # No docstring, since a game's own is its rules as a player reads them.

    # A strip for each reel, from the left: its symbols in order, or a text with spaces between them.
    reels: Sequence[Sequence[str]]
    rows = 3
    # For each line, the row that it takes on each reel, counted from 0 at the top.
    lines: Sequence[Sequence[int]]
    # What so many of a symbol pay, from the left along a line, in line stakes. The lines share the stake.
    pays: Mapping[str, Mapping[int, Multiplier]]
    # It stands for any symbol but the scatter. A line pays only its highest win.
    wild: str | None = None
    # So many of it pay anywhere in the window, in whole stakes. Its prizes are in `pays` too.
    scatter: str | None = None

    @property
    def max_win(self) -> Multiplier:
        tops = {symbol: max(prizes.values()) for symbol, prizes in self.pays.items()}
        return tops.pop(self.scatter or "", 0) + max(tops.values(), default=0)

    def start(self) -> Stops:
        return ()

    def node(self, stops: Stops) -> Chance | Paid:
        if len(stops) < len(self._windows):
            return Chance((1, (*stops, stop)) for stop in range(len(self._windows[len(stops)])))
        return Paid(sum(win.multiplier for win in self._wins(stops)))

    def show(self, stops: Stops) -> dict[str, object]:
        return {"reels": self._shown(stops)}

    def scene(self, stops: Stops) -> list[Part]:
        shown, reels = self._shown(stops), range(len(self._windows))
        wins = list(self._wins(stops)) if len(stops) == len(reels) else []
        winning = {cell for win in wins for cell in win.cells}
        tiles = [
            Tile(shown[reel][row], "good" if (reel, row) in winning else None)
            if reel < len(shown)
            else Tile()
            for row in range(self.rows)
            for reel in reels
        ]
        if wins:
            verdict = Text(_in_words(wins), "good")
        else:
            verdict = Text("No win" if len(stops) == len(reels) else f"Lines: {len(self.lines)}", "dim")
        return [Grid(tiles, len(reels)), verdict]

    def distribution(self) -> dict[Multiplier, int] | None:
        """Of every way in which the reels can stop, unless that would take minutes."""
        from sapper_engine.slots.counting import count_prizes

        return count_prizes(self._windows, [*self._line_readings(self.lines), *self._scatter_readings()])

    def exact_rtp(self) -> Fraction:
        """At any size, since one line has the same chances as any other, and means add up."""
        from sapper_engine.slots.counting import count_prizes

        total = Fraction(0)
        for reading in (*self._line_readings(self.lines[:1]), *self._scatter_readings()):
            weights = count_prizes(self._windows, [reading]) or {}
            total += Fraction(sum(prize * weight for prize, weight in weights.items()), sum(weights.values()))
        return total

    def check(self) -> None:
        for name in ("reels", "lines", "pays"):
            if not getattr(self, name, None):
                raise ValueError(f"a slot needs `{name}`")
        if type(self.rows) is not int or self.rows < 1 or not all(self._windows):
            raise ValueError("a slot needs one row at least, and a symbol on each reel")
        for line in self.lines:
            if len(line) != len(self.reels) or not all(
                type(row) is int and 0 <= row < self.rows for row in line
            ):
                raise ValueError(
                    f"the line {quoted(line)} needs a row from 0 to {self.rows - 1} "
                    f"for each of the {len(self.reels)} reels"
                )
        on_reels = {window[0] for reel in self._windows for window in reel}
        for symbol in (*self.pays, *filter(None, (self.wild, self.scatter))):
            if symbol not in on_reels:
                raise ValueError(f"the symbol {quoted(symbol)} is on no reel")
        if self.scatter and (self.scatter == self.wild or self.scatter not in self.pays):
            raise ValueError("the scatter needs prizes in `pays`, and can't be the wild")
        for symbol, prizes in self.pays.items():
            most = len(self.reels) * (self.rows if symbol == self.scatter else 1)
            if not (isinstance(prizes, Mapping) and prizes and {*prizes} <= {*range(1, most + 1)}):
                raise ValueError(f"{quoted(symbol)} needs a map from counts, 1 to {most}, to prizes")
            if not all(type(prize) in (int, Fraction) and prize >= 0 for prize in prizes.values()):
                raise ValueError(f"the prizes of {quoted(symbol)} must be integers or Fractions, from 0")

    @cached_property
    def _windows(self) -> list[list[Symbols]]:
        """What each reel shows at each of its stops. A strip is a loop."""
        strips = [strip.split() if isinstance(strip, str) else strip for strip in self.reels]
        return [
            [
                tuple(strip[(stop + row) % len(strip)] for row in range(self.rows))
                for stop in range(len(strip))
            ]
            for strip in strips
        ]

    def _shown(self, stops: Stops) -> list[Symbols]:
        return [windows[stop] for windows, stop in zip(self._windows, stops, strict=False)]

    def _wins(self, stops: Stops) -> Iterator[Win]:
        shown = self._shown(stops)
        for line in self.lines:
            run: Symbols = ()
            for window, row in zip(shown, line, strict=True):
                if (longer := self._extended(run, window[row])) is None:
                    break
                run = longer
            prize, count, symbol = self._best_win(run)
            if prize:
                yield Win(symbol, list(enumerate(line))[:count], Fraction(prize, len(self.lines)))
        if self.scatter:
            cells = [
                (reel, row)
                for reel, window in enumerate(shown)
                for row, symbol in enumerate(window)
                if symbol == self.scatter
            ]
            if prize := self._prize(self.scatter, len(cells)):
                yield Win(self.scatter, cells, Fraction(prize))

    def _extended(self, run: Symbols, symbol: str) -> Symbols | None:
        """A run is some wilds, and then one symbol again and again. None if this symbol breaks it."""
        if run and run[-1] != self.wild:
            return (*run, run[-1]) if symbol in (run[-1], self.wild) else None
        return (
            (*run, symbol)
            if symbol == self.wild or (symbol in self.pays and symbol != self.scatter)
            else None
        )

    def _best_win(self, run: Symbols) -> tuple[Multiplier, int, str]:
        """Its prize in line stakes, and how many of which symbol win it."""
        if run not in self._best_wins:
            wilds = run.count(self.wild)
            counts = {symbol: len(run) if run[-1:] == (symbol,) else wilds for symbol in self.pays}
            wins = [
                (self._prize(each, count), count, each)
                for each, count in counts.items()
                if each != self.scatter
            ]
            self._best_wins[run] = max(wins, default=(0, 0, ""))
        return self._best_wins[run]

    @cached_property
    def _best_wins(self) -> dict[Symbols, tuple[Multiplier, int, str]]:
        return {}

    def _prize(self, symbol: str, count: int) -> Multiplier:
        return max((prize for least, prize in self.pays[symbol].items() if least <= count), default=0)

    def _line_readings(self, lines: Sequence[Sequence[int]]) -> Iterator["Reading"]:
        def along(line: Sequence[int]) -> "Reading":
            return (
                (),
                lambda run, reel, window: self._extended(run, window[line[reel]]),
                lambda run: Fraction(self._best_win(run)[0], len(lines)),
            )

        return map(along, lines)

    def _scatter_readings(self) -> Iterator["Reading"]:
        if scatter := self.scatter:
            yield (
                0,
                lambda count, _, window: count + window.count(scatter),
                lambda count: self._prize(scatter, count),
            )


def _in_words(wins: Sequence[Win]) -> str:
    """Lines that won alike are said once."""
    paid: dict[tuple[int, str], list[Fraction]] = {}
    for win in sorted(wins, key=lambda win: -win.multiplier):
        paid.setdefault((len(win.cells), win.symbol), []).append(win.multiplier)
    text = ", ".join(
        f"{count} {symbol}{f' on {len(prizes)} lines' * (len(prizes) > 1)} pay {float(sum(prizes)):g}×"
        for (count, symbol), prizes in paid.items()
    )
    return text if len(text) <= MAX_LINE else text[: MAX_LINE - 1] + "…"
