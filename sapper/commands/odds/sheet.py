"""The report of `sapper odds --sheet`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from sapper.commands.odds.sampling import Effort, estimates
from sapper.loading.rows import Row, load_policy
from sapper.reports import (
    Block,
    Chart,
    Column,
    Document,
    Section,
    Table,
    charts,
    count,
    multiplier,
    percent,
    span,
)
from sapper.reports.progress import progress_bar
from sapper.reports.returns import options_in, over_100
from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.formats import plain, terms
from sapper_engine.maths.panel import strongest
from sapper_engine.maths.sheet import extremes
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget
from sapper_engine.statistics.estimate import Sampled

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NOTE = (
    "The hit rate is the chance that a round pays anything. It and the standard deviation, which is in "
    "stakes, are those of the policy shown. The largest win is the game's own, and its odds are those of a "
    "player who plays for nothing else."
)
_UNSOLVED = (
    "The game has too many states to find its best and worst RTP, so the RTP is that of the policy shown. "
    "Unless you name one with --policy, it is the best of a few plain ones, and skilled play may return "
    "more. --states solves more."
)
_SAMPLED = (
    "These figures are estimates with their 95% intervals, and can miss a rare prize. --precision or "
    "--seconds samples longer."
)
_MOST_SERIES = 6
_OF_THE_GAME = ("best_rtp", "worst_rtp", "largest_win", "largest_win_chance")


def par_sheet(sets: Sequence[Rules], policies: Sequence[str], states: int, effort: Effort) -> Document:
    if len(policies) > 1:
        raise SapperError("--sheet takes one --policy at most, for its hit rate and standard deviation")
    first, lines, unsolved = sets[0], [], []
    with progress_bar("Solving", len(sets)) as advance:
        for rules in sets:
            row, line = _line(rules, policies, states)
            lines.append(line)
            if "rtp" not in line:
                unsolved.append((row, line))
            advance(1)
    for (row, line), found in zip(unsolved, estimates([row for row, _ in unsolved], effort), strict=True):
        line |= _estimated(found, has_choices=bool(row.rules.names))
    known = [
        {"exact_rtp": None if "rounds" in line else line["rtp"], "interval": line.get("rtp_interval")} | line
        for line in lines
    ]
    warning = over_100(known, [line for line in lines if line["exact"]])
    return Document(
        f"PAR sheet: {first.name}",
        {"sheet": lines, "settings": first.variant.settings, "player_edge": bool(warning)},
        [
            Section("Figures", [*_tables(first, lines), *([warning] if warning else [])]),
            Section("Charts", _charts([line for line in lines if line["exact"]]), False),
        ],
        terms(format_coins(first.stake), first.variant.settings),
    )


def _line(rules: Rules, policies: Sequence[str], states: int) -> tuple[Row, Fields]:
    """As much of a line as can be solved."""
    game = None
    with suppress(TooLarge):
        game = extremes(rules, Budget(states))
    policy = (
        load_policy(policies[0], rules, states) if policies else game.policy if game else strongest(rules)
    )
    row = Row(rules, policy)
    exact = game.payouts if game and game.payouts else row.exact(Budget(states)) if rules.names else None
    line = row.label() | {name: game and float(getattr(game, name)) for name in _OF_THE_GAME}
    line["exact"] = bool(game and exact)
    if exact:
        line |= {"rtp": float(exact.rtp), "hit_rate": float(exact.win_chance), "deviation": exact.deviation}
        line |= {"house_edge": float(exact.house_edge), "mean_staked": float(exact.mean_staked)}
    return row, line


def _estimated(found: Sampled, has_choices: bool) -> Fields:
    return {
        **({} if has_choices else {"best_rtp": found.rtp, "worst_rtp": found.rtp}),
        "rtp": found.rtp,
        "rtp_interval": list(found.interval),
        "hit_rate": found.win_chance,
        "hit_rate_interval": list(found.win_chance_interval),
        "deviation": found.deviation,
        "deviation_interval": found.deviation_interval and list(found.deviation_interval),
        "largest_seen": found.largest_seen,
        "rounds": found.rounds,
    }


def _tables(first: Rules, lines: Sequence[Fields]) -> list[Block]:
    """The CSV has every line. People get the estimates apart from what is exact."""
    # A column for each option, so that a spreadsheet can sort and plot by it.
    options = [Column(f"option_{name}", name) for name in first.options]
    rows = [
        line
        | {f"option_{name}": value for name, value in options_in(line).items()}
        | {"largest_win_odds": 1 / line["largest_win_chance"] if line["largest_win_chance"] else None}
        for line in lines
    ]
    policy, rtp = Column("policy", "policy"), Column("rtp", "its RTP", percent(5))
    is_whole = all(line["exact"] for line in lines)
    exact = [
        Column("best_rtp", "best RTP", percent(5)),
        Column("worst_rtp", "worst RTP", percent(5)),
        policy,
        *([] if is_whole else [rtp]),
        *([Column("house_edge", "house edge", percent(4))] if first.has_costs else []),
        Column("hit_rate", "hit rate", percent(2)),
        Column("deviation", "std. dev.", "{:,.2f}".format),
        Column("largest_win", "largest win", multiplier),
        Column("largest_win_chance", "its chance", "{:.3g}".format, terminal=False),
        Column("largest_win_odds", "1 in", lambda odds: f"{odds:,.1f}" if odds < 1e7 else f"{odds:.3g}"),
    ]
    if is_whole:
        return [Table("sheet", [*options, *exact], rows), _NOTE]
    sampled = [
        Column("rtp_interval", "95% interval", span(2)),
        Column("hit_rate_interval", "hit rate, %", span(2)),
        Column("deviation_interval", "std. dev.", "{0[0]:,.2f}–{0[1]:,.2f}".format),
        Column("largest_seen", "largest seen", multiplier),
        Column("rounds", "rounds", count),
    ]
    blocks: list[Block] = [
        Table(
            "sheet", [*options, *exact, *sampled, Column("exact", "exact")], rows, terminal=False, page=False
        )
    ]
    if solved := [row for row in rows if "rounds" not in row]:
        blocks += [Table("solved", [*options, *exact], solved), _NOTE]
    if estimated := [row for row in rows if "rounds" in row]:
        columns = [*options, policy, Column("rtp", "estimated RTP", percent(2)), *sampled]
        blocks += [Table("estimates", columns, estimated), _SAMPLED]
    return blocks + [_UNSOLVED] * any(line["best_rtp"] is None for line in lines)


def _charts(lines: Sequence[Fields]) -> list[Chart]:
    """Along the option that has the most values, with a series for each set of the others."""
    if len(lines) < 2:
        return []
    along = max(lines[0]["options"], key=lambda name: len({line["options"][name] for line in lines}))
    series: dict[str, list[Fields]] = {}
    for line in lines:
        others = {name: value for name, value in options_in(line).items() if name != along}
        series.setdefault(plain(others), []).append(line)
    shown = dict(list(series.items())[:_MOST_SERIES])

    def plot(label: str, *keys: str, scale: float = 1, logarithmic: bool = False) -> Callable[["Axes"], None]:
        def draw(axes: "Axes") -> None:
            for place, (name, own) in enumerate(shown.items()):
                for key, style in zip(keys, ("o-", "x--"), strict=False):
                    values = [line["options"][along] for line in own], [scale * line[key] for line in own]
                    title = f"{name * (len(shown) > 1)} {key.partition('_')[0] * (len(keys) > 1)}".strip()
                    axes.plot(*values, style, lw=1, ms=3.5, color=charts.SERIES[place], label=title or None)
            axes.locator_params("x", integer=True)
            axes.set(xlabel=along, ylabel=label, yscale="log" if logarithmic else "linear")

        return draw

    rest = f" Only the first {_MOST_SERIES} sets of the other options are drawn." * (len(series) > len(shown))
    return [
        Chart(
            "Return",
            f"Every policy lies between the two lines.{rest}",
            plot("RTP, %", "best_rtp", "worst_rtp", scale=100),
        ),
        Chart(
            "Hit rate", "How often the sheet's policy is paid.", plot("rounds paid, %", "hit_rate", scale=100)
        ),
        Chart(
            "Volatility",
            "Of one round of the sheet's policy.",
            plot("standard deviation, in stakes", "deviation"),
        ),
        Chart(
            "Largest win",
            "The most that any policy can be paid.",
            plot("× the stake", "largest_win", logarithmic=True),
        ),
    ]
