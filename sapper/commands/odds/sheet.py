"""The report of `sapper odds --sheet`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sapper.loading.rows import load_policy
from sapper.reports import Chart, Column, Document, Section, Table, charts, multiplier, percent
from sapper.reports.formats import plain, terms
from sapper.reports.progress import progress_bar
from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.maths.sheet import sheet_line
from sapper_engine.rules.contract import Fields, Option
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.rules import Rules

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NOTE = (
    "The hit rate is the chance that a round pays anything. It and the standard deviation, which is in "
    "stakes, are those of the policy shown. The largest win is the game's own, and its odds are those of a "
    "player who plays for nothing else."
)
_MOST_SERIES = 6


def par_sheet(variants: Sequence[Rules], policies: Sequence[str]) -> Document:
    if len(policies) > 1:
        raise SapperError("--sheet takes one --policy at most, for its hit rate and standard deviation")
    first, lines = variants[0], []
    with progress_bar("Solving", len(variants)) as advance:
        for rules in variants:
            lines.append(_line(rules, policies))
            advance(1)
    # A column for each option, so that a spreadsheet can sort and plot by it.
    table = [line | {f"option_{name}": value for name, value in line["options"].items()} for line in lines]
    for row in table:
        row["largest_win_odds"] = 1 / row["largest_win_chance"] if row["largest_win_chance"] else None
    columns = (
        *(Column(f"option_{name}", name, _labeller(option)) for name, option in first.game.options.items()),
        Column("best_rtp", "best RTP", percent(5)),
        Column("worst_rtp", "worst RTP", percent(5)),
        Column("policy", "policy"),
        Column("hit_rate", "hit rate", percent(2)),
        Column("deviation", "std. dev.", "{:,.2f}".format),
        Column("largest_win", "largest win", multiplier),
        Column("largest_win_chance", "its chance", "{:.3g}".format, terminal=False),
        Column("largest_win_odds", "1 in", lambda odds: f"{odds:,.1f}" if odds < 1e7 else f"{odds:.3g}"),
    )
    return Document(
        f"PAR sheet: {first.name}",
        {"sheet": lines, "settings": first.variant.settings},
        [
            Section("Figures", [Table("sheet", columns, table), _NOTE]),
            Section("Charts", _charts(lines), False),
        ],
        terms(format_coins(first.stake), first.variant.settings),
    )


def _labeller(option: Option) -> Callable[[int], str]:
    return lambda value: option.labels[option.values.index(value)] if option.labels else str(value)


def _line(rules: Rules, policies: Sequence[str]) -> Fields:
    try:
        line = sheet_line(rules, load_policy(policies[0], rules) if policies else None)
    except TooLarge as error:
        raise TooLarge(f"{f'{rules.name} {plain(rules.options)}'.strip()} has no --sheet: {error}") from None
    return {
        "game": rules.name,
        "options": rules.options,
        "stake": rules.stake,
        "best_rtp": float(line.best_rtp),
        "worst_rtp": float(line.worst_rtp),
        "policy": line.policy.name,
        "hit_rate": float(line.payouts.win_chance),
        "deviation": line.payouts.deviation,
        "largest_win": float(line.largest_win),
        "largest_win_chance": float(line.largest_win_chance),
    }


def _charts(lines: Sequence[Fields]) -> list[Chart]:
    """Along the option that has the most values, with a series for each set of the others."""
    if len(lines) < 2:
        return []
    along = max(lines[0]["options"], key=lambda name: len({line["options"][name] for line in lines}))
    series: dict[str, list[Fields]] = {}
    for line in lines:
        others = {name: value for name, value in line["options"].items() if name != along}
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
