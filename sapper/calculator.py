"""The report of `sapper odds`."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sapper import report
from sapper.custom.policy import CustomPolicy
from sapper.report import NAME_COLUMNS, Column, Document, Facts, Section, Table, charts, multiplier, percent
from sapper.report.formats import plain
from sapper.rows import Row
from sapper_engine import guide, optimal
from sapper_engine.exact import Distribution, require_exact
from sapper_engine.game import AnyRules, Estimate, Fields, Options
from sapper_engine.money import format_coins
from sapper_engine.policy import Simple


class Questions(NamedTuple):
    distribution: bool
    progression: bool
    bounds: bool
    target: Fraction | None


def answer(rows: Sequence[Row], options: Options, asked: Questions) -> Document:
    """`options` are those that the user gave; a target is sought over the mine counts unless they fix one."""
    rules = rows[0].rules
    game = rules.game
    if any(asked):
        require_exact(rules)
    exacts = [row.exact() for row in rows]
    lines = [row.label() | report.exact_fields(exact) for row, exact in zip(rows, exacts, strict=True)]
    data: Fields = {"rows": lines, "settings": game.settings}
    if game.estimate is not None:
        sections = [_estimate(game.estimate, lines)]
    else:
        sections = [
            _returns(rows, lines),
            _distributions(lines, exacts, asked.distribution),
            _progressions(rows, lines, asked.progression),
        ]
    if asked.bounds:
        sections.append(_bounds(rows, data))
    if asked.target:
        sections.append(_target(rules, options, asked.target, data))
    settings = ", ".join(f"{name} = {value}" for name, value in game.settings.items())
    subtitle = f"stake = {format_coins(rules.stake)}, {settings}"
    return Document(f"Odds: {game.name}", data, sections, subtitle)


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


def _estimate(estimate: Estimate, lines: list[Fields]) -> Section:
    for line in lines:
        line |= report.estimate_fields(estimate)
    facts = {
        "estimated RTP": f"{estimate.rtp:.3%} ± {100 * estimate.uncertainty:.3f} points",
        "house edge": f"about {1 - estimate.rtp:.2%}",
        "std. dev.": f"about {estimate.deviation:.2f} stakes",
        "win chance": f"about {estimate.win_chance:.2%}",
    }
    note = f"This game has no exact return. These figures come from {estimate.rounds:,} simulated rounds."
    return Section("Estimate", [Facts(facts), note])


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
    blocks: list[Table | report.Chart] = [Table("distribution", columns, table, "Payouts", page=asked)]
    solved = [(line, exact) for line, exact in zip(lines, exacts, strict=True) if exact]
    if solved:
        line, exact = max(solved, key=lambda pair: len(pair[1].chances))
        blocks.append(charts.payouts(report.row_name(line), exact.stake, exact))
    return Section("Payouts", blocks, terminal=asked)


def _progressions(rows: Sequence[Row], lines: list[Fields], asked: bool) -> Section:
    """Each picker is followed to the end, so rows that differ only in their stop share a progression."""
    found: dict[str, tuple[Fields, list[Fields]]] = {}
    for (rules, policy), line in zip(rows, lines, strict=True):
        if isinstance(policy, Simple):
            policy = replace(policy, name=f"{policy.name.rpartition(':')[0]}:end", after=None, at=None)
        label = Row(rules, policy).label()
        name = report.row_name(label)
        if policy.stateless and name not in found:
            found[name] = _named(label), guide.progression(rules, policy)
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
    series = {name: [(s["compound"], s["multiplier"]) for s in steps] for name, (_, steps) in found.items()}
    chart = [charts.progression(series)] if table else []
    return Section("Progression", [*chart, Table("progression", columns, table, "Step by step")], asked)


def _bounds(rows: Sequence[Row], data: Fields) -> Section:
    variants = {plain(rules.options): rules for rules, _ in rows}
    data["bounds"] = table = [
        {"options": rules.options, **report.bounds_fields(optimal.bounds(rules))}
        for rules in variants.values()
    ]
    scope = "The bounds cover every policy that reveals at least once."
    beatable = any(Fraction(line["best_rtp_fraction"]) > 1 for line in table)
    conclusion = "A strategy beats this game." if beatable else "No strategy beats this game."
    return Section("Bounds", [Table("bounds", report.BOUNDS_COLUMNS, table), f"{conclusion} {scope}"])


def _target(rules: AnyRules, options: Options, target: Fraction, data: Fields) -> Section:
    way = guide.best_way(rules.game, options, rules.stake, target, Fraction)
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
