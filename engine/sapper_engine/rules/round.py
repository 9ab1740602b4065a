"""One round of any game: the same code plays it on the server and re-derives it in the referee."""

import copy
from collections.abc import Iterable
from enum import StrEnum
from fractions import Fraction
from functools import partial
from typing import Any

from sapper_engine.errors import Refused
from sapper_engine.rules.contract import Draw, State
from sapper_engine.rules.draw import Draws, Words, below, words
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.rules import MAX_MOVES, Rules
from sapper_engine.rules.scene import Scene, size_of
from sapper_engine.rules.tree import Tree

# The scenes that lead up to a round's own: so many at most, with so many tiles, cards and lines in all.
MAX_LEAD_UP, MAX_LEAD_UP_SIZE = 100, 2_000


class Status(StrEnum):
    OPEN = "open"
    BANKED = "banked"
    LOST = "lost"
    FORFEITED = "forfeited"
    VOIDED = "voided"
    WITHDRAWN = "withdrawn"


# These give back all that was staked, and count in no RTP.
REFUNDED = frozenset({Status.VOIDED, Status.WITHDRAWN})

# An enum's members are slow to look up.
_OPEN, _BANKED, _LOST = Status.OPEN, Status.BANKED, Status.LOST


class Round:
    """Callers check `is_open` before a move. A refused move changes nothing.

    A mistake in the game raises `GameError`, after which the round can only be voided.
    """

    __slots__ = (
        *("_draw", "_seen", "dealt", "draws", "eligible", "is_open", "moves", "node", "path", "payout"),
        *("quote", "rules", "staked", "state", "status", "trail"),
    )

    def __init__(self, rules: Rules, source: Words | None, draw: Draw | None = None) -> None:
        """It draws on `source`, or else with `draw`. With neither it never begins, and can't be played."""
        self.rules = rules
        # Every move made, a losing one too; the state before each, and after the last; and the draws shown.
        self.moves: list[int] = []
        self.path: list[State] = []
        self.draws: Draws = []
        self.status = _OPEN
        self.is_open = True
        self.staked = rules.stake
        self.payout = 0
        # What was drawn ahead. No player may see this while the round is in play.
        self.dealt: Any = None
        # The path, with the states that chance or the deal passed through.
        self.trail: list[State] = []
        # How much of the trail came before the player's last request.
        self._seen = 0
        self._draw = draw = draw if source is None else partial(below, source)
        if draw is None:
            self._stand_at(rules.start)
        elif rules.deals_ahead:
            self.dealt = rules.tree.deal(draw)
            self._draw = None
            self._arrive(rules.tree.uncover(rules.start, None, self.dealt, self.trail))
        else:
            self._arrive(rules.settle(rules.start, draw, self.draws, self.trail))

    @classmethod
    def as_shown(cls, rules: Rules, state: State, moves: list[int], draws: Draws) -> "Round":
        """An open round whose seed is not known, so that it can be ended but not played on."""
        shown = cls(rules, None)
        shown.moves, shown.draws = moves, draws
        shown._stand_at(state)
        return shown

    @property
    def has_shown_draw(self) -> bool:
        if self.rules.deals_ahead:
            return bool(self.moves) or self.state != self.rules.start
        return bool(self.draws)

    @property
    def was_cut_short(self) -> bool:
        return self.status is Status.FORFEITED or self.status in REFUNDED

    @property
    def forgone(self) -> int | None:
        """What banking would have paid for a round that was cut short, if it could have banked."""
        return self.quote if self.was_cut_short and self.node.can_bank else None

    def cost(self, move: int) -> int:
        """The further stake that a move would take. Nothing is drawn."""
        if move not in self.eligible:
            raise self._not_on_offer(move)
        return self.rules.cost(self.state, move)

    def play(self, move: int, spare: int | None = None) -> None:
        """`spare` is what the player has left to pay a further stake with."""
        if move not in self.eligible:
            raise self._not_on_offer(move)
        if (node := self.node).costs:
            self._pay_for(move, spare)
        self._seen = len(self.trail)
        self.moves.append(move)
        if (draw := self._draw) is None:
            self._arrive(self.rules.tree.uncover(self.state, move, self.dealt, self.trail))
        else:
            chosen = node.following[node.eligible.index(move)]
            self._arrive(self.rules.settle(chosen, draw, self.draws, self.trail))

    def bank(self) -> None:
        if not self.node.can_bank:
            raise Refused("cannot_bank", "there is nothing to bank yet: make a move first")
        self._seen = len(self.trail)
        self._end(_BANKED, self.quote)

    def play_on(self, moves: Iterable[int], then_bank: bool, spare: int | None = None) -> None:
        """Make moves that were chosen ahead, while the round lasts and each is allowed and can be paid."""
        seen, staked = self._seen, self.staked
        for move in moves:
            if move not in self.eligible:
                break
            if self.node.costs and spare is not None and self.staked - staked + self.cost(move) > spare:
                break
            self.play(move)
        else:
            if then_bank and self.is_open and self.node.can_bank:
                self._end(_BANKED, self.quote)
        self._seen = seen

    def cut_short(self, status: Status) -> None:
        """End the round as forfeited, voided or withdrawn."""
        self._seen = len(self.trail)
        self._end(status, self.staked if status in REFUNDED else 0)

    def bank_or(self, status: Status) -> None:
        """End a round that can't go on: banked if that is allowed, and otherwise cut short."""
        if self.node.can_bank:
            self.bank()
        else:
            self.cut_short(status)

    def replay(self, moves: Iterable[int], status: Status) -> None:
        """Make recorded moves and bring about a recorded status, as far as the rules agree with the record.

        This is the one replay: resuming, the server's history, `sapper verify` and the referee rest on it.
        """
        for move in moves:
            if self.is_open:
                self.play(move)
        if status is _OPEN or not self.is_open:
            return
        if status is _BANKED:
            self.bank()
        elif status is not _LOST:
            self.cut_short(status)

    def redrawn(self, source: Words) -> "Round":
        """A copy of the round so far, whose future is drawn afresh. It has no deal, so goes by nodes."""
        twin = copy.copy(self)
        twin.moves, twin.path, twin.draws = self.moves.copy(), self.path.copy(), self.draws.copy()
        twin.trail = self.trail.copy()
        if self.is_open:
            twin.dealt, twin._draw = None, partial(below, source)
        return twin

    def scene(self, *, disclose: bool = True) -> Scene:
        """An ended round's shows what was dealt ahead, unless others are still playing on that."""
        if disclose and not self.is_open and self.dealt is not None:
            return self.rules.ask(Tree.final_scene, self.state, self.dealt)
        return self.rules.ask(Tree.scene, self.state, self.is_open)

    def lead_up(self, whole: bool = False) -> tuple[Scene, ...]:
        """The scenes that the last request led through, or all of the round's. If too many, the latest."""
        scenes: list[Scene] = []
        room = MAX_LEAD_UP_SIZE
        for state in reversed(self.trail[0 if whole else self._seen : -1]):
            scene = self.rules.ask(Tree.passing_scene, state)
            if scene and scene not in scenes[-1:]:
                if (room := room - size_of(scene)) < 0 or len(scenes) == MAX_LEAD_UP:
                    break
                scenes.append(scene)
        return tuple(reversed(scenes))

    def _pay_for(self, move: int, spare: int | None) -> None:
        rules = self.rules
        cost = rules.cost(self.state, move)
        if spare is not None and cost > spare:
            price = f"{format_coins(cost)} coins more, and the balance is {format_coins(spare)}"
            raise Refused("insufficient_funds", f"{rules.name_of(move)} takes {price}")
        if (staked := self.staked + cost) > rules.micros(rules.max_staked):
            raise rules.mistake(self.state, rules.tree.reader.overstaked(Fraction(staked, rules.stake)))
        self.staked = staked

    def _arrive(self, state: State) -> None:
        rules = self.rules
        self.node = node = rules.tree.nodes.get(state) or rules.ask(Tree.node, state)
        ways, parts = node.ratio
        # What banking or the end pays.
        self.quote: int = rules.stake * ways // parts
        self.eligible = node.eligible
        self.state = state
        self.path.append(state)
        self.trail.append(state)
        if node.eligible:
            if len(self.moves) == MAX_MOVES:
                self.bank_or(Status.FORFEITED)
        elif node.weights:
            raise rules.mistake(state, "uncover() must lead to a choice or an end, not to chance")
        else:
            self._end(_LOST if node.is_lost else _BANKED, self.quote)

    def _stand_at(self, state: State) -> None:
        """Whatever happens there, the round stays open."""
        self.state, self.node, self.quote = state, self.rules.node(state), self.rules.quote(state)
        self.eligible, self.path, self.trail = self.node.eligible, [state], [state]

    def _end(self, status: Status, payout: int) -> None:
        self.status = status
        self.is_open = False
        self.payout = payout
        self.eligible = ()
        self._draw = None

    def _not_on_offer(self, move: int) -> Refused:
        rules = self.rules
        names = ", ".join(str(rules.names[each]) for each in self.eligible)
        why = rules.why_not(self.state, move)
        return Refused("bad_cell", f"{rules.name_of(move)} {why}; eligible are {names}")


def take_up(
    rules: Rules, server_seed: str, client_seed: str, moves: Iterable[int], status: Status = _OPEN
) -> Round:
    """A stored round, as it stood."""
    played = Round(rules, words(server_seed, client_seed))
    played.replay(moves, status)
    return played
