"""A game at fixed options and a fixed stake: what live play, the solvers and the referee all run from.

`Rules` derives everything from the game's nodes. A shipped game may name a subclass, to draw ahead, to look
up a table, or to keep the shape that its rounds were released with. Each is tested equal to its nodes.
"""

import math
import traceback
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import msgspec

from sapper_engine.errors import GameError, Refused, TooLarge, inert, quoted
from sapper_engine.rules.contract import Estimate as Estimate
from sapper_engine.rules.contract import Fields, Game, Multiplier, Options, State
from sapper_engine.rules.draw import Draws, Words, below, words
from sapper_engine.rules.memo import keep
from sapper_engine.rules.nodes import Node, NodeReader
from sapper_engine.rules.pauses import may_pause
from sapper_engine.rules.picture import Line
from sapper_engine.rules.spread import Budget, spread

_Result = TypeVar("_Result")

MAX_MOVES = 1_000
MAX_DRAWS = 20_000
MAX_SHOWN_BYTES = 16 * 1024
# The chances of one move are worked out during play, so they get a small budget, and past it a sample.
_MOVE_STATES = 2_000
_SAMPLE = 200

# No state, for even None can be one.
NOWHERE = object()

# A total weight, and the states that don't lose, each with its own. The rest of the total loses.
Chances = tuple[int, Sequence[tuple[int, State]]]


class Prospect(NamedTuple):
    """What a move could do to the quote, in micros. A loss counts as 0."""

    mean: float
    variance: float
    top: int


class Terms(Protocol):
    """What all rounds of a game have in common on one server."""

    @property
    def name(self) -> str: ...

    @property
    def settings(self) -> Fields: ...

    @property
    def source(self) -> str | None: ...

    @property
    def min_stake(self) -> int: ...

    @property
    def max_stake(self) -> int: ...

    @property
    def stake_step(self) -> int: ...

    @property
    def usual(self) -> "Rules": ...

    def rules(self, options: Mapping[str, int], stake: int) -> "Rules": ...

    def __hash__(self) -> int: ...


class Rules:
    """Where a method takes a move, None stands for the chance with which a round begins."""

    # Whether several players can share one round's draw, at a table.
    shareable: ClassVar[bool] = False
    # Whether a move succeeds in one way only, a set of moves is as likely in any order and at any stake, and
    # `canonical` is a symmetry. The solvers then take short cuts.
    order_free: ClassVar[bool] = False
    # Whether `chances` is a short cut of its own, and quicker than the nodes.
    has_own_chances: ClassVar[bool] = False
    # Whether `check` refuses all settings under which a policy could return over 100%.
    keeps_its_edge: ClassVar[bool] = False
    # The options that a search for the best way to a target varies. None means all.
    searched: ClassVar[Sequence[str] | None] = None
    # Settings that came after the game's release. Its clients refuse them, so their defaults go unsaid.
    later_settings: ClassVar[Sequence[str]] = ()
    # What a player calls a move.
    move_noun: ClassVar[str] = "move"
    # Set where the return is known from a long simulation, and not worth trying to solve.
    estimate: Estimate | None = None

    def __init__(self, variant: Terms, game: Game, options: Options) -> None:
        self.variant = variant
        self.game = game
        self.name = game.name
        self.options = options
        self.stake = game.stake
        self._reader = self._guarded(lambda: NodeReader(game.moves, game.max_win, game.stake))
        self.names = self._reader.names
        self.max_win = self._reader.max_win
        self.largest_payout = int(self.stake * self.max_win)
        self.start: State = self._guarded(game.start)
        self._guarded(lambda: hash(self.start))
        self._nodes: dict[State, Node] = {}
        self._shown: dict[State, bytes] = {}
        self._classes: set[type] = set()
        self._tuples: dict[State, State] = {}
        self._chances: dict[State, Chances | None] = {}
        self._read_moves: dict[tuple[str | int, ...], tuple[list[int], bool]] = {}
        self._prospects: dict[tuple[State, int | None], Prospect] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return self.variant.rules, (self.options, self.stake)

    def __deepcopy__(self, _: object) -> Self:
        return self

    # The game's own code, checked

    def node(self, state: State) -> Node:
        if (node := self._nodes.get(state)) is None:
            node = self.evaluate(state, hashed=True)
            keep(self._nodes, state, node, 2 + len(node.following))
        return node

    def evaluate(self, state: State, *, hashed: bool = False) -> Node:
        """Ask the game afresh. Only if `hashed` are the states that follow checked."""
        may_pause()
        answer = None
        try:
            answer = self.game.node(state)
            node = self._reader.read(answer)
            if hashed:
                _check_hashable(node.following)
            self._check_classes(node.following)
        except (Exception, SystemExit) as error:
            raise self._blame(error, f" in state {_brief(state)}", answer) from error
        return node

    def show(self, state: State) -> Fields:
        if (text := self._shown.get(state)) is None:
            text = self._guarded(lambda: _as_json(self.game.show(state)), f" in state {_brief(state)}")
            keep(self._shown, state, text, 1 + len(text) // 200)
        shown: Fields = msgspec.json.decode(text)
        return shown

    def canonical(self, state: State) -> State:
        try:
            hash(alike := self.game.canonical(state))
        except Exception as error:
            raise self._blame(error, f" in canonical() of state {_brief(state)}") from error
        return alike

    def mistake(self, state: State, what: str) -> GameError:
        return self._blame(ValueError(what), f" in state {_brief(state)}", self.game.node(state))

    def endless(self, state: State) -> GameError:
        return self.mistake(state, f"its chance never ends: a round has made {MAX_DRAWS:,} draws")

    # A state in which a round rests: a choice, or its end

    def eligible(self, state: State) -> tuple[int, ...]:
        """The moves on offer, ascending. With none, the round has ended."""
        return self.node(state).eligible

    def quote(self, state: State) -> int:
        """What banking or the end pays."""
        return self.node(state).quote

    def can_bank(self, state: State) -> bool:
        return self.node(state).can_bank

    def is_lost(self, state: State) -> bool:
        return self.node(state).is_lost

    def ceiling(self) -> Multiplier:
        """The most that a round of any options can pay, as far as these rules know, in stakes."""
        return self.max_win

    def revealed(self, state: State) -> tuple[int, ...]:
        return ()

    def starts_with_choice(self) -> bool:
        return bool(self.node(self.start).eligible)

    # What happens on a round's seed

    def begin(self, source: Words, draws: Draws) -> tuple[Any, State]:
        """What the round keeps secret, and its first state. Draws are added to `draws` as they are made."""
        return source, self.settle(self.start, lambda total: below(source, total), draws)

    def advance(self, state: State, move: int, secret: Any, draws: Draws) -> State:
        """Make an eligible move."""
        return self.settle(self.chosen(state, move), lambda total: below(secret, total), draws)

    def chosen(self, state: State, move: int | None) -> State:
        """The state right after a move, before any chance."""
        if move is None:
            return state
        node = self.node(state)
        return node.following[node.eligible.index(move)]

    def settle(self, state: State, draw: Callable[[int], int], draws: Draws) -> State:
        while sums := (node := self.node(state)).sums:
            if len(draws) == MAX_DRAWS:
                raise self.endless(state)
            drawn = draw(sums[-1])
            draws.append((drawn, sums[-1]))
            state = node.following[bisect_right(sums, drawn)]
        return state

    def sample(self, state: State, move: int | None, source: Words) -> State:
        """What a move would do on other words."""
        return self.settle(self.chosen(state, move), lambda total: below(source, total), [])

    def redraw(self, state: State, source: Words) -> Any:
        """A new secret for an open round, as likely as any that agrees with what has been shown."""
        return source

    def skip_rest(self, state: State, source: Words) -> None:
        """Rounds that are simulated one after another on one source call this as each one ends."""

    def simulation(self) -> Any:
        """A shipped game's own `Simulation`, or None for the walker. Import it here: it needs numba."""

    # What could happen

    def chances(self, state: State, move: int | None) -> Chances:
        """Up to the next choice, exactly. Raises `TooLarge` where that would hold up play."""
        # Many choices can lead to one chance.
        if (key := self.chosen(state, move)) not in self._chances:
            try:
                ends = spread(self, {key: Fraction(1)}, Fraction, Budget(_MOVE_STATES))
            except TooLarge:
                keep(self._chances, key, None)
            else:
                keep(self._chances, key, as_weights(ends), 1 + len(ends))
        if (found := self._chances.get(key)) is None:
            raise TooLarge(f"a move of {self.name} has more than {_MOVE_STATES:,} states of chance")
        return found

    def rough_chances(self, state: State, move: int | None) -> tuple[Chances, bool]:
        """The chances, or else those of a fixed sample; and whether they are exact."""
        try:
            return self.chances(state, move), True
        except TooLarge:
            source = words("sample", "")
            ends = Counter(self.sample(state, move, source) for _ in range(_SAMPLE))
            return (_SAMPLE, [(count, end) for end, count in ends.items() if not self.is_lost(end)]), False

    def prospect(self, state: State, move: int | None) -> Prospect:
        if (found := self._prospects.get((state, move))) is None:
            found = keep(self._prospects, (state, move), self.weigh(self.chances(state, move)))
        return found

    def weigh(self, chances: Chances) -> Prospect:
        total, successes = chances
        paid = squared = top = 0
        for weight, after in successes:
            quote = self.quote(after)
            paid, squared, top = paid + weight * quote, squared + weight * quote * quote, max(top, quote)
        return Prospect(paid / total, (squared * total - paid**2) / total**2, top)

    def quote_after(self, successes: Sequence[tuple[int, State]]) -> int:
        """The quote to show for a move's successes: their mean."""
        paid = sum(weight * self.quote(after) for weight, after in successes)
        return paid and paid // sum(weight for weight, _ in successes)

    # On the wire

    @staticmethod
    def complete(settings: Mapping[str, Any], read: Callable[[str], str] | None) -> Mapping[str, Any]:
        """The settings, with any that follow from the others. An operator's may name files to `read`."""
        return settings

    def published(self) -> Fields:
        """More for the game's entry in `games`."""
        return {}

    def describe(self, state: State, moves: list[int], draws: Draws, eligible: Sequence[int]) -> Fields:
        """The game's own public fields of a round. Once it has ended, no move is `eligible`."""
        return {
            "eligible": list(eligible),
            "moves": moves.copy(),
            "draws": [drawn for drawn, _ in draws],
            "totals": [total for _, total in draws],
            "shown": self.show(state),
            # `games` has the names for the default options.
            **({} if self.names == self.variant.usual.names else {"names": list(self.names)}),
        }

    def disclose(self, secret: Any) -> Fields:
        """The fields that are shown only once the round has ended."""
        return {}

    def follow(self, state: State, move: int | None, shown: Fields, before: Fields) -> State:
        """The state that a server shows after a move, or `NOWHERE`. `before` is the round till then."""
        if not isinstance(draws := shown.get("draws"), list):
            return NOWHERE
        claimed = iter(draws[len(before.get("draws", ())) :])

        def draw(total: int) -> int:
            if type(drawn := next(claimed, None)) is not int or not 0 <= drawn < total:
                raise LookupError
            return drawn

        try:
            return self.settle(self.chosen(state, move), draw, [])
        except LookupError:
            return NOWHERE

    def moves_in(self, record: Mapping[str, Any]) -> Iterable[int]:
        """The moves that a saved round claims, a losing one too. Raises `ValueError` if it makes no sense."""
        return msgspec.convert(record.get("moves", ()), list[int])

    def number_of(self, move: str | int) -> int:
        """The move that a `move` request names."""
        if isinstance(move, int):
            return move
        if move not in self._reader.numbers:
            raise self._no_such_move(move)
        return self._reader.numbers[move]

    def read_moves(self, moves: tuple[str | int, ...]) -> tuple[list[int], bool]:
        """The moves that a `start` request names, and whether it ends with a bank."""
        if (known := self._read_moves.get(moves)) is not None:
            return known
        then_bank, numbers = bool(moves) and moves[-1] == "bank", []
        for move in moves[: len(moves) - then_bank]:
            if move == "bank":
                raise Refused("bad_request", 'only the last of `moves` can be "bank"')
            if not 0 <= (number := self.number_of(move)) < len(self.names):
                raise self._no_such_move(move)
            numbers.append(number)
        return keep(self._read_moves, moves, (numbers, then_bank), 1 + len(moves) // 2)

    def move_of(self, cell: int | None) -> int:
        """The move that a `reveal` request names."""
        if cell is None:
            raise Refused("bad_request", f"a reveal in {self.name} needs a `cell`")
        return cell

    def cell_of(self, move: int) -> int | None:
        """How `reveal` and `odds` name a move."""
        return move

    def name_of(self, move: int) -> str:
        """For messages."""
        return f"{self.move_noun} {self.names[move] if 0 <= move < len(self.names) else quoted(move)}"

    def why_not(self, state: State, move: int) -> str:
        return "is not on offer"

    def picture(self, shown: Fields) -> list[str]:
        """A round as plain lines of text, where its fields alone would be hard to read."""
        return []

    def scene(self, state: State, shown: Fields, odds: Sequence[Fields]) -> list[Line]:
        """The picture for someone who is playing: in tones, and with the `odds` of an open round.

        An empty line marks a pause. A game that draws nothing gets a list of its fields and moves.
        """
        return []

    # Private

    def _no_such_move(self, move: str | int) -> Refused:
        names = ", ".join(map(str, self.names)) or "none"
        return Refused("bad_cell", f"{self.name} has no move {quoted(move)}: its moves are {names}")

    def _check_classes(self, states: Sequence[State]) -> None:
        """Named tuples of two classes are equal if their values are, which would merge unlike states."""
        self._classes.update(map(type, states))
        if len(self._classes) > 1 and sum(hasattr(kind, "_fields") for kind in self._classes) > 1:
            for state in (state for state in states if hasattr(state, "_fields")):
                if (equal := self._tuples.get(state)) is None:
                    keep(self._tuples, state, state)
                elif type(equal) is not type(state):
                    raise ValueError(
                        f"{_brief(state)} equals {_brief(equal)}: give them a field that differs"
                    )

    def _guarded(self, call: Callable[[], _Result], where: str = "") -> _Result:
        try:
            return call()
        except (Exception, SystemExit) as error:
            raise self._blame(error, where) from error

    def _blame(self, error: BaseException, where: str, answer: object = None) -> GameError:
        return blame(type(self.game), error, where, getattr(answer, "_line", None))


def as_weights(chances: Mapping[State, Fraction]) -> Chances:
    total = math.lcm(*(chance.denominator for chance in chances.values()))
    return total, [(chance.numerator * total // chance.denominator, end) for end, chance in chances.items()]


def blame(game: type[Game], error: BaseException, where: str = "", line: int | None = None) -> GameError:
    """One message for a mistake, with the line of the game's file that raised, or else made the node."""
    code = getattr(game.node, "__code__", None)
    path = code.co_filename if code and game.node is not Game.node else ""
    raised = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    what = f"it raised {type(error).__name__}: {error}" if raised else str(error)
    line = raised[-1] if raised else line
    place = f", on line {line}" if line else ""
    return GameError(inert(f"game {game.name} has a mistake{where}{place}: {what[:300]}"))


def _check_hashable(states: Sequence[State]) -> None:
    try:
        hash(states)
    except TypeError as error:
        raise ValueError(f"a state must be hashable, and it leads to one that isn't ({error})") from None


def _as_json(shown: object) -> bytes:
    try:
        # By way of MessagePack, which takes less than JSON does, so that both encodings carry the same.
        plain = msgspec.msgpack.decode(msgspec.msgpack.encode(shown), type=dict[str, Any])
        text = msgspec.json.encode(plain)
    except (TypeError, OverflowError, msgspec.MsgspecError) as error:
        raise ValueError(f"show() must return a map of JSON values ({error})") from None
    if len(text) > MAX_SHOWN_BYTES:
        raise ValueError(f"show() can return {MAX_SHOWN_BYTES:,} bytes of JSON at most")
    return text


def _brief(state: State) -> str:
    text = repr(state)
    return text if len(text) <= 200 else text[:199] + "…"
