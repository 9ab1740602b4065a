"""How the audit of `cascade` is shown: its tables, CSVs and charts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sapper_engine.document import Chart, Column, Facts, Section, Table
from sapper_engine.formats import count, multiplier, percent, span
from sapper_engine.games.cascade import shipped
from sapper_engine.games.cascade.kernel import TOTAL, Counts
from sapper_engine.games.cascade.paytable import CEILING, LINES, MAX_STAGES
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.rules import Rules
from sapper_engine.statistics.wording import verdict_in_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = ("base", "free")
_OUTCOMES = {
    "nothing": "pays nothing",
    "under_stake": "under the stake",
    "even": "even",
    "over_stake": "over",
}
_LIMITS = {"ceiling": f"{CEILING:,}× ceiling", "stages": f"{MAX_STAGES}-stage limit"}
# The payout chart's bins, in stakes. Each holds its lower edge.
_EDGES = (0, 1 / LINES, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500)
_FEW_ROUNDS = 100_000


def sections(rules: Rules, row: Fields, checks: Fields, counts: Counts) -> list[Section]:
    paytable = rules.game.reels
    stages, chains = _stages(counts, row["rounds"]), _chains(counts)
    audited = {"paytable": paytable.name, "sha256": paytable.sha256, "sample": "this run", **row}
    audited["largest_win"] = row["measured_largest_win"]
    return [
        Section("Return", [_parts(row), _note(rules, row), _by_depth(stages)]),
        Section("Outcomes", [_outcomes(row), _payout_chart(counts), _by_length(chains)]),
        Section("Checks", [_checks(row, checks)]),
        Section(
            "Candidates",
            [candidates([*shipped.trials(), audited]), _payouts(counts, rules.stake, row), stages, chains],
            terminal=False,
        ),
    ]


def candidates(trials: Sequence[Fields]) -> Table:
    """Runs side by side, for the audit and the tuning tool."""
    columns = (
        Column("paytable", "paytable"),
        Column("sha256", "SHA-256", lambda digest: digest[:8], terminal=False),
        Column("sample", "sample"),
        Column("rounds", "rounds", count, terminal=False),
        Column("measured_rtp", "RTP", percent()),
        Column("interval", "95% interval", span(), terminal=False),
        *(Column(name, name.partition("_")[0], percent(1)) for name in trials[0]["parts"]),
        *(Column(name, name.partition("_")[0], percent(1)) for name in _OUTCOMES),
        Column("largest_win", "largest win", multiplier, terminal=False),
    )
    return Table("candidates", columns, [{**run, **run["parts"], **run["shares"]} for run in trials])


def _parts(row: Fields) -> Table:
    lines = [
        {"part": name.replace("_", " "), "rtp": share, "interval": row["part_intervals"][name]}
        for name, share in row["parts"].items()
    ]
    lines.append({"part": "RTP", "rtp": row["measured_rtp"], "interval": row["interval"]})
    columns = (
        Column("part", "part"),
        Column("rtp", "measured", percent(3)),
        Column("interval", "95% interval", span(3)),
    )
    return Table("parts", columns, lines)


def _note(rules: Rules, row: Fields) -> str:
    note = f"The RTP of paytable {rules.game.reels.name} has no closed form, so it is an estimate."
    if row["rounds"] < _FEW_ROUNDS:
        note += " So few rounds miss the rare prizes, and their intervals are likely to be too narrow."
    if estimate := rules.estimate:
        return (
            f"{note} The frozen one is {estimate.rtp:.2%} ± {100 * estimate.uncertainty:.2f} points, "
            f"from an earlier run of {count(estimate.rounds)} rounds."
        )
    return f"{note} This paytable has no frozen estimate, so its RTP is reported and not judged."


def _outcomes(row: Fields) -> Facts:
    facts = {label: percent()(row["shares"][name]) for name, label in _OUTCOMES.items()}
    chance = row["feature_chance"]
    facts["free sequences"] = f"1 round in {1 / chance:,.1f}" if chance else "never"
    facts["largest win"] = multiplier(row["measured_largest_win"])
    facts["std. dev."] = f"{row['measured_deviation']:.2f} stakes"
    for name, limit in row["limits"].items():
        facts[_LIMITS[name]] = (
            f"reached in {count(limit['reached'])} of {count(row['rounds'])} rounds"
            if limit["reached"]
            else f"never reached; rarer than 1 in {1 / limit['upper_bound']:,.0f} (95% bound)"
        )
    return Facts(facts)


def _checks(row: Fields, checks: Fields) -> Table:
    first, both = checks["first_board"], checks["transcripts"]
    lines = [
        {
            "check": "first board",
            "against": f"its exact {first['exact']:.3%}",
            "band": first["band"],
            "verdict": first["verdict"],
        },
        {
            "check": f"{count(both['rounds'])} transcripts",
            "against": f"the plain rules: {both['different'] or 'none'} differ",
            "verdict": both["verdict"],
        },
    ]
    if row["band"]:
        lines.insert(0, {**row, "check": "RTP", "against": "the frozen estimate"})
    columns = (
        Column("check", "check"),
        Column("against", "against"),
        Column("band", "pass band", span()),
        Column("verdict", "verdict"),
    )
    worded = [line | {"verdict": verdict_in_words(line["verdict"], line.get("band"))} for line in lines]
    return Table("checks", columns, worded)


def _payouts(counts: Counts, stake: int, row: Fields) -> Table:
    lines = [
        {
            "payout": amount * stake // LINES,
            "multiplier": amount / LINES,
            "count": seen,
            "share": seen / row["rounds"],
        }
        for amount, seen in enumerate(counts.payouts[TOTAL].tolist())
        if seen
    ]
    return _csv("payouts", lines)


def _stages(counts: Counts, rounds: int) -> Table:
    """What each depth of a sequence adds to the RTP."""
    lines = [
        {
            "sequence": kind,
            "stage": depth + 1,
            "wins": int(chains[depth + 1 :].sum()),
            "rtp": int(paid[depth]) / (LINES * rounds),
        }
        for kind, paid, chains in zip(_KINDS, counts.paid, counts.chains, strict=True)
        for depth in range(max(1, len(np.trim_zeros(paid, "b"))))
    ]
    return _csv("stages", lines)


def _chains(counts: Counts) -> Table:
    lines = [
        {"sequence": kind, "winning_stages": length, "count": seen, "share": seen / int(chains.sum())}
        for kind, chains in zip(_KINDS, counts.chains, strict=True)
        for length, seen in enumerate(chains.tolist())
        if seen
    ]
    return _csv("chains", lines)


def _csv(name: str, lines: Sequence[Fields]) -> Table:
    return Table(name, [Column(key, key) for key in lines[0]], lines, terminal=False, page=False)


def _by_depth(stages: Table) -> Chart:
    def draw(axes: "Axes") -> None:
        for kind, shift in zip(_KINDS, (-0.2, 0.2), strict=True):
            lines = [line for line in stages.rows if line["sequence"] == kind]
            places = [line["stage"] + shift for line in lines]
            axes.bar(places, [100 * line["rtp"] for line in lines], 0.4, label=f"{kind} sequences")
        axes.locator_params("x", integer=True)
        axes.set(xlabel="stage of its sequence", ylabel="points of RTP", xlim=(0.4, None))

    return Chart("Stage contributions", "What each stage of a sequence adds. All bars sum to the RTP.", draw)


def _by_length(chains: Table) -> Chart:
    def draw(axes: "Axes") -> None:
        for kind, style in zip(_KINDS, ("o-", "x"), strict=True):
            lines = [line for line in chains.rows if line["sequence"] == kind]
            lengths, shares = ([line[key] for line in lines] for key in ("winning_stages", "share"))
            axes.plot(lengths, shares, style, lw=1, ms=4, label=f"{kind} sequences")
        axes.locator_params("x", integer=True)
        axes.set(yscale="log", xlabel="winning stages in a row", ylabel="share of sequences")

    return Chart("Chain lengths", "Base and free sequences draw from the same reels.", draw)


def _payout_chart(counts: Counts) -> Chart:
    def draw(axes: "Axes") -> None:
        totals = counts.payouts[TOTAL]
        binned = np.add.reduceat(totals, [round(edge * LINES) for edge in _EDGES]) / totals.sum()
        axes.bar(range(len(_EDGES)), binned, log=True)
        axes.set_xticks(range(len(_EDGES)), ["0", ">0", *(f"{edge:g}" for edge in _EDGES[2:])])
        axes.grid(False, axis="x")
        axes.set(xlabel="payout from, × the stake", ylabel="share of rounds")

    return Chart("Payout distribution", "Each bar runs from its own label to just under the next.", draw)
