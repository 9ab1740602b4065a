"""`cascade` as a game. Its nodes draw one symbol each; live play draws the same words in one loop."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import msgspec

from sapper_engine.errors import quoted
from sapper_engine.games.cascade import own, shipped
from sapper_engine.games.cascade.paytable import (
    BAGS_NEEDED,
    CEILING,
    FREE_SEQUENCES,
    LINES,
    MAX_STAGES,
    REELS,
    Paytable,
)
from sapper_engine.games.cascade.picture import stages_in_turn
from sapper_engine.games.cascade.spin import DRAW_ORDER, GAP, Spin, Stage, pay, spin
from sapper_engine.games.released import FlatRules
from sapper_engine.rules.contract import Chance, Fields, Game, Paid
from sapper_engine.rules.draw import Draws, Words
from sapper_engine.rules.picture import Line, plain
from sapper_engine.rules.rules import Estimate


class CascadeRules(FlatRules):
    """A round's secret is its transcript."""

    game: "Cascade"
    keeps_its_edge = False
    later_settings = ("text", "measured")

    @cached_property
    def estimate(self) -> Estimate | None:  # type: ignore[override]
        return self.game.estimate

    def begin(self, source: Words, draws: Draws) -> tuple[list[Stage], Spin]:
        stages = spin(self.game.reels, source)
        return stages, Spin((), paid=sum(stage.payout for stage in stages))

    def simulation(self) -> Any:
        from sapper_engine.games.cascade.simulation import CascadeSimulation

        return CascadeSimulation(self)

    @staticmethod
    def complete(settings: Mapping[str, Any], read: Callable[[str], str] | None) -> Mapping[str, Any]:
        if read and str(settings.get("paytable")).endswith(".toml"):
            return own.settings_from_files(settings, read)
        named = shipped.paytables().get(str(settings.get("paytable", shipped.CURRENT)))
        return {"paytable": shipped.CURRENT, "sha256": named.sha256 if named else "", **settings}

    def published(self) -> Fields:
        fixed = {
            "bags_needed": BAGS_NEEDED,
            "free_sequences": FREE_SEQUENCES,
            "max_stages": MAX_STAGES,
            "ceiling": CEILING,
        }
        return {"paytable": msgspec.json.decode(msgspec.json.encode(self.game.reels.design)) | fixed}

    def disclose(self, secret: list[Stage]) -> Fields:
        return {"stages": [self._stage_fields(stage) for stage in secret]}

    def picture(self, shown: Fields) -> list[str]:
        return [*map(plain, stages_in_turn(self.game.reels, shown["stages"]))]

    def scene(self, state: Spin, shown: Fields, odds: Sequence[Fields]) -> list[Line]:
        return [*stages_in_turn(self.game.reels, shown["stages"])]

    def _stage_fields(self, stage: Stage) -> Fields:
        # Exact: a stake is a multiple of 10,000 micros.
        line_stake = self.stake // LINES
        return {
            "sequence": stage.sequence,
            "board": list(stage.board),
            "wins": [
                {"line": line, "symbol": symbol, "length": length, "pay": pay * line_stake}
                for line, symbol, length, pay in stage.wins
            ],
            "removed": stage.removed,
            "multiplier": stage.multiplier,
            "payout": stage.payout * line_stake,
            "awarded": stage.awarded,
        }


class Cascade(Game):
    """Five reels and twenty lines. Winning symbols vanish and new ones fall, and each further win in a row
    pays a higher multiple. Three bags award eight free sequences.
    """

    name = "cascade"
    settings: ClassVar = {"paytable": shipped.CURRENT, "sha256": "", "text": "", "measured": ()}
    max_win = CEILING
    _rules_class = CascadeRules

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
        if self.estimate is None:
            raise ValueError(f"paytable {self.paytable} has had no holdout run, or was edited after it")

    @cached_property
    def reels(self) -> Paytable:
        return own.paytable(self.text) if self.text else shipped.paytables()[self.paytable]

    @cached_property
    def estimate(self) -> Estimate | None:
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

    def _filled(self, state: Spin, cell: int, symbol: int) -> Spin:
        board = (*state.board[:cell], symbol, *state.board[cell + 1 :])
        return state._replace(board=board) if GAP in board else pay(self.reels, state, board)[1]
