"""The report of `sapper odds`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sapper import reports
from sapper.loading.policy import CustomPolicy
from sapper.loading.rows import Row
from sapper.reports import NAME_COLUMNS, Column, Document, Section, Table, charts, multiplier, percent
from sapper.reports.formats import plain, terms
from sapper_engine.errors import TooLarge
from sapper_engine.maths import guide, optimal
from sapper_engine.maths.exact import Distribution, require_exact
from sapper_engine.maths.policy import Simple
from sapper_engine.rules.contract import Fields, Options
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.spread import Budget
from sapper_engine.rules.variant import Variant
from sapper_engine.statistics.estimate import estimate

_PAGE_STATES = 20_000


class Questions(NamedTuple):
    distribution: bool
    progression: bool
    bounds: bool
    target: Fraction | None


def answer(
    variant: Variant, rows: Sequence[Row], sets: Sequence[Options], asked: Questions, *, for_page: bool
) -> Document:
    """`sets` are the options that the user gave. A target is sought over the others."""
    rules = rows[0].rules
    if any(asked):
        require_exact(rules)
    exacts = [row.exact() for row in rows]
    lines = [row.label() | reports.exact_fields(exact) for row, exact in zip(rows, exacts, strict=True)]
    data: Fields = {"rows": lines, "settings": variant.settings}
    sections = []
    if not all(row.policy.stateless for row in rows) or any(exacts):
        sections += [
            _returns(rows, lines),
            _distributions(lines, exacts, asked.distribution),
        ]
        if asked.progression or for_page:
            sections.append(_progressions(rows, lines, asked.progression))
    unsolved = [
        (row, line)
        for row, line in zip(rows, lines, strict=True)
        if row.policy.stateless and line["exact_rtp"] is None
    ]
    if unsolved:
        sections.append(_estimates(unsolved))
    if asked.bounds:
        sections.append(_bounds(rows, data))
    if asked.target:
        sections.append(_target(variant, rules.stake, sets, asked.target, data))
    subtitle = terms(format_coins(rules.stake), variant.settings)
    return Document(f"Odds: {variant.name}", data, sections, subtitle)


def _returns(rows: Sequence[Row], lines: list[Fields]) -> Section:
    columns = (
        *NAME_COLUMNS,
        Column("exact_rtp", "exact RTP", percent(5)),
        Column("house_edge", "house edge", percent(2)),
        Column("deviation", "std. dev.", "{:,.2f}".format),
        Column("win_chance", "win chance", _chance),
        Column("mean_win", "mean win", multiplier),
        Column("largest_win", "largest win", multiplier),
    )
    notes = [
        f"{policy.name} has no exact figures, since its moves may depend on more than the round: it "
        f"{policy.doubt}. --bounds gives the range of its RTP, and `sapper audit` measures it."
        for _, policy in rows
        if isinstance(policy, CustomPolicy) and policy.doubt
    ]
    return Section("Returns", [Table("rows", columns, lines), *notes])


def _estimates(unsolved: Sequence[tuple[Row, Fields]]) -> Section:
    table = []
    for row, line in unsolved:
        found = row.rules.estimate or estimate(*row)
        line |= reports.estimate_fields(found)
        spread = f"{found.rtp:.3%} ± {100 * found.uncertainty:.3f}"
        table.append(_named(line) | found._asdict() | {"spread": spread})
    columns = (
        *NAME_COLUMNS,
        Column("spread", "estimated RTP"),
        Column("rtp", "RTP", percent(3), terminal=False),
        Column("deviation", "std. dev.", "{:,.2f}".format),
        Column("win_chance", "win chance", _chance),
        Column("rounds", "rounds", reports.count),
    )
    note = (
        "These have no exact return, since they have too many states to solve. Their figures come from "
        "simulated rounds, which can miss a rare prize. `sapper audit` plays more of them."
    )
    return Section("Estimates", [Table("estimates", columns, table), note])


def _distributions(lines: list[Fields], exacts: Sequence[Distribution | None], asked: bool) -> Section:
    table = []
    for line, exact in zip(lines, exacts, strict=True):
        payouts = [
            {"payout": payout, "multiplier": payout / line["stake"], "chance": float(p), "fraction": str(p)}
            for payout, p in (exact.chances.items() if exact else ())
        ]
        table += [_named(line) | payout for payout in payouts]
        if asked:
            line |= {"exact_rtp_fraction": exact and str(exact.rtp), "distribution": exact and payouts}
    columns = (
        *NAME_COLUMNS,
        Column("payout", "payout", format_coins),
        Column("multiplier", "multiplier", multiplier, terminal=False),
        Column("chance", "chance", _chance),
        Column("fraction", "exactly"),
    )
    blocks: list[Table | reports.Chart] = [Table("distribution", columns, table, "Payouts", page=asked)]
    solved = [(line, exact) for line, exact in zip(lines, exacts, strict=True) if exact]
    if solved:
        line, exact = max(solved, key=lambda pair: len(pair[1].chances))
        blocks.append(charts.payouts(reports.row_name(line), exact.stake, exact))
    return Section("Payouts", blocks, terminal=asked)


def _progressions(rows: Sequence[Row], lines: list[Fields], asked: bool) -> Section:
    """Each picker is followed to the end, so rows that differ only in their stop share a progression."""
    found: dict[str, tuple[Fields, list[Fields]]] = {}
    for (rules, policy), line in zip(rows, lines, strict=True):
        if isinstance(policy, Simple):
            policy = replace(policy, name=f"{policy.name.rpartition(':')[0]}:end", after=None, at=None)
        label = Row(rules, policy).label()
        name = reports.row_name(label)
        if policy.stateless and name not in found:
            found[name] = _named(label), []
            # Unasked, it is only for the page, and not worth a wait.
            with suppress(TooLarge):
                found[name] = (
                    _named(label),
                    guide.progression(rules, policy, None if asked else Budget(_PAGE_STATES)),
                )
        if asked:
            line["progression"] = found[name][1] if policy.stateless else None
    columns = (
        *NAME_COLUMNS,
        Column("step", "step"),
        Column("quote", "prize", format_coins),
        Column("multiplier", "multiplier", multiplier, terminal=False),
        Column("chance", "step chance", _chance),
        Column("odds", "compound, 1 in", "{:,.2f}".format),
        Column("rtp", "RTP", percent(3)),
    )
    table = [
        label | step | {"odds": 1 / step["compound"]} for label, steps in found.values() for step in steps
    ]
    series = {
        name: [(s["compound"], s["multiplier"]) for s in steps] for name, (_, steps) in found.items() if steps
    }
    chart = [charts.progression(series)] if table else []
    return Section("Progression", [*chart, Table("progression", columns, table, "Step by step")], asked)


def _bounds(rows: Sequence[Row], data: Fields) -> Section:
    variants = {plain(rules.options): rules for rules, _ in rows}
    try:
        data["bounds"] = table = [
            {"options": rules.options, **reports.bounds_fields(optimal.bounds(rules))}
            for rules in variants.values()
        ]
    except TooLarge as error:
        raise TooLarge(
            f"{rows[0].rules.name} has no --bounds: {error}. A method `canonical` can merge states"
        ) from None
    scope = "The bounds cover every policy, but for one that takes its stake straight back."
    beatable = any(Fraction(line["best_rtp_fraction"]) > 1 for line in table)
    conclusion = "A strategy beats this game." if beatable else "No strategy beats this game."
    return Section("Bounds", [Table("bounds", reports.BOUNDS_COLUMNS, table), f"{conclusion} {scope}"])


def _target(variant: Variant, stake: int, sets: Sequence[Options], target: Fraction, data: Fields) -> Section:
    try:
        ways = [guide.best_way(variant, options, stake, target, Fraction) for options in sets]
    except TooLarge as error:
        raise TooLarge(
            f"--target can't search {variant.name}: {error}. Options that you give narrow the search"
        ) from None
    way = max(filter(None, ways), key=lambda way: way.chance, default=None)
    data["target"] = way and way.describe(target)
    goal = multiplier(float(target))
    if way is None:
        return Section("Target", [f"No way of playing reaches {goal}."])
    how = f"{plain(way.options)} {way.policy.name}".strip()
    return Section(
        "Target", [f"The likeliest way to {goal} is {how}: {_chance(float(way.chance))} of rounds."]
    )


def _named(line: Fields) -> Fields:
    return {"policy": line["policy"], "options": line["options"]}


def _chance(chance: float) -> str:
    return f"{chance:.3%}" if chance >= 1e-4 else f"{100 * chance:.2g}%"
