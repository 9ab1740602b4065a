"""A game at fixed options. Every call into its code is made here, and each answer is checked and kept.

A tree that was given no stake serves all stakes. If its game reads `stake`, the call raises `StakeRead`, so
nothing that such a tree has kept depends on a stake.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import msgspec

from sapper_engine.errors import GameError, Overdue
from sapper_engine.rules.contract import Draw, Estimate, Game, Multiplier, StakeRead, State
from sapper_engine.rules.definition import is_helper
from sapper_engine.rules.equal_states import EqualStates
from sapper_engine.rules.memo import keep
from sapper_engine.rules.mistakes import MISTAKES, blame, brief
from sapper_engine.rules.nodes import Node, NodeReader
from sapper_engine.rules.scene import Scene, default_scene, read_scene, size_of

_Answer = TypeVar("_Answer")

MAX_SHOWN_BYTES = 16 * 1024
# A choice that is given as a mask takes as much memory as so many states.
_SIZE_OF_MASKED = 4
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
        finally:
            if game._has_read_stake:
                raise StakeRead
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
        self._equal_states = EqualStates(
            self.start, self.nodes, lambda state: self.reader.read(game.node(state), state)
        )

    @property
    def reads_stake(self) -> bool:
        return self._has_stake or self.game._has_read_stake

    def node(self, state: State) -> Node:
        if (node := self.nodes.get(state)) is None:
            following = (node := self.evaluate(state, check_hashes=True)).following
            keep(self.nodes, state, node, 2 + len(following) if type(following) is tuple else _SIZE_OF_MASKED)
        return node

    def evaluate(self, state: State, check_hashes: bool = False) -> Node:
        """Ask the game afresh. A caller that hashes the following states anyway can spare that check."""
        answer = None
        try:
            node = self.reader.read(answer := self.game.node(state), state)
            if type(following := node.following) is tuple and following:
                self._equal_states.check(_hashable(following) if check_hashes else following)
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
            scene = self._read_scene("scene", node.eligible if is_open else (), state)
            if scene is None:
                scene = () if node.weights else default_scene(msgspec.json.decode(self.show(state)))
            keep(self._scenes, (state, is_open), scene, size_of(scene))
        return scene

    def passing_scene(self, state: State) -> Scene:
        """Of a state that a round passes through. One that a deal leads through need have no node."""
        if self.deals_ahead:
            return self._read_scene("scene", (), state) or ()
        return self.scene(state, False)

    def final_scene(self, state: State, dealt: object) -> Scene:
        scene = self._read_scene("final_scene", (), state, dealt)
        return self.scene(state, False) if scene is None else scene

    def revealed(self, state: State) -> tuple[int, ...]:
        return self._ask_optional("revealed_cells", tuple, state)

    def why_not(self, state: State, move: int) -> str:
        return self._ask_optional("why_not", lambda words: str(words)[:200], state, move)

    def situation(self, state: State) -> tuple[str, str] | str | None:
        kind: Any = tuple[str, str] | str | None
        found: tuple[str, str] | str | None = self._ask_optional(
            "situation", lambda place: msgspec.convert(place, kind), state
        )
        return found

    def distribution(self) -> dict[Multiplier, int] | None:
        # A helper of this name could pass for the whole game's, when it gives only a part such as a wheel.
        if is_helper(self.game, "distribution"):
            return None
        weights = self._ask(self.game.distribution)
        return None if weights is None else self._ask(lambda: self.reader.read_distribution(weights))

    def mistake(self, state: State, what: str) -> GameError:
        answer = self._ask(lambda: self.game.node(state), state)
        return self.blame(ValueError(what), f" in state {brief(state)}", answer)

    def deal(self, draw: Draw) -> Any:
        try:
            dealt = self.game.deal_ahead(draw)
            if self.game._has_read_stake:
                raise StakeRead
        except (*MISTAKES, StakeRead) as error:
            raise self.blame(error, " in deal_ahead()") from error
        return dealt

    def uncover(self, state: State, move: int | None, dealt: object, passed: list[State]) -> State:
        """Where the deal leads. The states on the way are added to the list."""
        try:
            states = self.game.uncover(state, move, dealt)
            hash(last := states[-1])
            if len(states) > 1:
                passed += states[:-1]
            if self.game._has_read_stake:
                raise StakeRead
        except (*MISTAKES, StakeRead) as error:
            raise self.blame(error, f" in uncover() of state {brief(state)}") from error
        return last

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

    def _ask_optional(
        self, name: str, read: Callable[[Any], _Answer], state: State, *more: object
    ) -> _Answer:
        """If the name is that of a helper which doesn't answer as the contract says, the default answers."""
        try:
            return self._ask(lambda: read(getattr(self.game, name)(state, *more)), state)
        except GameError as error:
            if isinstance(error.__cause__, Overdue) or not is_helper(self.game, name):
                raise
        return self._ask(lambda: read(getattr(Game, name)(self.game, state, *more)), state)

    def _read_scene(self, name: str, offered: Collection[int], state: State, *more: object) -> Scene | None:
        def read(parts: Any) -> Scene | None:
            return None if parts is None else read_scene(parts, self.reader.numbers, offered)

        return self._ask_optional(name, read, state, *more)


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
