"""Rounds as text. What is drawn follows from a round's shape: cells, steps or stages."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from rich.text import Text

from sapper.report.formats import counted
from sapper_bots.errors import excerpt
from sapper_engine.games.cascade.paytable import REELS
from sapper_engine.games.ladder.game import CLIMB
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import CENT, COIN, format_coins
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import View, after_success, odds

_ENDINGS = {
    "lost": "Lost.",
    "forfeited": "Forfeited: the connection ended during the round.",
    "voided": "Voided: the server stopped, and your stake is back.",
    "withdrawn": "Withdrawn: your stake is back.",
}


def terms(game: str, options: Fields, stake: int) -> str:
    return ", ".join([game, *(f"{name} {value}" for name, value in options.items())]) + (
        f", stake {format_coins(stake)}"
    )


def open_round(rules: Rules, state: Hashable, steps: int) -> Iterator[Text]:
    view, chances = View(rules, state, steps), odds(rules, state)
    alike = len({(row["chance"], row["quote"]) for row in chances}) == 1
    if rules.cells:
        yield from _open_board(view, rules, {} if alike else {row["cell"]: row for row in chances})
        yield from _barred_cells(view, rules, state)
    else:
        yield _steps(rules, state)
    if facts := ", ".join(f"{name} {value:,}" for name, value in _facts(rules, state).items()):
        yield Text(facts.capitalize() + ".", "dim")
    if alike:
        move = "Any cell" if rules.cells else "The next step"
        yield Text(f"{move}: {chances[0]['chance']:.1%} for {_prize(chances[0]['quote'])}.")
    if view.can_bank:
        yield Text.assemble("Banking pays ", (format_coins(view.quote), "bold"), ".")


def ended_board(rules: Rules, ended: Fields) -> Iterator[Text]:
    marks = dict.fromkeys(ended["mines"], ("*", "red")) | dict.fromkeys(ended["revealed"], ("ok", "green"))
    if "hit" in ended:
        marks[ended["hit"]] = ("HIT", "bold reverse red")
    for row in _rows(range(rules.cells)):
        yield Text("  ").join(_padded(*marks.get(cell, ("·", "dim")), 3) for cell in row)


def stages(rules: Rules, ended: Fields) -> Iterator[Text]:
    """One block for each board of a round that plays itself."""
    if "stages" not in ended:
        return
    names = [symbol["name"] for symbol in rules.published()["paytable"]["symbols"]]
    width = max(map(len, names)) + 2
    sequence = total = 0
    for stage in ended["stages"]:
        lines = [Text()]
        if stage["sequence"] != sequence:
            sequence = stage["sequence"]
            lines.append(Text(f"Free sequence {sequence}", "bold"))
        cells = [
            _padded(f"[{names[symbol]}]", "bold yellow", width)
            if place in stage["removed"]
            else _padded(names[symbol], "", width)
            for place, symbol in enumerate(stage["board"])
        ]
        lines += [Text(" ").join(cells[start : start + REELS]) for start in range(0, len(cells), REELS)]
        total += stage["payout"]
        if wins := stage["wins"]:
            won = ", ".join(sorted({f"{win['length']} × {names[win['symbol']]}" for win in wins}))
            paid = f"{format_coins(stage['payout'])} at ×{stage['multiplier']}, {format_coins(total)} so far"
            lines.append(Text(f"{won} on {counted(len(wins), 'line')}: {paid}."))
        if stage["awarded"]:
            lines.append(Text(f"The bags award {stage['awarded']} free sequences.", "bold"))
        yield Text("\n").join(lines)


def result(ended: Fields) -> Text:
    """Only a profit is shown as a win."""
    payout, stake = ended["payout"], ended["stake"]
    if ended["status"] != "banked":
        return Text(_ENDINGS[ended["status"]], "red" if not payout else "")
    if payout > stake:
        return Text(f"Won {format_coins(payout)}, {payout / stake:,.2f}× the stake.", "bold green")
    return Text(f"Paid {format_coins(payout)} on a stake of {format_coins(stake)}.")


def history_line(ended: Fields) -> Text:
    played = terms(ended["game"], ended["options"], ended["stake"])
    return Text(excerpt(f"{played}: {ended['status']}, paid {format_coins(ended['payout'])}"))


def _open_board(view: View, rules: Rules, chances: dict[int, Fields]) -> Iterator[Text]:
    width = 12 if chances else 3

    def label(cell: int) -> Text:
        if cell in view.eligible:
            return _padded(str(cell), "bold", width)
        return _padded("ok", "green", width) if cell in view.revealed else _padded("x", "dim", width)

    def detail(cell: int) -> Text:
        row = chances.get(cell)
        return _padded(f"{row['chance']:.0%} {_prize(row['quote'])}" if row else "", "dim", width)

    for row in _rows(range(rules.cells)):
        yield Text("  ").join(map(label, row))
        if chances:
            yield Text("  ").join(map(detail, row))


def _barred_cells(view: View, rules: Rules, state: Hashable) -> Iterator[Text]:
    reasons = defaultdict(list)
    for cell in sorted(set(range(rules.cells)) - {*view.eligible, *view.revealed}):
        reasons[rules.why_not(state, cell)].append(str(cell))
    for reason, cells in reasons.items():
        yield Text(f"x: {'cell' if len(cells) == 1 else 'each of'} {', '.join(cells)} {reason}.", "dim")


def _steps(rules: Rules, state: Hashable) -> Text:
    """The prizes ahead, if no bonus comes."""
    ahead = []
    while rules.eligible(state):
        state = after_success(rules, state, CLIMB)
        ahead.append(_prize(rules.quote(state)))
    return Text.assemble("Ahead: ", (ahead[0], "bold"), *(f" {prize}" for prize in ahead[1:]))


def _facts(rules: Rules, state: Hashable) -> Fields:
    titles = {"support": "boards still possible:", "rain": "Rain, in % of the stake:", "step": "step"}
    return {titles.get(name, name): value for name, value in rules.show(state).items() if value}


def _prize(micros: int) -> str:
    """To the cent, rounded down, so that it never promises more than is paid."""
    return f"{micros // COIN}.{micros % COIN // CENT:02d}"


def _padded(text: str, style: str, width: int) -> Text:
    return Text(text.center(width) if width > 3 else text.rjust(width), style)


def _rows(cells: Sequence[int]) -> list[Sequence[int]]:
    side = math.isqrt(len(cells))
    return [cells[start : start + side] for start in range(0, len(cells), side)]
