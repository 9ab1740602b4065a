"""Where a round stands, by what its server says. Only its proof shows whether chance really led there."""

from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.protocol import shapes
from sapper_engine.protocol.released import own_moves, own_state
from sapper_engine.rules.contract import State
from sapper_engine.rules.draw import Draws
from sapper_engine.rules.odds import chances
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import MAX_MOVES, Rules


class Mismatch(SapperError):
    """A round is not what the rules and its proof give.

    `part` is the first thing that differs: `commitment`, `draw`, `moves` or `payout`; or `proof`, where
    that is missing; or `record`, for one that can't be checked here.
    """

    def __init__(self, part: str, detail: str) -> None:
        super().__init__(part, detail)
        self.part = part
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.part}: {self.detail}"


def moves_in(rules: Rules, shown: shapes.Round) -> list[int]:
    """The moves that a round claims, a losing one too."""
    try:
        return list(shown.moves[: MAX_MOVES + 1]) or own_moves(rules, shown)[: MAX_MOVES + 1]
    except ValueError as error:
        raise Mismatch("moves", str(error)) from None


def follow(rules: Rules, shown: shapes.Round) -> State:
    """The state of a round that has not lost, from its public fields alone."""
    return followed(rules, shown).state


def followed(rules: Rules, shown: shapes.Round) -> Round:
    """The same as an open round that can't be played on. It is for tables, so counts no further stakes."""
    moves, draws = moves_in(rules, shown), Draws()
    try:
        state = own_state(rules, shown)
    except ValueError as error:
        raise Mismatch("moves", str(error)) from None
    if state is not None:
        return Round.as_shown(rules, state, moves, draws)
    if rules.deals_ahead:
        return Round.as_shown(rules, _by_what_is_shown(rules, moves, shown), moves, draws)
    claimed = iter(shown.draws)

    def draw(total: int) -> int:
        if not 0 <= (drawn := next(claimed, -1)) < total:
            raise Mismatch("draw", f"the round lacks a draw below {total}")
        return drawn

    state = rules.settle(rules.start, draw, draws)
    for move in moves:
        if move not in rules.eligible(state):
            raise _not_on_offer(rules, state, move)
        state = rules.settle(rules.chosen(state, move), draw, draws)
    if len(draws) < len(shown.draws):
        raise Mismatch("draw", "the round has more draws than its moves make")
    return Round.as_shown(rules, state, moves, draws)


def _by_what_is_shown(rules: Rules, moves: list[int], shown: shapes.Round) -> State:
    """A deal's draws are secret, so this follows every way in which the moves can succeed."""
    if not rules.names:
        raise Mismatch("moves", "the game has no moves, so a round of it ends as it begins")
    states = [rules.start]
    try:
        for move in (None, *moves):
            offering = [state for state in states if move is None or move in rules.eligible(state)]
            if move is not None and states and not offering:
                raise _not_on_offer(rules, states[0], move)
            states = [
                *dict.fromkeys(after for each in offering for _, after in chances(rules, each, move)[1])
            ]
    except TooLarge as error:
        raise Mismatch("record", f"it can't be followed without its proof, since {error}") from None
    for state in states:
        if shown.shown is None or rules.show(state) == shown.shown:
            return state
    raise Mismatch("moves", "the round is in a state that the rules can't reach")


def _not_on_offer(rules: Rules, state: State, move: int) -> Mismatch:
    return Mismatch("moves", f"{rules.name_of(move)} {rules.why_not(state, move)}")
