"""`cascade` as a game. Its nodes draw one symbol each; a round deals the same draws ahead, in one loop."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from sapper_engine import formats
from sapper_engine.errors import quoted
from sapper_engine.games.cascade import own, shipped
from sapper_engine.games.cascade.paytable import CEILING, LINES, REELS, ROWS, Paytable
from sapper_engine.games.cascade.spin import DRAW_ORDER, GAP, Spin, Stage, deal, pay
from sapper_engine.rules.contract import Chance, Draw, Estimate, Game, Paid
from sapper_engine.rules.scene import MAX_LINE, MAX_TILE_TEXT, Grid, Part, Text, Tile


class Tumble(NamedTuple):
    """A board that a round passes through, and all that has been won with it."""

    stage: Stage
    paid: int


class Cascade(Game):
    """Five reels and twenty lines. Winning symbols vanish and new ones fall, and each further win in a row
    pays a higher multiple. Three bags award eight free sequences.
    """

    name = "cascade"
    settings: ClassVar = {"paytable": shipped.CURRENT, "sha256": "", "text": "", "measured": ()}
    max_win = CEILING

    @classmethod
    def complete_settings(
        cls, given: Mapping[str, Any], read: Callable[[str], str] | None
    ) -> Mapping[str, Any]:
        name = str(given.get("paytable", shipped.CURRENT))
        if read and name.lower().endswith(".toml"):
            return own.settings_from_files(given, read)
        if given.get("text") or (named := shipped.paytables().get(name.lower())) is None:
            return {"sha256": "", **given}
        return {**given, "paytable": named.name, "sha256": str(given.get("sha256", named.sha256)).lower()}

    def check(self) -> None:
        if not self.text and self.paytable not in (known := shipped.paytables()):
            raise ValueError(
                f"this version has no paytable {quoted(self.paytable)}: it has {', '.join(known)}, "
                "or give a .toml file of your own"
            )
        if self.sha256 != self.reels.sha256:
            raise ValueError(
                f"the sha256 of paytable {self.paytable} is {self.reels.sha256}, not {quoted(self.sha256)}"
            )
        if self.measured_return is None:
            raise ValueError(f"paytable {self.paytable} has had no holdout run, or was edited after it")

    @cached_property
    def reels(self) -> Paytable:
        return own.paytable(self.text) if self.text else shipped.paytables()[self.paytable]

    @cached_property
    def measured_return(self) -> Estimate | None:
        return own.estimate(self.measured) if self.text else shipped.estimate(self.reels)

    def start(self) -> Spin:
        return Spin()

    def node(self, state: Spin) -> Chance | Paid:
        if not state.board:
            return Paid(Fraction(state.paid, LINES))
        cell = next(cell for cell in DRAW_ORDER if state.board[cell] == GAP)
        weights = [symbol.weights[cell % REELS] for symbol in self.reels.symbols]
        return Chance(
            [(weight, self._filled(state, cell, symbol)) for symbol, weight in enumerate(weights) if weight]
        )

    def deal_ahead(self, draw: Draw) -> list[Stage]:
        return deal(self.reels, draw)

    def uncover(self, state: Spin, move: int | None, dealt: list[Stage]) -> list[Tumble | Spin]:
        paid = 0
        tumbles = [Tumble(stage, paid := paid + stage.payout) for stage in dealt]
        # The last board is in the final scene.
        return [*tumbles[:-1], Spin((), paid=paid)]

    def scene(self, state: Tumble | Spin) -> list[Part] | None:
        if isinstance(state, Tumble):
            return [self._board(state.stage), *self._news(*state)]
        if state == Spin():
            return [Grid([Tile(tone="dim")] * (ROWS * REELS), REELS)]
        return None if state.board else [_total(state.paid)]

    def final_scene(self, state: Spin, dealt: list[Stage]) -> list[Part]:
        return [self._board(dealt[-1]), *self._news(dealt[-1], state.paid), _total(state.paid)]

    def _board(self, stage: Stage) -> Grid:
        tiles = [
            Tile(self.reels.symbols[symbol].name[:MAX_TILE_TEXT], "good" if cell in stage.removed else None)
            for cell, symbol in enumerate(stage.board)
        ]
        return Grid(tiles, REELS, f"Free sequence {stage.sequence}" if stage.sequence else "")

    def _news(self, stage: Stage, paid: int) -> Iterator[Text]:
        if wins := stage.wins:
            won = ", ".join(sorted({f"{win.length} × {self.reels.symbols[win.symbol].name}" for win in wins}))
            line = f"{won} on {formats.counted(len(wins), 'line')}, at ×{stage.multiplier}"
            yield Text(f"{line[: MAX_LINE - 40]}: {_in_stakes(stage.payout)}, {_in_stakes(paid)} so far.")
        if stage.awarded:
            yield Text(f"The bags award {stage.awarded} free sequences.", "good")

    def _filled(self, state: Spin, cell: int, symbol: int) -> Spin:
        board = (*state.board[:cell], symbol, *state.board[cell + 1 :])
        return state._replace(board=board) if GAP in board else pay(self.reels, state, board)[1]


def _total(paid: int) -> Text:
    return Text(f"The spin pays {_in_stakes(paid)}.", "good") if paid else Text("No line wins.", "dim")


def _in_stakes(line_stakes: int) -> str:
    return formats.prize(Fraction(line_stakes, LINES))
