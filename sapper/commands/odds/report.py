"""The report of `sapper odds`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sapper.commands.odds.questions import GLANCE_STATES, Questions, about_the_game, hidden_edge
from sapper.commands.odds.sampling import Effort, estimates
from sapper.loading.policy import CustomPolicy
from sapper.loading.rows import Row
from sapper.reports import Block, Column, Document, Section, Table, charts, count, multiplier, percent, span
from sapper.reports.progress import progress_bar
from sapper.reports.returns import (
    NAME_COLUMNS,
    chance,
    labelled,
    options_in,
    over_100,
    row_name,
)
from sapper_engine.errors import TooLarge
from sapper_engine.formats import terms
from sapper_engine.maths import guide
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.policy import Simple
from sapper_engine.maths.strategy import require_exact
from sapper_engine.rules.contract import Fields, Options
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.table import Budget
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.rows import estimate_fields, exact_fields

_DEVIATION = Column("deviation", "std. dev.", "{:,.2f}".format)
_WIN_CHANCE = Column("win_chance", "win chance", chance)


def answer(
    variant: Variant,
    rows: Sequence[Row],
    sets: Sequence[Options],
    asked: Questions,
    states: int,
    effort: Effort,
    *,
    for_page: bool,
) -> Document:
    """`sets` are the options that the user gave. A target is sought over the others."""
    rules = rows[0].rules
    if any(asked):
        require_exact(rules)
    with progress_bar("Solving"):
        exacts = [row.exact(Budget(states)) for row in rows]
        lines = [row.label() | exact_fields(exact) for row, exact in zip(rows, exacts, strict=True)]
        data: Fields = {"rows": lines, "settings": variant.settings}
        sections = []
        if not all(row.policy.stateless for row in rows) or any(exacts):
            sections += [_returns(rows, lines), _distributions(lines, exacts, asked.distribution)]
            if asked.progression or for_page:
                sections.append(_progressions(rows, lines, states if asked.progression else None))
        answers = list(about_the_game(variant, rows, sets, asked, states, data))
    unsolved = [place for place, row in enumerate(rows) if row.policy.stateless and not exacts[place]]
    if unsolved:
        sections.append(_estimates([rows[at] for at in unsolved], [lines[at] for at in unsolved], effort))
    warning = over_100(lines) or hidden_edge(rows, data)
    data["player_edge"] = bool(warning)
    sections += [*answers, *([Section("Edge", [warning])] if warning else [])]
    return Document(
        f"Odds: {variant.name}", data, sections, terms(format_coins(rules.stake), variant.settings)
    )


def _returns(rows: Sequence[Row], lines: list[Fields]) -> Section:
    has_costs = rows[0].rules.has_costs
    columns = (
        *NAME_COLUMNS,
        Column("exact_rtp", "exact RTP", percent(5)),
        Column("house_edge", "house edge", percent(6 if has_costs else 2)),
        Column("mean_staked", "mean staked", "{:.5f}".format, terminal=has_costs),
        _DEVIATION,
        _WIN_CHANCE,
        Column("mean_win", "mean win", multiplier, terminal=not has_costs),
        Column("largest_win", "largest win", multiplier),
    )
    notes = [
        f"{policy.name} has no exact figures, since its moves may depend on more than the round: it "
        f"{policy.doubt}. --bounds gives the range of its RTP, and `sapper audit` measures it."
        for _, policy in rows
        if isinstance(policy, CustomPolicy) and policy.doubt
    ]
    if has_costs:
        notes.append(
            "The RTP is a share of all that is staked, and the house edge a share of the first stake."
        )
    return Section("Returns", [Table("rows", columns, labelled(lines)), *notes])


def _estimates(rows: Sequence[Row], lines: Sequence[Fields], effort: Effort) -> Section:
    table = []
    for row, line, found in zip(rows, lines, estimates(rows, effort), strict=True):
        line |= estimate_fields(row.rules.estimate or found.as_estimate())
        line["expected_interval"] = list(found.interval)
        intervals = {
            key: value and list(value) for key, value in found._asdict().items() if "interval" in key
        }
        line["estimate"] |= intervals
        table.append(_named(line) | line["estimate"])
    columns = (
        *NAME_COLUMNS,
        Column("rtp", "estimated RTP", percent(3)),
        Column("interval", "95% interval", span(3)),
        replace(_DEVIATION, terminal=bool(rows[0].rules.estimate)),
        Column("deviation_interval", "std. dev.", "{0[0]:,.2f}–{0[1]:,.2f}".format),
        replace(_WIN_CHANCE, terminal=False),
        Column("win_chance_interval", "win chance, %", span(2)),
        Column("rounds", "rounds", count),
    )
    note = "These have too many states to solve, so their figures are estimates, which can miss a rare prize."
    more = (
        ""
        if rows[0].rules.estimate
        else " --precision or --seconds samples longer, and --states solves more."
    )
    return Section("Estimates", [Table("estimates", columns, table), note + more])


def _distributions(lines: list[Fields], exacts: Sequence[Distribution | None], asked: bool) -> Section:
    table = []
    for line, exact in zip(lines, exacts, strict=True):
        payouts = [
            {"payout": payout, "multiplier": payout / line["stake"], "chance": float(p), "fraction": str(p)}
            | ({"staked": staked} if exact and exact.has_costs else {})
            for (payout, staked), p in (exact.outcomes.items() if exact else ())
        ]
        table += [_named(line) | payout for payout in payouts]
        if asked:
            line |= {"exact_rtp_fraction": exact and str(exact.rtp), "distribution": exact and payouts}
    columns = (
        *NAME_COLUMNS,
        *([Column("staked", "staked", format_coins)] if any("staked" in row for row in table) else []),
        Column("payout", "payout", format_coins),
        Column("multiplier", "multiplier", multiplier, terminal=False),
        Column("chance", "chance", chance),
        Column("fraction", "exactly"),
    )
    blocks: list[Block] = [Table("distribution", columns, table, "Payouts", page=asked)]
    solved = [(line, exact) for line, exact in zip(lines, exacts, strict=True) if exact]
    if solved:
        line, exact = max(solved, key=lambda pair: len(pair[1].chances))
        blocks.append(charts.payouts(row_name(line), exact.stake, exact))
    return Section("Payouts", blocks, terminal=asked)


def _progressions(rows: Sequence[Row], lines: list[Fields], states: int | None) -> Section:
    """Each picker is followed to the end. Without `states` it was not asked for, and is only for the page."""
    found: dict[str, tuple[Fields, list[Fields]]] = {}
    for (rules, policy), line in zip(rows, lines, strict=True):
        if isinstance(policy, Simple):
            policy = replace(policy, name=f"{policy.name.rpartition(':')[0]}:end", after=None, at=None)
        label = Row(rules, policy).label()
        name = row_name(label)
        if policy.stateless and name not in found:
            found[name] = _named(label), []
            with suppress(TooLarge):
                found[name] = (
                    _named(label),
                    guide.progression(rules, policy, Budget(states or GLANCE_STATES)),
                )
        if states:
            line["progression"] = found[name][1] if policy.stateless else None
    columns = (
        *NAME_COLUMNS,
        Column("step", "step"),
        Column("quote", "prize", format_coins),
        Column("multiplier", "multiplier", multiplier, terminal=False),
        Column("chance", "step chance", chance),
        Column("odds", "compound, 1 in", "{:,.2f}".format),
        Column("rtp", "RTP", percent(3)),
    )
    table = [
        label | step | {"odds": 1 / step["compound"]} for label, steps in found.values() for step in steps
    ]
    series = {
        name: [(s["compound"], s["multiplier"]) for s in steps] for name, (_, steps) in found.items() if steps
    }
    blocks: list[Block] = [charts.progression(series), Table("progression", columns, table, "Step by step")]
    empty = (
        "There is no progression to show: it needs a game that can be banked, and states few enough to solve."
    )
    return Section("Progression", blocks if table else [empty], terminal=bool(states))


def _named(line: Fields) -> Fields:
    return {"policy": line["policy"], "options": options_in(line)}
