"""The audit of `cascade`, whose return can only be measured."""

import re
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from sapper.audit import cascade_report
from sapper.audit.reproduce import closing_sections, now, reproduction, subtitle
from sapper.audit.request import Plan, Request
from sapper.audit.running import run_streams
from sapper.files import read_text
from sapper.report import Document, estimate_fields, exact_fields, verdict
from sapper.rows import choose_rows
from sapper_engine.errors import SapperError, quoted
from sapper_engine.games.cascade import shipped
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.cascade.paytable import CEILING, LINES, Paytable
from sapper_engine.maths.verdict import FALSE_ALARMS
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.rules import Estimate
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation import cascade
from sapper_engine.simulation.cascade import FIRST_BOARD, TOTAL, Tally
from sapper_engine.simulation.cascade_figures import add_up, compare_engines, figures, margin
from sapper_engine.simulation.streams import Stream

_TRANSCRIPTS = 2_500
# The first board and the whole return are the two statistical tests.
_ALPHA = FALSE_ALARMS / 2
# Ctrl-C is heard between slices, so one should take well under a second.
_STAGES_A_SLICE = 1 << 21
_PAYTABLE_KEY = re.compile(r"^[ \t\[\"]*(name|symbols|lines|ladders)\b", re.MULTILINE)


class Run(NamedTuple):
    tally: Tally
    done: Mapping[str, int]
    # For each stream, (rounds so far, return so far).
    progress: Mapping[str, list[tuple[int, float]]]


def simulate(paytable: Paytable, plan: Plan, largest_slice: int = 1 << 20) -> Run:
    machine = cascade.machine(paytable)
    tallies = {name: cascade.empty_tally(paytable) for name in plan.rounds}
    progress: dict[str, list[tuple[int, float]]] = {name: [] for name in plan.rounds}

    def advance(stream: Stream, rounds: int) -> None:
        tally, points = tallies[stream.name], progress[stream.name]
        cascade.run(machine, stream, rounds, tally)
        played = int(tally.chains[0].sum())
        # A chart needs only so many points, however long the run.
        if not points or played > 1.05 * points[-1][0]:
            points.append((played, int(tally.paid.sum()) / (LINES * played)))

    streams = {name: partial(advance, Stream(plan.seed, name)) for name in plan.rounds}
    done = run_streams(plan, streams, largest_slice=largest_slice)
    return Run(add_up(tallies.values()), done, progress)


def audit(request: Request) -> Document:
    if request.deals is not None:
        raise SapperError("cascade takes no --deals: set the size of its audit with --rounds and --streams")
    game, paytable = _load(request)
    labels = [row.label() for row in choose_rows(game, request.options, request.stake, request.policies)]
    plan = request.plan(rounds=10_000_000)
    started = now()
    transcripts = compare_engines(paytable, plan.seed, _TRANSCRIPTS)
    run = simulate(paytable, plan, _STAGES_A_SLICE * transcripts["rounds"] // transcripts["stages"])
    settings = {"paytable": paytable.name, "sha256": paytable.sha256}
    record = reproduction(request, plan, settings, run.done, started)

    measured = figures(run.tally)
    # In a row, the plain names are those of the exact figures.
    measured |= {f"measured_{name}": measured.pop(name) for name in ("deviation", "largest_win")}
    measured |= _against_estimate(shipped.estimate(paytable), run.tally, measured["measured_rtp"])
    first_board = _against_first_board(paytable, run.tally, measured["parts"]["first_board"])
    checks = {"first_board": first_board, "transcripts": transcripts}
    passed = all(check["verdict"] != "fail" for check in (measured, *checks.values()))
    data = {
        "rows": [label | exact_fields(None) | measured for label in labels],
        "checks": checks,
        "verdict": verdict(passed),
        "reproduce": record,
    }
    sections = [*cascade_report.sections(paytable, data, run.tally, run.progress), *closing_sections(record)]
    return Document(f"Audit: cascade, paytable {paytable.name}", data, sections, subtitle(record))


def _load(request: Request) -> tuple[Variant, Paytable]:
    """The game, for its stakes, and the paytable: `--config` is either settings or a paytable itself."""
    path, recorded = request.config, request.settings
    # A pipe can be read only once, so it is taken for a paytable.
    if path is not None and (not path.is_file() or _PAYTABLE_KEY.search(read_text(path))):
        paytable = Paytable(read_text(path), str(path))
        if recorded is not None and recorded.get("sha256") != paytable.sha256:
            raise SapperError(f"{path} is not the paytable of the report: its SHA-256 differs")
        return Variant(Cascade), paytable
    if recorded is not None and recorded.get("sha256") not in [
        p.sha256 for p in shipped.paytables().values()
    ]:
        raise SapperError(
            f"the report's paytable {quoted(recorded.get('paytable'))} is not one of Sapper's own: "
            "give its file with --config"
        )
    game = request.load_game()
    return game, shipped.paytables()[game.settings["paytable"]]


def _against_estimate(estimate: Estimate | None, tally: Tally, rtp: float) -> Fields:
    if estimate is None:
        return estimate_fields(None) | {"band": None, "verdict": None}
    reach = estimate.uncertainty + margin(tally.payouts[TOTAL], CEILING, _ALPHA)
    return estimate_fields(estimate) | _judged(rtp, estimate.rtp, reach)


def _against_first_board(paytable: Paytable, tally: Tally, measured: float) -> Fields:
    exact = float(paytable.first_board)
    # The best board has the best symbol on every line.
    best = paytable.ladders.base[0] * max(pay for symbol in paytable.symbols for pay in symbol.pays)
    reach = margin(tally.payouts[FIRST_BOARD], best, _ALPHA)
    return {"exact": exact, "measured": measured, **_judged(measured, exact, reach)}


def _judged(measured: float, expected: float, reach: float) -> Fields:
    return {
        "band": [max(0.0, expected - reach), expected + reach],
        "verdict": verdict(abs(measured - expected) <= reach),
    }
