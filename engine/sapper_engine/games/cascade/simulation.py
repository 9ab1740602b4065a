"""The audit of `cascade`, whose return can only be measured."""

from collections.abc import Sequence

import numpy as np

from sapper_engine.formats import verdict
from sapper_engine.games.cascade import kernel, report
from sapper_engine.games.cascade.figures import compare_engines, figures, margin
from sapper_engine.games.cascade.kernel import FIRST_BOARD, TOTAL
from sapper_engine.games.cascade.paytable import CEILING, LINES, Paytable
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.table import Budget, Table
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.compiling import Integers
from sapper_engine.simulation.simulator import (
    Batch,
    Findings,
    Simulation,
    Simulator,
)
from sapper_engine.simulation.streams import Source
from sapper_engine.statistics.rows import estimate_fields
from sapper_engine.statistics.tally import Tally
from sapper_engine.statistics.verdict import FALSE_ALARMS

TRANSCRIPTS = 2_500
# The first board and the whole return are the two statistical tests.
_ALPHA = FALSE_ALARMS / 2


class Spins(Simulator):
    """There is no choice, so all policies get the same."""

    def __init__(self, simulation: Simulation, policies: Sequence[Policy]) -> None:
        super().__init__(simulation, policies)
        self._machine = kernel.machine(self.rules.game.reels)

    def run(self, source: Source, picks: Sequence[Source], rounds: int) -> Batch:
        counts = kernel.counts_of(self.rules.game.reels)
        kernel.run(self._machine, source, rounds, counts)
        tally, stake, totals = Tally(), self.rules.stake, counts.payouts[TOTAL]
        for amount in np.flatnonzero(totals).tolist():
            tally.count(amount * (stake // LINES), stake, totals.item(amount))
        tally.capped = totals.item(kernel.TOP)
        return Batch([tally] * len(self.policies), kernel.flatten(counts))

    def findings(self, events: Integers, seed: str) -> Findings:
        paytable: Paytable = self.rules.game.reels
        counts = kernel.counts_of(paytable, events)
        row: Fields = figures(counts) | {"band": None, "verdict": None} | estimate_fields(self.rules.estimate)
        # In a row, the plain names are those of the exact figures.
        row |= {f"measured_{name}": row.pop(name) for name in ("deviation", "largest_win")}
        if estimate := self.rules.estimate:
            reach = estimate.uncertainty + margin(counts.payouts[TOTAL], CEILING, _ALPHA)
            row |= _judged(row["measured_rtp"], estimate.rtp, reach)
        checks = {
            "first_board": _first_board(paytable, counts.payouts[FIRST_BOARD], row["parts"]["first_board"]),
            "transcripts": compare_engines(paytable, seed, TRANSCRIPTS),
        }
        return Findings(row=row, checks=checks, sections=report.sections(self.rules, row, checks, counts))


class CascadeSimulation(Simulation):
    has_model = False
    design_mark = r"^[ \t\[\"]*(name|symbols|lines|ladders)\b"

    def simulator(self, policies: Sequence[Policy], tables: Sequence[Table], budget: Budget) -> Spins:
        return Spins(self, policies)

    def redesigned(self, text: str, origin: str) -> Variant:
        paytable = Paytable(text, origin)
        # A server checks that a paytable has shipped. An audit plays any.
        trial = type("Trial", (type(self.rules.game),), {"reels": paytable, "check": lambda _: None})
        return Variant(trial, {"paytable": paytable.name, "sha256": paytable.sha256})


def _first_board(paytable: Paytable, amounts: Integers, measured: float) -> Fields:
    exact = float(paytable.first_board)
    # The best board has the best symbol on every line.
    best = paytable.ladders.base[0] * max(pay for symbol in paytable.symbols for pay in symbol.pays)
    return {"exact": exact, "measured": measured, **_judged(measured, exact, margin(amounts, best, _ALPHA))}


def _judged(measured: float, expected: float, reach: float) -> Fields:
    return {
        "band": [max(0.0, expected - reach), expected + reach],
        "verdict": verdict(abs(measured - expected) <= reach),
    }
