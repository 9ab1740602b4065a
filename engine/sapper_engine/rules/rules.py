"""A game at fixed options and a fixed stake: what live play, the solvers and the referee all run from."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from typing import Any, Protocol, Self, TypeVar

import msgspec

from sapper_engine.errors import GameError, Refused, quoted
from sapper_engine.rules.contract import Draw, Fields, Game, Multiplier, Options, StakeRead, State
from sapper_engine.rules.draw import Draws
from sapper_engine.rules.memo import keep
from sapper_engine.rules.nodes import Node
from sapper_engine.rules.scene import Scene
from sapper_engine.rules.tree import Tree

_Answer = TypeVar("_Answer")

MAX_MOVES = 1_000
MAX_DRAWS = 20_000


class Terms(Protocol):
    """What all rounds of a game have in common on one server."""

    name: str
    settings: Fields
    source: str | None
    min_stake: int
    max_stake: int
    stake_step: int
    usual: "Rules"

    @property
    def unshareable(self) -> str | None: ...

    def rules(self, options: Mapping[str, int], stake: int) -> "Rules": ...

    def own_tree(self, options: Options, stake: int) -> Tree: ...

    def __hash__(self) -> int: ...


class Rules:
    """Amounts are micros. The nodes are those of a tree that all stakes share, until the game reads one."""

    def __init__(self, variant: Terms, tree: Tree, options: Options, stake: int) -> None:
        self.variant = variant
        self.tree = tree
        self.name = variant.name
        self.options = options
        self.stake = stake
        self.names = tree.reader.names
        self.start = tree.start
        self.deals_ahead = tree.deals_ahead
        # Set where the return is known from a long simulation, and not worth trying to solve.
        self.estimate = tree.estimate
        self.max_win = tree.reader.max_win
        self.max_staked = tree.reader.max_staked
        self.has_costs = self.max_staked > 1
        self.largest_payout = self.micros(self.max_win)
        # What others have worked out for this stake.
        self.derived: dict[object, Any] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return self.variant.rules, (self.options, self.stake)

    def __deepcopy__(self, _: object) -> Self:
        return self

    @property
    def game(self) -> Game:
        """For what it declares. It may have no stake, so its code is called through these rules alone."""
        return self.tree.game

    @property
    def reads_stake(self) -> bool:
        """So far. While this is false, all that the game has said holds at every stake."""
        return self.tree.reads_stake

    @property
    def is_board(self) -> bool:
        method = type(self.game).revealed_cells
        return callable(method) and method is not Game.revealed_cells

    # The game's answers

    def ask(self, question: Callable[..., _Answer], *about: object) -> _Answer:
        """Call a method of `Tree`. If the game turns out to need its stake, ask a tree that has it."""
        try:
            return question(self.tree, *about)
        except StakeRead:
            try:
                self.tree = self.variant.own_tree(self.options, self.stake)
            except ValueError as error:
                raise self.tree.blame(error) from error
        try:
            return question(self.tree, *about)
        except StakeRead as error:
            what = "a game that reads `stake` can't keep itself, or one of its methods, in a state"
            raise self.tree.blame(ValueError(what)) from error

    def node(self, state: State) -> Node:
        return self.tree.nodes.get(state) or self.ask(Tree.node, state)

    def evaluate(self, state: State) -> Node:
        """The node, without keeping it."""
        return self.ask(Tree.evaluate, state)

    def canonical(self, state: State) -> State:
        return self.ask(Tree.canonical, state)

    def show(self, state: State) -> Fields:
        shown: Fields = msgspec.json.decode(self.ask(Tree.show, state))
        return shown

    def scene(self, state: State) -> Scene:
        """It is empty for a state of chance that the game doesn't draw."""
        return self.ask(Tree.scene, state, True)

    def revealed(self, state: State) -> tuple[int, ...]:
        return self.ask(Tree.revealed, state)

    def situation(self, state: State) -> tuple[str, str] | str | None:
        return self.ask(Tree.situation, state)

    def distribution(self) -> dict[Multiplier, int] | None:
        return self.ask(Tree.distribution)

    def why_not(self, state: State, move: int) -> str:
        return self.ask(Tree.why_not, state, move)

    def mistake(self, state: State, what: str) -> GameError:
        return self.ask(Tree.mistake, state, what)

    def endless(self, state: State) -> GameError:
        return self.mistake(state, f"its chance never ends: a round has made {MAX_DRAWS:,} draws")

    # A state in which a round rests: a choice, or its end

    def eligible(self, state: State) -> tuple[int, ...]:
        """The moves on offer, ascending. With none, the round has ended."""
        return self.node(state).eligible

    def quote(self, state: State) -> int:
        """What banking or the end pays."""
        ways, parts = self.node(state).ratio
        return self.stake * ways // parts

    def can_bank(self, state: State) -> bool:
        return self.node(state).can_bank

    def is_lost(self, state: State) -> bool:
        return self.node(state).is_lost

    def cost(self, state: State, move: int) -> int:
        """The further stake that an eligible move takes."""
        node = self.node(state)
        return self.micros(node.costs[node.eligible.index(move)]) if node.costs else 0

    def micros(self, stakes: Multiplier) -> int:
        ways, parts = stakes.as_integer_ratio()
        return self.stake * ways // parts

    # From one such state to the next

    def starts_with_choice(self) -> bool:
        return bool(self.node(self.start).eligible)

    def chosen(self, state: State, move: int | None) -> State:
        """The state right after an eligible move, before any chance. None is the opening of a round."""
        if move is None:
            return state
        node = self.node(state)
        return node.following[node.eligible.index(move)]

    def settle(self, state: State, draw: Draw, draws: Draws, passed: list[State] | None = None) -> State:
        """Follow chance until it rests. Its draws and the states on the way are added to the lists."""
        while sums := (node := self.node(state)).sums:
            if len(draws) == MAX_DRAWS:
                raise self.endless(state)
            if passed is not None:
                passed.append(state)
            drawn = draw(sums[-1])
            draws.append((drawn, sums[-1]))
            state = node.following[bisect_right(sums, drawn)]
        return state

    # Moves, as requests and messages name them

    def number_of(self, move: str | int) -> int:
        if isinstance(move, int):
            return move
        if move not in self.tree.reader.numbers:
            raise self._no_such_move(move)
        return self.tree.reader.numbers[move]

    def read_moves(self, moves: tuple[str | int, ...]) -> tuple[list[int], bool]:
        """The moves that are to be made in one go, and whether they end with a bank."""
        known: tuple[list[int], bool] | None = self.tree.derived.get(key := ("moves", moves))
        if known is not None:
            return known
        then_bank, numbers = bool(moves) and moves[-1] == "bank", []
        for move in moves[: len(moves) - then_bank]:
            if move == "bank":
                raise Refused("bad_request", 'only the last of `moves` can be "bank"')
            if not 0 <= (number := self.number_of(move)) < len(self.names):
                raise self._no_such_move(move)
            numbers.append(number)
        keep(self.tree.derived, key, (numbers, then_bank), 1 + len(moves) // 2)
        return numbers, then_bank

    def name_of(self, move: int) -> str:
        return f"{self.game.move_noun} {self.names[move] if 0 <= move < len(self.names) else quoted(move)}"

    def _no_such_move(self, move: str | int) -> Refused:
        names = ", ".join(map(str, self.names)) or "none"
        return Refused("bad_cell", f"{self.name} has no move {quoted(move)}: its moves are {names}")
