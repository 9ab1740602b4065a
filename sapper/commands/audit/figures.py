"""What a run measured, row by row, held against the exact model."""

from collections.abc import Sequence
from statistics import NormalDist

from sapper.commands.audit.run import Run
from sapper.loading.rows import Row
from sapper.reports import exact_fields, judged
from sapper_engine.maths.exact import Distribution
from sapper_engine.rules.contract import Fields
from sapper_engine.simulation.simulator import Results
from sapper_engine.simulation.walker import simulation_of
from sapper_engine.statistics.verdict import interval


def figures(run: Run, alpha: float) -> Fields:
    """Every row is judged on each stream, and pooled. Bonferroni's rule holds however they are correlated."""
    rows, exacts, pooled = run.lineup.rows, run.lineup.exacts, run.pooled.results
    alpha /= len(rows) * (len(run.streams) + (len(run.streams) > 1))
    level = 1 - 0.05 / (len(rows) * len(run.streams))
    known = list(map(_known, rows, exacts))

    def measured(results: Sequence[Results]) -> list[Fields]:
        return [
            fields | _measured(row, exact, own, alpha)
            for fields, row, exact, own in zip(known, rows, exacts, results, strict=True)
        ]

    streams = []
    for stream in run.streams:
        lines = measured(stream.results)
        for line, exact, own in zip(lines, exacts, stream.results, strict=True):
            line["simultaneous_interval"] = exact and list(interval(exact, own.payouts, level))
        streams.append({"name": stream.name, "rounds": stream.rounds, "words": stream.words, "rows": lines})
    counts = {
        "rounds": sum(stream.rounds for stream in run.streams),
        "words": sum(stream.words for stream in run.streams),
        "largest_win": max(max(results.payouts) for results in pooled) / rows[0].rules.stake,
        "caps_reached": max(results.capped for results in pooled),
    }
    z = NormalDist().inv_cdf((1 + level) / 2)
    return {"rows": measured(pooled), "z": z, "streams": streams, "counts": counts}


def _known(row: Row, exact: Distribution | None) -> Fields:
    target = exact and simulation_of(row.rules).base_target(row.policy)
    return row.label() | {"base_target": target} | exact_fields(exact)


def _measured(row: Row, exact: Distribution | None, results: Results, alpha: float) -> Fields:
    payouts, stake = results.payouts, row.rules.stake
    fields = judged(row, exact, results, alpha)
    wins = payouts.total() - payouts[0]
    return fields | {
        "measured_house_edge": 1 - fields["measured_rtp"],
        "measured_win_chance": wins / payouts.total(),
        "measured_mean_win": results.paid / (wins * stake) if wins else None,
        "measured_largest_win": max(payouts) / stake,
        "caps_reached": results.capped,
    }
