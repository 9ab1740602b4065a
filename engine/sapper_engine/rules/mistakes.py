"""Telling a game's author what went wrong in their code, and where."""

import traceback

from sapper_engine.errors import GameError, Overdue, inert
from sapper_engine.rules.contract import Game, State

# All that a game's code may raise and be blamed for.
MISTAKES = (Exception, SystemExit, Overdue)


def blame(game: type[Game], error: BaseException, where: str = "", answer: object = None) -> GameError:
    """One message for a mistake, with the line of the game's file that raised, or else made the answer."""
    code = getattr(game.node, "__code__", None)
    path = code.co_filename if code and game.node is not Game.node else ""
    raised = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    is_its_own = raised and not isinstance(error, Overdue)
    what = f"it raised {type(error).__name__}: {error}" if is_its_own else str(error)
    line = raised[-1] if raised else getattr(answer, "_line", None)
    place = f", on line {line}" if line else ""
    return GameError(inert(f"game {game.name} has a mistake{where}{place}: {what[:300]}"))


def brief(state: State) -> str:
    text = repr(state)
    return text if len(text) <= 200 else text[:199] + "…"
