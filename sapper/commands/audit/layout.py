"""How an audit is laid out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sapper import reports
from sapper.commands.audit.trial import Trial
from sapper.reports import NAME_COLUMNS, Block, Chart, Column, Facts, Section, Table, charts
from sapper.reports.returns import labelled, over_100, too_few
from sapper_engine.errors import TooLarge
from sapper_engine.formats import count, counted, multiplier, percent, span
from sapper_engine.maths import guide
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN, format_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget
from sapper_engine.simulation.simulator import Findings

_CORRELATED = "All rows are played on the same words, so they are correlated and can't be added up."
_VERDICT = Column("verdict", "verdict")
_MOST_SERIES = 4
_CHART_STATES = 20_000


def sections(trial: Trial, data: Fields, own: Findings) -> list[Section]:
    lines, checks = data["rows"], data["checks"]
    bounds = (checks.get("exact") or {}).get("bounds", ())
    proved = [row["policy"] for row in checks.get("edge", {}).get("rows", ()) if row["verdict"] == "fail"]
    shown = [
        line for line in lines if line["exact_rtp"] or line["policy"] in proved or not trial.lineup.has_model
    ]
    warnings = Section("Warning", [each for each in (over_100(shown, bounds), too_few(lines)) if each])
    if not trial.lineup.has_model:
        row = lines[0]
        centre, of = (
            (row["expected_rtp"], "estimate") if row["estimate"] else (row["measured_rtp"], "this run")
        )
        chart = _convergence(trial, 0, "each stream", centre, row["measured_deviation"], of)
        found = [*own.sections, Section("Streams", [chart], terminal=False), warnings]
        return [section for section in found if section.blocks]
    payouts = reports.payouts_table(trial.lineup.rows, trial.lineup.exacts, trial.pooled.tallies)
    returns = [reports.rows_table(lines), *reports.scores(lines)]
    notes = [*reports.rows_notes(lines), *([_CORRELATED] if len(lines) > 1 else [])]
    details = {"exact": _exact, "cross_check": _cross_check, "live_draw": _live_draw}
    found = [
        Section("Returns, all streams pooled", [*returns, *notes]),
        Section("Checks", [_summary(data)]),
        warnings,
        Section("Charts", _charts(trial, lines), terminal=False),
        Section("Wins, all streams pooled", [_wins(lines), payouts], terminal=False),
        Section("Counts", [_counts(data["counts"]), *own.blocks]),
        _streams(data),
        *(
            lay_out(check)
            for name, lay_out in details.items()
            if (check := checks[name]) and check["verdict"]
        ),
    ]
    return [section for section in found if section.blocks]


def _summary(data: Fields) -> Facts:
    each = [(stream["name"], row) for stream in data["streams"] for row in stream["rows"]]
    failed = [f"{name} {reports.row_name(row)}" for name, row in each if row["verdict"] == "fail"]
    facts = {
        "Streams": f"fail: {len(failed)} of {len(each)} rows, such as {failed[0]}"
        if failed
        else f"pass: {counted(len(each), 'row')}, none outside its band",
        **dict.fromkeys(("Exact model", "Cross-check", "Live draw"), "not run: interrupted"),
    }
    if exact := data["checks"]["exact"]:
        facts["Exact model"] = _exact_summary(exact, data["rows"])
    if cross := data["checks"]["cross_check"]:
        agreed = f"{cross['scripted']:,} scripted and {cross['random']:,} random rounds match the engine"
        facts["Cross-check"] = (
            f"{cross['verdict']}: {cross['difference'] or agreed}"
            if cross["verdict"]
            else "not needed: the engine itself played every round"
        )
    if draw := data["checks"]["live_draw"]:
        least = min(draw["tests"], key=lambda test: test["p_value"], default=None)
        facts["Live draw"] = (
            f"{draw['verdict']}: {draw['deals']:,} deals, least p = {least['p_value']:.2g} ({least['name']})"
            if least
            else "not needed: no round drew anything"
        )
    if edge := data["checks"].get("edge"):
        some = "a" if edge["verdict"] == "fail" else "no"
        facts["Edge"] = f"{edge['verdict']}: {some} scored row proves a return over 100%"
    return Facts(facts)


def _exact_summary(check: Fields, rows: Sequence[Fields]) -> str:
    found, solved = check["verdict"] or "not possible", [entry["options"] for entry in check["bounds"]]
    if not solved:
        return f"{found}: the whole game is too large to solve, so a player might still beat it"
    best = max(entry["best_rtp"] for entry in check["bounds"])
    worst = min(entry["worst_rtp"] for entry in check["bounds"])
    but = "" if all(row["options"] in solved for row in rows) else ", but some options are too large to solve"
    return f"{found}: all policies return {worst:.7%} to {best:.7%}{but}"


def _convergence(
    trial: Trial, place: int, name: str, rtp: float, deviation: float, of: str = "exact"
) -> Chart:
    series = {
        stream.name: [(rounds, returns[place]) for rounds, returns in stream.progress]
        for stream in trial.streams
    }
    return charts.convergence(name, rtp, deviation, series, of)


def _charts(trial: Trial, lines: Sequence[Fields]) -> list[Chart]:
    rows, exacts, pooled = trial.lineup.rows, trial.lineup.exacts, trial.pooled.tallies
    names = [reports.row_name(line, lines) for line in lines]
    varied = max(range(len(rows)), key=lambda at: (len(pooled[at].payouts), max(pooled[at].payouts)))
    payouts = charts.payouts(names[varied], rows[0][0].stake, exacts[varied], pooled[varied].payouts)
    solved = [place for place, exact in enumerate(exacts) if exact]
    if not solved:
        return [payouts]
    wildest = max(solved, key=lambda place: lines[place]["deviation"])
    return [
        charts.measured_against_exact(lines),
        _convergence(
            trial, wildest, names[wildest], lines[wildest]["exact_rtp"], lines[wildest]["deviation"]
        ),
        payouts,
        *_progression({names[place]: rows[place] for place in solved}),
    ]


def _progression(rows: dict[str, tuple[Rules, Policy]]) -> list[Chart]:
    """The longest ways of playing, without those that are only the start of another."""
    ways = {}
    for name, row in rows.items():
        with suppress(TooLarge):
            steps = guide.progression(*row, Budget(_CHART_STATES))
            ways[name] = [(step["compound"], step["multiplier"]) for step in steps]
    shown: dict[str, list[tuple[float, float]]] = {}
    for name, way in sorted(ways.items(), key=lambda item: -len(item[1])):
        if way and len(shown) < _MOST_SERIES and all(way != longer[: len(way)] for longer in shown.values()):
            shown[name] = way
    return [charts.progression(shown)] if shown else []


def _win_columns(stake: int) -> tuple[Column, ...]:
    return (
        Column("base_target", "base target", multiplier),
        Column("measured_win_chance", "paid", percent(4)),
        Column("measured_mean_win", "mean win, coins", lambda win: f"{win * stake / COIN:,.4f}"),
        Column("measured_house_edge", "house edge", percent(3)),
    )


def _wins(lines: Sequence[Fields]) -> Table:
    target, paid, mean_win, edge = _win_columns(lines[0]["stake"])
    columns = (
        *NAME_COLUMNS,
        target,
        paid,
        replace(paid, key="win_chance", title="paid, exact"),
        mean_win,
        replace(mean_win, key="mean_win", title="mean win, exact"),
        edge,
        Column("measured_largest_win", "largest win", multiplier),
        Column("caps_reached", "ended by the cap", count),
    )
    return Table("wins", columns, labelled(lines))


def _counts(counts: Fields) -> Facts:
    facts = {
        "Words drawn": count(counts["words"]),
        "Largest win": multiplier(counts["largest_win"]),
        "At the cap": f"{counted(counts['caps_reached'], 'round')}, in the row with the most",
    }
    return Facts(facts)


def _streams(data: Fields) -> Section:
    lines = [{"stream": stream["name"], **row} for stream in data["streams"] for row in stream["rows"]]
    table = reports.rows_table(lines, "streams", _win_columns(lines[0]["stake"]))
    *before, band, verdict, rounds = table.columns
    simultaneous = Column("simultaneous_interval", "simultaneous interval", span(3))
    note = (
        f"The {len(lines)} simultaneous intervals all hold the exact return 95% of the time, by Bonferroni's "
        f"rule: z = {data['z']:.5f}. A row with a single prize has the exact binomial interval at that level."
    )
    columns = (Column("stream", "stream"), *before, simultaneous, band, verdict, rounds)
    notes = [note] if any(line["simultaneous_interval"] for line in lines) else []
    return Section("Each stream", [*notes, replace(table, columns=columns)], terminal=False)


def _exact(check: Fields) -> Section:
    extremes = (Column("stake", "stake", format_coins), *reports.BOUNDS_COLUMNS, _VERDICT)
    stakes = {f"rtp_at_{format_coins(stake)}": stake for stake in check["stakes"]}
    lines: dict[str, Fields] = {}
    for row in check["rows"]:
        line = lines.setdefault(reports.row_name(row), dict(row))
        line[f"rtp_at_{format_coins(row['stake'])}"] = row["exact_rtp"]
        line["verdict"] = min(line["verdict"], row["verdict"], key=["fail", "pass"].index)
    returns = (
        *NAME_COLUMNS,
        *(Column(key, format_coins(s), percent(8)) for key, s in stakes.items()),
        _VERDICT,
    )
    blocks: list[Block] = [
        "These figures are exact fractions, from the rules' own chances. No policy may return over 100%, and "
        "each row must lie between the worst and the best policy. Taking the stake back doesn't count. "
        "What has too many states to solve is left out.",
        Table("exact", returns, labelled(lines.values()), "Exact RTP at each stake, in coins"),
        Table("bounds", extremes, labelled(check["bounds"]), "The worst and the best of all policies"),
    ]
    return Section("The exact model", blocks, terminal=False)


def _cross_check(check: Fields) -> Section:
    method = (
        "The simulator and the live engine get the same words, and must agree on every draw, move and "
        "payout. Scripted rounds lie on both sides of the edges between outcomes, and are repeated in part "
        "at the other stakes, for rounding."
    )
    facts = {
        "Edges": count(check["edges"]),
        "Edges left out": count(check.get("edges_left_out", 0)),
        "Scripted rounds": count(check["scripted"]),
        "Random rounds": count(check["random"]),
        "First difference": check["difference"] or "none",
    }
    return Section("Cross-check against the live engine", [method, Facts(facts)], terminal=False)


def _live_draw(check: Fields) -> Section:
    method = (
        "The engine deals these rounds through HMAC-SHA256, as it does for players, from server seeds that "
        f"are derived from the audit's seed. "
        f"A test fails on a p-value under {check['p_value_threshold']:.2g}."
    )
    columns = (
        Column("name", "test"),
        Column("options", "options"),
        Column("deals", "deals", count),
        Column("statistic", "χ² or z", "{:,.2f}".format),
        Column("freedom", "degrees of freedom", count),
        Column("p_value", "p-value", "{:.3g}".format),
        _VERDICT,
    )
    return Section(
        "The live draw", [method, Table("live_draw", columns, labelled(check["tests"]))], terminal=False
    )
