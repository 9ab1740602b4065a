"""A game at fixed options. Every call into its code is made here, and each answer is checked and kept.

A tree that was given no stake serves all stakes. If its game reads `stake`, the call raises `StakeRead`, so
nothing that such a tree has kept depends on a stake.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from sapper_engine.errors import GameError
from sapper_engine.rules.contract import Draw, Estimate, Game, Multiplier, StakeRead, State
from sapper_engine.rules.memo import keep
from sapper_engine.rules.mistakes import MISTAKES, blame, brief
from sapper_engine.rules.nodes import Node, NodeReader
from sapper_engine.rules.scene import Scene, default_scene, read_scene, size_of

_Answer = TypeVar("_Answer")

MAX_SHOWN_BYTES = 16 * 1024
_DEALT_BY_STAKE = "a game that deals ahead can't read `stake`"


class Tree:
    def __init__(self, kind: type[Game], values: Mapping[str, Any]) -> None:
        """Raises `ValueError` with the game's own objection to these options and settings."""
        self.game = game = kind.__new__(kind)
        vars(game).update(values)
        self._has_stake = "stake" in values
        self.deals_ahead = kind.deal_ahead is not Game.deal_ahead
        if self.deals_ahead and self._has_stake:
            raise self.blame(ValueError(_DEALT_BY_STAKE))
        try:
            game.__init__()  # type: ignore[misc]  # it may use the options and settings
            game.check()
        except ValueError:
            raise
        except MISTAKES as error:
            raise self.blame(error) from error
        self.reader = self._ask(lambda: NodeReader(game.moves, game.max_win, game.max_staked))
        self.start: State = self._ask(lambda: _hashable(game.start()))
        self.estimate = self._ask(lambda: game.measured_return and Estimate(*game.measured_return))
        # Others read these from the game, so it must be known here whether they need the stake.
        self._ask(lambda: (game.usual_rows, game.max_win_of_all > 0))
        self.nodes: dict[State, Node] = {}
        # What others have worked out from the nodes.
        self.derived: dict[object, Any] = {}
        self._shown: dict[State, bytes] = {}
        self._scenes: dict[tuple[State, bool], Scene] = {}
        self._classes: set[type] = set()
        self._may_mix = False
        self._tuples: dict[State, State] = {}

    @property
    def reads_stake(self) -> bool:
        return self._has_stake or self.game._has_read_stake

    def node(self, state: State) -> Node:
        if (node := self.nodes.get(state)) is None:
            node = self.evaluate(state, hashed=True)
            keep(self.nodes, state, node, 2 + len(node.following))
        return node

    def evaluate(self, state: State, hashed: bool = False) -> Node:
        """Ask the game afresh. Only if `hashed` are the states that follow checked."""
        answer = None
        try:
            node = self.reader.read(answer := self.game.node(state))
            if following := node.following:
                self._check_classes(_hashable(following) if hashed else following)
        except MISTAKES as error:
            raise self.blame(error, f" in state {brief(state)}", answer) from error
        finally:
            if self.game._has_read_stake:
                raise StakeRead
        return node

    def canonical(self, state: State) -> State:
        try:
            hash(alike := self.game.canonical(state))
        except MISTAKES as error:
            raise self.blame(error, f" in canonical() of state {brief(state)}") from error
        finally:
            if self.game._has_read_stake:
                raise StakeRead
        return alike

    def show(self, state: State) -> bytes:
        """As JSON, so that each reader gets a copy of their own."""
        if (text := self._shown.get(state)) is None:
            text = self._ask(lambda: _as_json(self.game.show(state)), state)
            keep(self._shown, state, text, 1 + len(text) // 200)
        return text

    def scene(self, state: State, is_open: bool) -> Scene:
        if (scene := self._scenes.get((state, is_open))) is None:
            node = self.node(state)
            scene = self._read_scene(self.game.scene, state, node.eligible if is_open else ())
            if scene is None:
                scene = () if node.weights else default_scene(msgspec.json.decode(self.show(state)))
            keep(self._scenes, (state, is_open), scene, size_of(scene))
        return scene

    def passing_scene(self, state: State) -> Scene:
        """Of a state that a round passes through. One that a deal leads through need have no node."""
        if self.deals_ahead:
            return self._read_scene(self.game.scene, state, ()) or ()
        return self.scene(state, False)

    def final_scene(self, state: State, dealt: object) -> Scene:
        scene = self._read_scene(lambda state: self.game.final_scene(state, dealt), state, ())
        return self.scene(state, False) if scene is None else scene

    def revealed(self, state: State) -> tuple[int, ...]:
        return self._ask(lambda: tuple(self.game.revealed_cells(state)), state)

    def why_not(self, state: State, move: int) -> str:
        return self._ask(lambda: str(self.game.why_not(state, move))[:200], state)

    def situation(self, state: State) -> tuple[str, str] | None:
        kind: Any = tuple[str, str] | None
        found: tuple[str, str] | None = self._ask(
            lambda: msgspec.convert(self.game.situation(state), kind), state
        )
        return found

    def distribution(self) -> dict[Multiplier, int] | None:
        weights = self._ask(self.game.distribution)
        return None if weights is None else self._ask(lambda: self.reader.read_distribution(weights))

    def mistake(self, state: State, what: str) -> GameError:
        answer = self._ask(lambda: self.game.node(state), state)
        return self.blame(ValueError(what), f" in state {brief(state)}", answer)

    def deal(self, draw: Draw) -> Any:
        try:
            return self.game.deal_ahead(draw)
        except (*MISTAKES, StakeRead) as error:
            raise self.blame(error, " in deal_ahead()") from error

    def uncover(self, state: State, move: int | None, dealt: object) -> Sequence[State]:
        try:
            states = self.game.uncover(state, move, dealt)
            hash(states[-1])
        except (*MISTAKES, StakeRead) as error:
            raise self.blame(error, f" in uncover() of state {brief(state)}") from error
        return states

    def blame(self, error: BaseException, where: str = "", answer: object = None) -> GameError:
        cause = ValueError(_DEALT_BY_STAKE) if isinstance(error, StakeRead) else error
        return blame(type(self.game), cause, where, answer)

    def _ask(self, question: Callable[[], _Answer], *about: State) -> _Answer:
        try:
            return question()
        except MISTAKES as error:
            raise self.blame(error, "".join(f" in state {brief(state)}" for state in about)) from error
        finally:
            if self.game._has_read_stake:
                raise StakeRead

    def _read_scene(
        self, draw: Callable[[State], Any], state: State, offered: Collection[int]
    ) -> Scene | None:
        parts = self._ask(lambda: draw(state), state)
        if parts is None:
            return None
        return self._ask(lambda: read_scene(parts, self.reader.numbers, offered), state)

    def _check_classes(self, states: Sequence[State]) -> None:
        """Named tuples of two classes are equal if their values are, which would merge unlike states."""
        if not self._classes.issuperset(map(type, states)):
            self._classes.update(map(type, states))
            self._may_mix = sum(hasattr(kind, "_fields") for kind in self._classes) > 1
        if self._may_mix:
            for state in (state for state in states if hasattr(state, "_fields")):
                if (equal := self._tuples.get(state)) is None:
                    keep(self._tuples, state, state)
                elif type(equal) is not type(state):
                    raise ValueError(f"{brief(state)} equals {brief(equal)}: give them a field that differs")


def _hashable(value: _Answer) -> _Answer:
    try:
        hash(value)
    except TypeError as error:
        raise ValueError(f"a state must be hashable, and it leads to one that isn't ({error})") from None
    return value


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
