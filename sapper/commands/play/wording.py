"""Games, rounds and tables in words."""

import inspect
import textwrap
from collections.abc import Iterator

from sapper_engine.errors import quoted
from sapper_engine.formats import counted, percent
from sapper_engine.protocol import shapes, tables
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.money import CENT, COIN, format_coins
from sapper_engine.rules.odds import MoveOdds, odds
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.scene import Grid
from sapper_engine.rules.scene_text import Line, Span, lines

_ENDINGS = {
    Status.LOST: "Lost.",
    Status.FORFEITED: "Forfeited.",
    Status.VOIDED: "Voided: your stake is back.",
    Status.WITHDRAWN: "Withdrawn: your stake is back.",
}
TABLE_RULES = textwrap.wrap(
    "Players share one draw, each with a stake of their own, and take turns to move for all. "
    "Wherever the game allows banking, each banks or stays. A loss is everyone's who is still in. "
    "If you leave or your time runs out, you get your stake back if no draw has been shown. "
    "After that you are banked, or forfeit where banking is not allowed.",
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


def choice(rules: Rules, state: State) -> Iterator[Line]:
    """The scene, and each move with its chance and prize: on its tile, if it has one."""
    scene, rows = rules.scene(state), odds(rules, state)
    on_tiles = {tile.move for part in scene if isinstance(part, Grid) for tile in part.tiles}
    tiled = [row for row in rows if row.move in on_tiles]
    if len(tiled) > 1 and len(offers := set(map(_offer, tiled))) == 1:
        yield from lines(scene)
        yield [(f"Any {rules.game.move_noun}: {offers.pop()}.", None)]
    else:
        yield from lines(scene, {row.move: _brief_offer(row) for row in tiled})
    listed = [row for row in rows if row.move not in on_tiles]
    names = [f"{row.move} {rules.names[row.move]}".removesuffix(f" {row.move}") for row in listed]
    for name, row in zip(names, listed, strict=True):
        yield [(name.ljust(max(map(len, names)) + 2), "chosen"), (_offer(row), None)]
    if rules.can_bank(state):
        yield [("Banking pays ", None), (format_coins(rules.quote(state)), "chosen"), (".", None)]


def _offer(row: MoveOdds) -> str:
    chance = f"{'' if row.is_exact else 'about '}{percent(1)(row.chance)}"
    prize = " not to lose at once" if row.prize is None else f" for {_cents(row.prize)}"
    return (
        chance + prize * bool(row.chance) + (f", and costs {format_coins(row.cost)} more" if row.cost else "")
    )


def _brief_offer(row: MoveOdds) -> str:
    prize = "" if row.prize is None else f" {_cents(row.prize)}"
    return f"{percent(0)(row.chance)}{prize}" + (f" (−{_cents(row.cost)})" if row.cost else "")


def _cents(micros: int) -> str:
    """Rounded down, so that it never promises more than is paid."""
    return f"{micros // COIN:,}.{micros % COIN // CENT:02}"


def result(played: Round) -> Span:
    """Only a profit is shown as a win."""
    payout, staked = played.payout, played.staked
    if played.status is not Status.BANKED:
        forgone = played.status is Status.FORFEITED and played.forgone
        hint = f" Banking would have paid {format_coins(forgone)}." if forgone else ""
        return _ENDINGS[played.status] + hint, None if payout else "bad"
    if payout > staked:
        return f"Won {format_coins(payout)}, {payout / staked:,.2f}× the stake.", "good"
    return f"Paid {format_coins(payout)} on a stake of {format_coins(staked)}.", None


def why_ended(reason: object) -> str | None:
    words = next((words for name, words in shapes.REASONS.items() if name == reason), None)
    return words and f"the server ended the round for you, and gives as its reason that {words}"


def past_round(ended: shapes.Round) -> str:
    paid = format_coins(ended.payout or 0)
    return f"{terms(ended.game, ended.options, ended.staked or ended.stake)}: {ended.status}, paid {paid}"


def leader(rank: int, row: shapes.Leader, me: str) -> str:
    who, profit = _who(row.id, row.name, me), format_coins(row.profit)
    return f"{rank:>2}. {who}: {'+' * (row.profit > 0)}{profit} in {counted(row.rounds, 'round')}"


def listed_table(table: tables.TableInfo) -> str:
    taken = f"{table.players} of {table.capacity} seats taken"
    return f"{quoted(table.name)}: {terms(table.game, table.options)}; {taken}"


def news(table: tables.Table, me: str) -> str:
    """A table in one line."""
    seats = []
    for seat in table.seats:
        who = "you" if seat.id == me else _who(seat.id, seat.name, me)
        doing = f"in for {format_coins(seat.stake or 0)}" if seat.status == "open" else seat.status
        # A seat goes on showing how its last round ended, until the next begins.
        doing = "waiting" if table.phase == "staking" and seat.status != "open" else doing
        doing = (
            "away" if seat.away else "idle" if seat.idle else "picking" if seat.id == table.picker else doing
        )
        seats.append(f"{who} {doing}{' (out of time)' * (seat.late and table.phase != 'staking')}")
    stage = f"After {counted(len(table.revealed), 'move')}" if table.revealed else table.phase.capitalize()
    return f"{stage}: {'; '.join(seats)}."


def _who(player: str, name: str | None, me: str) -> str:
    """Anyone can take any name, so it stands in quotes, with the start of the player's id after it."""
    return f"{quoted(name) if name else 'guest'} {'(you)' if player == me else f'#{player[:4]}'}"
