"""The report of a run: one table and a verdict in plain sentences."""

from collections.abc import Iterator, Sequence

from sapper.commands.bots.details import details
from sapper.commands.bots.findings import default_settings
from sapper.commands.bots.staked import StakedRun
from sapper.reports import NAME_COLUMNS, Column, Document, Section, Table, count, percent, row_name, span
from sapper.reports.returns import labelled
from sapper_bots.runner.goal import Goal
from sapper_bots.runner.outcome import RunOutcome
from sapper_bots.runner.verdict import broken_limits
from sapper_engine.formats import counted, plain
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN, format_coins
from sapper_engine.statistics.wording import TOO_FEW, verdict_in_words


def report(
    goal: Goal, outcome: RunOutcome, data: Fields, staked: StakedRun | None = None, *, in_detail: bool = False
) -> Document:
    """The details are always in the written report, and in the terminal only `in_detail`."""
    rules, rows = goal.job.rows[0][0], data["rows"]
    figures = staked.blocks(rows[0]) if staked else [_table(goal, data)]
    return Document(
        title=f"Bots: {rules.name}, at a stake of {format_coins(rules.stake)}",
        data=data,
        sections=[
            Section("Summary", [*figures, " ".join(_verdict(goal, outcome, data)), *_warnings(goal, data)]),
            Section("Details", details(goal, outcome, data), terminal=in_detail),
        ],
    )


def _table(goal: Goal, data: Fields) -> Table:
    """A row with no exact return is judged by its score, so its range of luck is that of the score."""
    rows = [
        row
        | {
            "difference": None if data["foul"] else row["paid"] - row["owed"],
            "luck": TOO_FEW if _is_too_early(row) else f"{span(1)(row['band'] or row['score_band'])}%",
            "expected": _expected(row),
            "score": None if _is_too_early(row) else row.get("score"),
        }
        for row in data["rows"]
    ]
    is_all_scored = all("score" in row for row in data["rows"])
    columns = (
        *NAME_COLUMNS,
        Column("rounds", "boards" if goal.job.at_tables else "rounds", count),
        Column("difference", "paid − owed", format_coins),
        Column("measured_rtp", "measured", percent(2), terminal=not is_all_scored),
        Column("score", "score", percent(2)),
        Column("luck", "luck explains"),
        Column("exact_rtp", "exact", percent(2)),
        Column("expected", "expected"),
        Column("rtp_floor", "floor", percent(2)),
    )
    return Table("summary", columns, labelled(rows))


def _expected(row: Fields) -> str | None:
    if estimate := row.get("estimate"):
        return f"{percent(2)(estimate['rtp'])} ± {100 * estimate['uncertainty']:.2f}"
    return None


def _is_too_early(row: Fields) -> bool:
    return (
        verdict_in_words(row["verdict"], row["band"] or row.get("score_band")) == TOO_FEW or not row["rounds"]
    )


def _verdict(goal: Goal, outcome: RunOutcome, data: Fields) -> Iterator[str]:
    rows = data["rows"]
    if data["foul"]:
        yield f"The server broke the rules: {data['foul']}."
        yield f"The evidence is in {data['evidence']}" if data["evidence"] else "No evidence could be saved."
        return
    owed = sum(row["owed"] for row in rows)
    rounds = counted(sum(row["rounds"] for row in rows), "round")
    coins = f"{owed // COIN:,}.{owed % COIN:06} coins"
    yield f"In {rounds} the rules owed {coins}, and the server paid exactly that."
    if failures := list(_failures(goal, rows)):
        yield from failures
    elif "plan" not in rows[0]:
        yield _luck(rows)
        yield from _floors(goal, outcome, rows)


def _failures(goal: Goal, rows: Sequence[Fields]) -> Iterator[str]:
    for row in rows:
        if row["verdict"] == "fail":
            reasons = list(broken_limits(goal.job, row)) or ["its return is further off than luck explains"]
            yield f"{row_name(row, rows)} fails: {'; '.join(reasons)}."


def _luck(rows: Sequence[Fields]) -> str:
    early = sum(map(_is_too_early, rows))
    if early == len(rows):
        return "There are too few rounds to tell whether the returns are what the maths says."
    if any("score" in row for row in rows):
        claim = "A score is what a row's moves won as a share of what they should win, and luck explains each"
    else:
        aim = "expected" if any("estimate" in row for row in rows) else "exact"
        claim = f"The distance from each measured return to the {aim} one is luck"
    return f"{claim}, though {counted(early, 'row')} had too few rounds to tell." if early else f"{claim}."


def _floors(goal: Goal, outcome: RunOutcome, rows: Sequence[Fields]) -> Iterator[str]:
    if all(row["rtp_floor"] is None for row in rows):
        return
    claim = "With 95% confidence, the server returns at least the floor in the long run"
    if goal.within and (short := sum(goal.falls_short(outcome, place) for place in range(len(rows)))):
        points = f"{100 * goal.within:g} points"
        claim += f"; the run ended with {counted(short, 'floor')} more than {points} under the exact return"
        claim += "" if outcome.faults else ", and --seconds gives it longer"
    yield f"{claim}."


def _warnings(goal: Goal, data: Fields) -> Iterator[str]:
    if unusual := data["unusual_settings"]:
        defaults = default_settings(goal.job.rows[0][0])
        usual = plain({key: defaults[key] for key in unusual if key in defaults}) or "the default"
        yield f"This server has changed the game: it plays {plain(unusual)}, not {usual}."
    if data["faults"]:
        yield f"Faults took {counted(data['faults'], 'round')}, and each is held to have been a largest win."
    if not goal.job.allow_faults and any(row["departures"] and row["rtp_floor"] == 0 for row in data["rows"]):
        yield "A row with such a round has no floor. Give --allow-faults if you expect outages."
    yield from (f"Note that {notice}." for notice in data["notices"])
