"""The report of `sapper bankroll`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from sapper.commands.bankroll.figures import Bankroll
from sapper.reports import (
    NAME_COLUMNS,
    Block,
    Chart,
    Column,
    Document,
    Section,
    Table,
    charts,
    count,
    percent,
    span,
)
from sapper.reports.returns import labelled, row_name
from sapper_engine.formats import counted, plain
from sapper_engine.maths.bankroll.terms import Staking
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN, format_coins

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CHARTS = 12
_IDENTITY = (
    "No plan escapes the house edge: the mean profit is −house edge × mean staked, but for rounding and, "
    "where simulated, for luck. A plan changes only how much is staked, and which runs bear the loss."
)
_FURTHER = (
    " Here the edge applies to first stakes alone, while the mean staked has the further ones too. "
    "A run is ruined once it can't cover all that its next round might take."
)


def bankroll_report(results: Sequence[Bankroll]) -> Document:
    run = results[0]._runs.staking
    rows = [
        each._runs.row.label() | {name: value for name, value in vars(each).items() if name[0] != "_"}
        for each in results
    ]
    stops = {"stop_win": run.stop_win, "stop_loss": run.stop_loss}
    lines = [_line(row) for row in labelled(rows)]
    # What every row shares is said once, above.
    varied = [
        column for column in NAME_COLUMNS if any(row[column.key] != rows[0][column.key] for row in rows)
    ]
    shared = [plain(lines[0][column.key]) for column in NAME_COLUMNS if column not in varied]
    names = (Column("plan", "plan"), *varied)
    endings = (
        Column("ruin", "ruin", percent(3)),
        *(Column(key, key.replace("_", "-"), percent(3)) for key, stop in stops.items() if stop),
        Column("completed", "all rounds", percent(3)),
        Column("ahead", "ends ahead", percent(3)),
        Column("ruin_interval", "ruin, 95% interval", span(2), terminal=False),
        Column("method", "method"),
    )
    means = (
        Column("mean_profit", "mean profit", _coins),
        Column("margin", "± 95%", _coins),
        Column("expected_profit", "−edge × staked", _coins),
        Column("mean_staked", "mean staked", _coins),
        Column("mean_rounds", "mean rounds", "{:,.1f}".format),
    )
    balances = (
        *(Column(f"balance_{share}", f"{float(share):.0%}", _coins) for share in rows[0]["quantiles"]),
        Column("drawdown_median", "median drawdown", _coins),
        Column("drawdown_deepest", "deepest drawdown", _coins),
    )
    blocks: list[Block] = [
        Table("endings", (*names, *endings), lines, "How runs end"),
        Table("means", (*names, *means), lines, "In coins"),
        _IDENTITY + _FURTHER * (run.limits.usual.max_staked > 1),
        Table("balances", (*names, *balances), lines, "Quantiles of the final balance, in coins"),
        *_notes(results),
    ]
    terms = [*filter(None, shared), *run_terms(run)]
    data = {
        "rows": rows,
        "settings": run.limits.settings,
        "bankroll": run.bankroll,
        "rounds": run.rounds,
        **stops,
    }
    fans = [_fan(result, run.bankroll) for result in results[:_MOST_CHARTS]]
    sections = [Section("Outcomes", blocks), Section("The bankroll over time", fans, terminal=False)]
    return Document(f"Bankroll: {rows[0]['game']}", data, sections, ", ".join(terms))


def run_terms(run: Staking) -> list[str]:
    stops = {"stop-win": run.stop_win, "stop-loss": run.stop_loss}
    return [
        f"a stake of {format_coins(run.stake)} from {format_coins(run.bankroll)}",
        f"up to {counted(run.rounds, 'round')}",
        *(f"{name} {format_coins(stop)}" for name, stop in stops.items() if stop),
    ]


def limits_note(limited: Mapping[str, float], run: Staking) -> list[str]:
    """`limited` has the `mean_limited` of each plan."""
    least, most = format_coins(run.limits.min_stake), format_coins(run.limits.max_stake)
    listed = ", ".join(f"{mean:,.4g} for {name}" for name, mean in limited.items() if mean >= 0.0005)
    note = (
        f"A stake outside the game's limits, {least} to {most}, is played at the limit. "
        f"The mean number of such stakes in a run is {listed}."
    )
    return [note] if listed else []


def _line(row: Fields) -> Fields:
    intervals = row["intervals"] or {}
    return {
        **row,
        "method": "exact" if row["exact"] else f"{count(row['runs'])} runs",
        "ruin_interval": intervals.get("ruin"),
        "margin": intervals["mean_profit"][1] - row["mean_profit"] if intervals else None,
        **{f"balance_{share}": balance for share, balance in row["quantiles"].items()},
        **{f"drawdown_{name}": fall for name, fall in row["drawdown"].items()},
    }


def _notes(results: Sequence[Bankroll]) -> list[str]:
    notes = ["A drawdown is a run's largest fall from an earlier balance. Drawdowns are always simulated."]
    if simulated := [result for result in results if result.intervals]:
        widest = max(
            high - low for each in simulated for low, high in list((each.intervals or {}).values())[:5]
        )
        notes[0] += f" A simulated chance is good to ±{50 * widest:.2g} points, at 95%."
    limited = {f"{each.plan} with {each.policy}": each.mean_limited for each in results}
    notes += limits_note(limited, results[0]._runs.staking)
    for each in results:
        if each.sampled_rounds and each._runs.policy_of:
            notes.append(
                f"{each.policy} may have a memory, so each run played its rounds move by move with a copy of "
                "its own. Its house edge is the one that those rounds measured."
            )
        elif each.sampled_rounds:
            notes.append(
                f"{each.policy} has no exact odds here, so its rounds are drawn from a sample of "
                f"{each.sampled_rounds:,}. The interval of the mean profit allows for that sample's own "
                "luck. Those of the chances don't."
            )
    return list(dict.fromkeys(notes))


def _fan(result: Bankroll, start: int) -> Chart:
    def draw(axes: "Axes") -> None:
        fan, samples = result._simulated.fan, result._simulated.samples
        lowest, low, median, high, highest = (
            [each / COIN for each in line] for line in zip(*fan.values(), strict=True)
        )
        axes.fill_between(
            list(fan), lowest, highest, color=charts.MEASURED, alpha=0.12, lw=0, label="9 runs in 10"
        )
        axes.fill_between(list(fan), low, high, color=charts.MEASURED, alpha=0.25, lw=0, label="half of them")
        for place, balances in enumerate(samples):
            label = None if place else "sample runs"
            axes.plot(
                [each / COIN for each in balances], color=charts.SERIES[1], lw=0.6, alpha=0.8, label=label
            )
        axes.plot(list(fan), median, color=charts.MEASURED, lw=1.8, label="median")
        axes.axhline(start / COIN, color=charts.EXACT, lw=0.6)
        axes.locator_params("x", integer=True)
        axes.set(xlabel="rounds", ylabel="balance, coins")

    title = f"{result.plan}: {row_name(result._runs.row.label())}"
    return Chart(
        title, f"Over {result.runs:,} simulated runs. One that has ended keeps its last balance.", draw
    )


def _coins(micros: float) -> str:
    return f"{micros / COIN:,.2f}"
