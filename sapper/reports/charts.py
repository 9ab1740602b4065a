"""The charts that reports share, and the look of all of them. Only `render` needs matplotlib."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sapper.reports.returns import row_name
from sapper_engine.document import Chart
from sapper_engine.errors import inert
from sapper_engine.maths.exact import Distribution
from sapper_engine.rules.contract import Fields

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURED = "#1f5fbf"
EXACT = "#1c2430"
BAND = "#dde3ec"
FAILED = "#b3261e"
# Told apart with any colour vision, and in grey print.
SERIES = (MEASURED, "#d9730d", "#0f8a6c", "#a14fb0", "#7a8494", "#b59a00")

# Narrow enough for its text to be read on a phone.
_WIDTH = 4.8
_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa3b0",
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#eef0f3",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.hashsalt": "sapper",
}


def render(chart: Chart) -> bytes:
    """The chart as an SVG file."""
    from matplotlib import style
    from matplotlib.figure import Figure

    image = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(_WIDTH, chart.height), layout="constrained")
        axes = figure.subplots()
        axes.set_prop_cycle(color=SERIES)
        chart.draw(axes)
        _label_log_axes(axes)
        labels = axes.get_legend_handles_labels()[1]
        if labels and not axes.get_legend():
            across = 3 if max(map(len, labels)) <= 16 else 2
            figure.legend(loc="outside upper center", ncols=across, columnspacing=1.2, handlelength=1.5)
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return image.getvalue()


def measured_against_exact(rows: Sequence[Fields]) -> Chart:
    """For JSON rows. Those without a measured return are left out."""
    shown = [row for row in rows if row.get("interval") and row.get("band")]

    def draw(axes: "Axes") -> None:
        centres = [row.get("exact_rtp") or sum(row["band"]) / 2 for row in shown]
        for place, (row, centre) in enumerate(zip(shown, centres, strict=True)):
            band, interval = ([100 * (end - centre) for end in row[key]] for key in ("band", "interval"))
            colour = FAILED if row.get("verdict") == "fail" else MEASURED
            labels = [None] * 3 if place else ["pass band", "95% interval", "measured"]
            axes.plot(band, [place] * 2, color=BAND, lw=10, solid_capstyle="butt", label=labels[0])
            axes.plot(interval, [place] * 2, color=colour, lw=1.5, label=labels[1])
            axes.plot(100 * (row["measured_rtp"] - centre), place, "o", color=colour, ms=4.5, label=labels[2])
        widths = [100 * (row["band"][1] - row["band"][0]) for row in shown]
        widths = [width for width in widths if width]
        logarithmic = bool(widths) and max(widths) > 15 * min(widths)
        if logarithmic:
            axes.set_xscale("symlog", linthresh=10 ** math.ceil(math.log10(min(widths) / 2)))
        axes.axvline(0, color=EXACT, lw=0.8)
        axes.set_yticks(range(len(shown)), [short(row_name(row, rows)) for row in shown])
        axes.set_ylim(len(shown) - 0.4, -0.6)
        axes.grid(False, axis="y")
        axes.set_xlabel("measured − exact RTP, points" + (" (log scale)" if logarithmic else ""))

    caption = "A row passes when its dot lies in its grey band. The line at zero is the exact return."
    return Chart("Measured against exact", caption, draw, height=max(2, 1.1 + 0.21 * len(shown)))


def convergence(
    name: str,
    rtp: float,
    deviation: float,
    series: Mapping[str, Sequence[Sequence[float]]],
    of: str = "exact",
) -> Chart:
    """Each series is a run's (rounds so far, return so far). They should close in on `rtp`."""

    def draw(axes: "Axes") -> None:
        # The wide swings of the first rounds would flatten all the rest.
        start = max(rounds for points in series.values() for rounds, _ in points) / 1000
        shown = {label: [point for point in points if point[0] >= start] for label, points in series.items()}
        reached = sorted({rounds for points in shown.values() for rounds, _ in points})
        margins = [196 * deviation / math.sqrt(rounds) for rounds in reached]
        low, high = ([max(0, 100 * rtp + side * margin) for margin in margins] for side in (-1, 1))
        axes.fill_between(reached, low, high, color=BAND, lw=0, label="95% range")
        axes.axhline(100 * rtp, color=EXACT, lw=0.8, label=of)
        for label, points in shown.items():
            axes.plot(
                [rounds for rounds, _ in points],
                [100 * measured for _, measured in points],
                "-" if len(points) > 1 else "o",
                lw=1.2,
                label=short(label) if len(series) <= 4 else None,
            )
        axes.set(xscale="log", xlabel="rounds", ylabel="RTP so far, %")

    caption = f"The running return of {name}. The grey range narrows with the square root of the rounds."
    return Chart("Convergence", caption, draw)


def payouts(
    name: str, stake: int, exact: Distribution | None, seen: Mapping[int, int] | None = None
) -> Chart:
    """One policy's payouts: their exact chances, how often each came, or both."""

    def draw(axes: "Axes") -> None:
        chances = exact.chances if exact else {}
        prizes = [payout / stake for payout in chances], [float(chance) for chance in chances.values()]
        if chances:
            axes.vlines(prizes[0], 0, prizes[1], color=BAND, lw=1.5)
            axes.plot(*prizes, "o", color=EXACT, mfc="none", ms=6, mew=0.8, label="exact")
        if seen:
            rounds = sum(seen.values())
            shares = [count / rounds for count in seen.values()]
            axes.plot([payout / stake for payout in seen], shares, "o", ms=3, label="measured")
        axes.set(yscale="log", xlabel="payout, × the stake", ylabel="share of rounds")
        # Prizes far too rare to have come up would squeeze the others.
        visible = 0.1 / sum(seen.values()) if seen else 1e-10
        axes.set_ylim(max(min(prizes[1], default=0), visible) / 3, 2)

    return Chart("Payout distribution", f"How often {name} pays each amount.", draw)


def progression(series: Mapping[str, Sequence[Sequence[float]]]) -> Chart:
    """Each series is a way of playing, as (chance of getting there, multiplier) after each move."""

    def draw(axes: "Axes") -> None:
        longest = max((1 / chance for points in series.values() for chance, _ in points), default=1)
        axes.plot([1, longest], [1, longest], color=EXACT, lw=0.8, label="fair prize")
        for label, points in series.items():
            odds = [1 / chance for chance, _ in points]
            axes.plot(odds, [prize for _, prize in points], "o", ms=4, label=short(label))
        axes.set(xscale="log", yscale="log", xlabel="compound odds, 1 in …", ylabel="prize, × the stake")

    caption = (
        "Each dot is one more move that doesn't lose, at its likeliest prize. "
        "Where there is no other prize, its distance below the line is the house edge."
    )
    return Chart("Prize progression against compound odds", caption, draw)


def short(label: str) -> str:
    """Text of any origin, made fit for a label."""
    label = inert(label)
    return label if len(label) <= 26 else label[:25] + "…"


def _label_log_axes(axes: "Axes") -> None:
    """Plain numbers: matplotlib's own need the maths parser, which is off so that labels stay text."""
    from matplotlib import ticker

    for axis, scale in ((axes.xaxis, axes.get_xscale()), (axes.yaxis, axes.get_yscale())):
        if scale == "linear":
            continue
        low, high = sorted(axis.get_view_interval())
        if scale == "log" and high < 100 * low:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
            axis.set_major_formatter(lambda value, _: _compact(value))
        axis.set_minor_formatter(ticker.NullFormatter())


def _compact(value: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}".replace("e-0", "e-").replace("-", "−")
