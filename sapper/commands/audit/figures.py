"""What a trial measured, row by row and stream by stream."""

from collections.abc import Sequence
from statistics import NormalDist

from sapper.commands.audit.trial import Trial
from sapper_engine.games.simulations import simulation_of
from sapper_engine.rules.contract import Fields
from sapper_engine.simulation.checks import RETURNS_ALPHA
from sapper_engine.simulation.simulator import Findings
from sapper_engine.statistics.rows import exact_fields, judged, label
from sapper_engine.statistics.tally import Tally
from sapper_engine.statistics.verdict import interval


def figures(trial: Trial, own: Findings) -> Fields:
    """Every row is judged on each stream, and pooled. Bonferroni's rule holds however they are correlated."""
    lineup, pooled = trial.lineup, trial.pooled.tallies
    rows, exacts = lineup.rows, lineup.exacts
    alpha = RETURNS_ALPHA / (len(rows) * (len(trial.streams) + (len(trial.streams) > 1)))
    level = 1 - 0.05 / (len(rows) * len(trial.streams))
    known = [
        label(rules, policy)
        | {"base_target": exact and simulation_of(rules).base_target(policy)}
        | exact_fields(exact)
        for (rules, policy), exact in zip(rows, exacts, strict=True)
    ]

    def measured(tallies: Sequence[Tally]) -> list[Fields]:
        return [
            fields
            | _measured(tally, row[0].stake)
            | (judged(row, exact, tally, alpha) if lineup.has_model else {})
            for fields, row, exact, tally in zip(known, rows, exacts, tallies, strict=True)
        ]

    streams = []
    for stream in trial.streams:
        lines = measured(stream.tallies)
        for line, exact, tally in zip(lines, exacts, stream.tallies, strict=True):
            line["simultaneous_interval"] = exact and list(interval(exact, tally, level))
        streams.append({"name": stream.name, "rounds": stream.rounds, "words": stream.words, "rows": lines})
    counts = {
        "rounds": sum(stream.rounds for stream in trial.streams),
        "words": sum(stream.words for stream in trial.streams),
        "largest_win": max(max(tally.payouts) for tally in pooled) / rows[0][0].stake,
        "caps_reached": max(tally.capped for tally in pooled),
    }
    return {
        "rows": [row | own.row for row in measured(pooled)],
        "z": NormalDist().inv_cdf((1 + level) / 2),
        "streams": streams,
        "counts": counts | own.counts,
    }


def _measured(tally: Tally, stake: int) -> Fields:
    rounds, paid, staked = tally.rounds, tally.paid, tally.staked
    wins = rounds - tally.payouts[0]
    return {
        "rounds": rounds,
        "measured_rtp": paid / staked,
        "measured_house_edge": (staked - paid) / (rounds * stake),
        "measured_mean_staked": staked / (rounds * stake),
        "measured_win_chance": wins / rounds,
        "measured_mean_win": paid / (wins * stake) if wins else None,
        "measured_largest_win": max(tally.payouts) / stake,
        "caps_reached": tally.capped,
        "verdict": None,
    }
