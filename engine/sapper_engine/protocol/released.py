"""The four games whose rounds have fields of their own on the wire, in place of moves, draws and `shown`."""

from collections.abc import Callable
from functools import lru_cache

import msgspec

from sapper_engine.errors import Refused
from sapper_engine.games.cascade import paytable
from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.cascade.spin import Stage
from sapper_engine.games.ladder.game import CLIMB, MAX_STEPS, Ladder, Rung
from sapper_engine.games.mines.board import Hit
from sapper_engine.games.mines.classic import Classic
from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.protocol import shapes
from sapper_engine.rules.contract import Fields, Game, State
from sapper_engine.rules.masks import cells_of
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules, Terms

_BOARDS = (Pattern, Classic)


def _board(played: Round) -> Fields:
    if played.is_open:
        return {"revealed": tuple(played.moves), "eligible": played.eligible}
    if isinstance(played.state, Hit):
        return {"revealed": tuple(played.moves[:-1]), "hit": played.state.cell}
    return {"revealed": tuple(played.moves)}


def _pattern(played: Round) -> Fields:
    fields = _board(played)
    fields["support"] = played.rules.tree.game.support(played.state)
    return fields


_OWN_FIELDS: dict[type[Game], Callable[[Round], Fields]] = {
    Pattern: _pattern,
    Classic: _board,
    Ladder: lambda played: {"step": played.state.step, "rain": played.state.rain},
    Cascade: lambda played: {},
}


@lru_cache(maxsize=256)
def _kind(variant: Terms) -> type[Game] | None:
    """Which of the four it is. A user's game is none of them, even if it derives from one."""
    game = variant.usual.game
    return next((kind for kind in _OWN_FIELDS if isinstance(game, kind) and not variant.source), None)


def own_fields(played: Round) -> Fields | None:
    kind = _kind(played.rules.variant)
    return _OWN_FIELDS[kind](played) if kind else None


def disclosed(played: Round) -> Fields:
    """What was dealt ahead. No player may see this while the round is in play."""
    if played.dealt is None:
        return {}
    if (kind := _kind(played.rules.variant)) is Cascade:
        # Exact: a stake is a multiple of 10,000 micros.
        return {
            "stages": tuple([_stage(each, played.rules.stake // paytable.LINES) for each in played.dealt])
        }
    return {"mines": cells_of(played.dealt)} if kind in _BOARDS else {}


def published(rules: Rules) -> Fields:
    """More for the game's entry in `games`."""
    game = rules.game
    if _kind(rules.variant) is Ladder:
        shape = game.shape
        rain = {"bound": shape.rain_bound, "tiers": shape.tiers, "tier_bounds": shape.tier_bounds}
        return {"ladder": {"targets": shape.targets, "rain": rain}}
    if _kind(rules.variant) is Cascade:
        fixed = {
            "bags_needed": paytable.BAGS_NEEDED,
            "free_sequences": paytable.FREE_SEQUENCES,
            "max_stages": paytable.MAX_STAGES,
            "ceiling": paytable.CEILING,
        }
        return {"paytable": msgspec.json.decode(msgspec.json.encode(game.reels.design)) | fixed}
    return {}


def move_of(rules: Rules, cell: int | None) -> int:
    """The move that a `reveal` request names."""
    if _kind(rules.variant) is Ladder:
        if cell is not None:
            raise Refused("bad_request", "ladder has no cells: send `reveal` without `cell`")
        return CLIMB
    if cell is None:
        raise Refused("bad_request", f"a reveal in {rules.name} needs a `cell`")
    return cell


def cell_of(rules: Rules, move: int) -> int | None:
    """How `reveal` and `odds` name a move."""
    return None if _kind(rules.variant) is Ladder else move


def own_moves(rules: Rules, shown: shapes.Round) -> list[int]:
    """The moves that a round's own fields claim, a losing one too. Nonsense raises `ValueError`."""
    is_lost = shown.status == "lost"
    if _kind(rules.variant) is Ladder:
        if not 0 <= (steps := shown.step or 0) <= MAX_STEPS:
            raise ValueError(f"no ladder has {steps} steps")
        return [CLIMB] * (steps + is_lost)
    if _kind(rules.variant) not in _BOARDS:
        return []
    if is_lost != (shown.hit is not None):
        raise ValueError(
            "the round is lost, but names no `hit`" if is_lost else f"a {shown.status} round has no `hit`"
        )
    return [*shown.revealed, *([] if shown.hit is None else [shown.hit])]


def own_state(rules: Rules, shown: shapes.Round) -> State | None:
    """The state of a round that has not lost, where its own fields give it outright."""
    if _kind(rules.variant) is not Ladder:
        return None
    if not 0 <= (shown.step or 0) <= len(rules.game.targets) or (shown.rain or 0) < 0:
        raise ValueError("the round is off the ladder")
    return Rung(shown.step or 0, shown.rain or 0)


def _stage(stage: Stage, line_stake: int) -> Fields:
    return {
        "sequence": stage.sequence,
        "board": list(stage.board),
        "wins": [
            {"line": line, "symbol": symbol, "length": length, "pay": pay * line_stake}
            for line, symbol, length, pay in stage.wins
        ],
        "removed": stage.removed,
        "multiplier": stage.multiplier,
        "payout": stage.payout * line_stake,
        "awarded": stage.awarded,
    }
