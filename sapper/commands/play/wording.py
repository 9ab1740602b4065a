"""Games, rounds and tables in words. A game that draws no scene of its own gets its fields and moves."""

import inspect
import textwrap
from collections.abc import Iterator

from sapper.reports.formats import counted
from sapper_engine.errors import quoted
from sapper_engine.protocol import shapes
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.picture import Line, Span, offer
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import odds

_ENDINGS = {
    Status.LOST: "Lost.",
    Status.FORFEITED: "Forfeited: the round was cut off.",
    Status.VOIDED: "Voided: the server stopped, and your stake is back.",
    Status.WITHDRAWN: "Withdrawn: your stake is back.",
}
TABLE_RULES = textwrap.wrap(
    "Players share one board, each with a stake of their own, and take turns to reveal a cell for all. "
    "After a safe one, each banks or stays. A mine loses for everyone still in. "
    "If your time runs out you are banked, or get your stake back if nothing is revealed yet.",
    80,
)


def about(rules: Rules) -> Iterator[str]:
    """A game's rules, and its options."""
    for paragraph in inspect.cleandoc(type(rules.game).__doc__ or "It has no written rules.").split("\n\n"):
        yield from textwrap.wrap(paragraph, 80)
    for name, (values, _, labels) in rules.game.options.items():
        is_span = not labels and isinstance(values, range) and values.step == 1
        listed = f"{values[0]} to {values[-1]}" if is_span else ", ".join(map(str, labels or values))
        yield textwrap.shorten(f"Option {name}: {listed}.", 160)


def terms(game: str, options: Fields, stake: int | None = None) -> str:
    staked = [] if stake is None else [f"stake {format_coins(stake)}"]
    return ", ".join([game, *(f"{name} {value}" for name, value in options.items()), *staked])


def next_round(rules: Rules) -> str:
    options: Fields = dict(rules.options)
    for name, (values, _, labels) in rules.game.options.items():
        options[name] = labels[values.index(options[name])] if labels else options[name]
    return terms(rules.name, options, rules.stake)


def open_round(rules: Rules, state: State, moves: list[int]) -> Iterator[Line]:
    chances = odds(rules, state)
    if scene := rules.scene(state, rules.describe(state, moves, [], rules.eligible(state)), chances):
        yield from scene
    else:
        yield from _facts(rules.show(state))
        names = [f"{move} {rules.names[move]}".removesuffix(f" {move}") for move in rules.eligible(state)]
        for name, row in zip(names, chances, strict=True):
            yield [(name.ljust(max(map(len, names)) + 2), "strong"), (offer(row), "plain")]
    if rules.can_bank(state):
        yield [("Banking pays ", "plain"), (format_coins(rules.quote(state)), "strong"), (".", "plain")]


def ended_round(played: Round) -> list[Line]:
    return played.rules.scene(played.state, played.describe(), []) or _facts(played.rules.show(played.state))


def result(played: Round) -> Span:
    """Only a profit is shown as a win."""
    payout, stake = played.payout, played.rules.stake
    if played.status is not Status.BANKED:
        return _ENDINGS[played.status], "plain" if payout else "mine"
    if payout > stake:
        return f"Won {format_coins(payout)}, {payout / stake:,.2f}× the stake.", "gain"
    return f"Paid {format_coins(payout)} on a stake of {format_coins(stake)}.", "plain"


def past_round(ended: shapes.Round) -> str:
    paid = format_coins(ended.payout or 0)
    return f"{terms(ended.game, ended.options, ended.stake)}: {ended.status}, paid {paid}"


def leader(rank: int, row: shapes.Leader, me: str) -> str:
    who, profit = _who(row.id, row.name, me), format_coins(row.profit)
    return f"{rank:>2}. {who}: {'+' * (row.profit > 0)}{profit} in {counted(row.rounds, 'round')}"


def listed_table(table: shapes.TableInfo) -> str:
    taken = f"{table.players} of {table.capacity} seats taken"
    return f"{quoted(table.name)}: {terms(table.game, table.options)}; {taken}"


def news(table: shapes.Table, me: str) -> str:
    """A table in one line."""
    seats = []
    for seat in table.seats:
        who = "you" if seat.id == me else _who(seat.id, seat.name, me)
        doing = f"in for {format_coins(seat.stake or 0)}" if seat.status == "open" else seat.status
        # A seat goes on showing how its last round ended, until the next begins.
        doing = "waiting" if table.phase == "staking" and seat.status != "open" else doing
        doing = "idle" if seat.idle else "picking" if seat.id == table.picker else doing
        seats.append(f"{who} {doing}{' (out of time)' * (seat.late and table.phase != 'staking')}")
    stage = (
        f"Safe cells {', '.join(map(str, table.revealed))}" if table.revealed else table.phase.capitalize()
    )
    return f"{stage}: {'; '.join(seats)}."


def _who(player: str, name: str | None, me: str) -> str:
    """Anyone can take any name, so it stands in quotes, with the start of the player's id after it."""
    return f"{quoted(name) if name else 'guest'} {'(you)' if player == me else f'#{player[:4]}'}"


def _facts(shown: Fields) -> list[Line]:
    return [[(f"{name}: ", "faint"), (str(value), "plain")] for name, value in shown.items()]
