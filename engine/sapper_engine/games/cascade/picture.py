"""A spin as text: each board in turn, with its winning symbols in brackets."""

from collections.abc import Iterator, Sequence

from sapper_engine.games.cascade.paytable import REELS, Paytable
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.picture import Line, Span, grid


def stages_in_turn(paytable: Paytable, stages: Sequence[Fields]) -> Iterator[Line]:
    names = [symbol.name for symbol in paytable.symbols]
    width, sequence, total = max(map(len, names)) + 2, 0, 0
    for stage in stages:
        yield []
        if stage["sequence"] != sequence:
            yield [(f"Free sequence {(sequence := stage['sequence'])}", "strong")]
        cells: list[Span] = [(names[symbol].center(width), "plain") for symbol in stage["board"]]
        for place in stage["removed"]:
            cells[place] = f"[{names[stage['board'][place]]}]".center(width), "win"
        yield from grid(cells, REELS, " ")
        total += stage["payout"]
        if wins := stage["wins"]:
            won = ", ".join(sorted({f"{win['length']} × {names[win['symbol']]}" for win in wins}))
            paid = f"{format_coins(stage['payout'])} at ×{stage['multiplier']}, {format_coins(total)} so far"
            yield [(f"{won} on {len(wins)} line{'s' * (len(wins) > 1)}: {paid}.", "plain")]
        if stage["awarded"]:
            yield [(f"The bags award {stage['awarded']} free sequences.", "strong")]
