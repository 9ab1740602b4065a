"""One round of a game as one episode."""

import copy
import math
import warnings
from collections.abc import Hashable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, Self, SupportsIndex

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from sapper.gym.observations import Array, MovesMade, Shown
from sapper.loading.games import GameLike, find_variant
from sapper.loading.options import read_options, whole_number
from sapper_engine.errors import SapperError, quoted
from sapper_engine.maths import optimal
from sapper_engine.maths.strategy import Strategy
from sapper_engine.rules import scene_text
from sapper_engine.rules.draw import WORD, Words
from sapper_engine.rules.money import format_coins, parse_coins
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules

# So many illegal actions forfeit the round: an agent that ignores the mask must not loop for ever.
MAX_REFUSALS = 100
_CACHED_STATES = 1 << 14

Info = dict[str, Any]


class _Sight(NamedTuple):
    observation: Array
    mask: NDArray[np.int8]
    quote: int


class SapperEnv(gymnasium.Env[Array, SupportsIndex]):
    """Actions are the game's moves, by number, and then banking. An illegal action changes nothing.

    A round that chance ends at its start still takes one step, which is banking.

    The reward comes at the end: net profit in first stakes or, given a `target`, 1 for being paid that much.
    """

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        game: GameLike,
        *,
        stake: str | float | Decimal = 1,
        target: str | float | None = None,
        settings: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        **options: int | str,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise SapperError(f"render_mode must be ansi or human, not {quoted(render_mode)}")
        self.render_mode = render_mode
        self._variant = find_variant(game, settings)
        self._target = None if target is None else optimal.parse_target(str(target))
        self._rules = rules = self._variant.rules(
            read_options(self._variant, options), parse_coins(str(stake))
        )
        self._needed = None if self._target is None else math.ceil(self._target * rules.stake)
        self._bank = len(rules.names)
        self.action_space = spaces.Discrete(self._bank + 1)
        self._observer = _observer(rules)
        self.observation_space = self._observer.space
        # An episode's last mask. It is never empty, since a vector environment asks for an action there too.
        self._last_mask = np.eye(self._bank + 1, dtype=np.int8)[-1]
        self._round: Round | None = None
        self._refusals, self._is_over = 0, False
        self._words: Words = iter(())
        self._drawn_from: np.random.Generator | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        if self._drawn_from is not self._np_random or self._drawn_from is None:
            self._drawn_from = self.np_random
            self._words = _Words(self._drawn_from)
        if options:
            self._change(options)
        self._round = Round(self._rules, self._words)
        self._refusals, self._is_over = 0, False
        return self._observe(self._round)

    def step(self, action: SupportsIndex) -> tuple[Array, float, bool, bool, Info]:
        played = self._round
        if played is None or self._is_over:
            raise ResetNeeded("there is no open round: call reset()")
        if not (isinstance(move := whole_number(action), int) and 0 <= move <= self._bank):
            raise SapperError(f"an action is a whole number from 0 to {self._bank}, not {quoted(action)}")
        refused = False
        if not played.is_open:
            pass
        elif move in played.eligible:
            played.play(move)
        elif move == self._bank and self._rules.can_bank(played.state):
            played.bank()
        else:
            refused = True
            self._refusals += 1
            if self._refusals == MAX_REFUSALS:
                played.cut_short(Status.FORFEITED)
        self._is_over = not played.is_open
        observation, info = self._observe(played)
        info["refused"] = refused
        if played.is_open:
            return observation, 0.0, False, False, info
        if self._needed is None:
            reward = (played.payout - played.staked) / self._rules.stake
        else:
            reward = float(played.payout >= self._needed)
        return observation, reward, not refused, refused, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now."""
        played = self._current()
        return (self._last_mask if self._is_over else self._sight(played).mask).astype(bool)

    def optimum(self) -> Fraction:
        """The highest mean reward that any policy can get, exactly."""
        value = _strategy(self._rules, self._needed).value
        return value / self._rules.stake - 1 if self._needed is None else value

    def optimal_action(self) -> int:
        """What a policy that gets the `optimum` does now."""
        played = self._current()
        if not played.is_open:
            return self._bank
        return next(
            iter(_strategy(self._rules, self._needed).decide(played.state, len(played.moves))[1]), self._bank
        )

    def fork(self, seed: int | None = None) -> Self:
        """A copy for tree search. All that has not been shown is drawn afresh."""
        if not ((seed := whole_number(seed)) is None or (isinstance(seed, int) and seed >= 0)):
            raise SapperError(f"a seed is a whole number from 0, not {quoted(seed)}")
        twin = copy.copy(self)
        twin.np_random = twin._drawn_from = np.random.default_rng(
            self.np_random.spawn(1)[0] if seed is None else seed
        )
        twin._words = _Words(twin.np_random)
        twin._round = self._round and self._round.redrawn(twin._words)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        if self._round and self._round.is_open:
            warnings.warn(
                "a deep copy carries the round's real mines and draws, so an agent that looks ahead in it "
                "cheats: use env.unwrapped.fork()",
                stacklevel=2,
            )
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        played = self._current()
        facts = {"quote": played.quote} if played.is_open else {"payout": played.payout}
        facts |= {"staked": played.staked} if self._rules.has_costs else {}
        line = ", ".join(
            [played.status, *(f"{name} {format_coins(amount)}" for name, amount in facts.items())]
        )
        text = f"{scene_text.plain(played.scene(disclose=False))}\n{line}".lstrip("\n")
        if self.render_mode == "ansi":
            return text
        print(text, end="\n\n")
        return None

    def _change(self, options: Info) -> None:
        """Other options, from this episode on."""
        rules = self._variant.rules(
            self._rules.options | read_options(self._variant, options), self._rules.stake
        )
        observer = _observer(rules)
        space = observer.space
        fits = space == self.observation_space or (
            isinstance(space, spaces.MultiDiscrete) and space.nvec - 1 in self.observation_space
        )
        if len(rules.names) != self._bank or not fits:
            raise SapperError(f"{quoted(options)} needs other spaces: give those options to gymnasium.make")
        self._rules, self._observer = rules, observer

    def _current(self) -> Round:
        if self._round is None:
            raise ResetNeeded("there is no round yet: call reset()")
        return self._round

    def _sight(self, played: Round) -> _Sight:
        return _sight(self._observer, self._rules, played.state, played.is_open)

    def _observe(self, played: Round) -> tuple[Array, Info]:
        observation, mask, quote = self._sight(played)
        if self._is_over:
            mask, quote = self._last_mask, played.payout
        if self.render_mode == "human":
            self.render()
        info: Info = {"action_mask": mask.copy(), "quote": quote}
        if self._rules.has_costs:
            costs = [played.cost(move) if move in played.eligible else 0 for move in range(self._bank + 1)]
            info |= {"staked": played.staked, "costs": np.array(costs)}
        return observation.copy(), info


class _Words(Words):
    """A generator's words, drawn in blocks. Unlike a Python generator, it can be copied and pickled."""

    def __init__(self, source: np.random.Generator) -> None:
        self._source = source
        self._block: list[int] = []

    def __next__(self) -> int:
        if not self._block:
            self._block = self._source.integers(WORD, size=256).tolist()
        return self._block.pop()


@lru_cache(maxsize=64)
def _observer(rules: Rules) -> MovesMade | Shown:
    return MovesMade(rules) if rules.is_board else Shown(rules)


@lru_cache(maxsize=16)
def _strategy(rules: Rules, needed: int | None) -> Strategy:
    return Strategy(rules, target=needed, refunds=True)


@lru_cache(maxsize=_CACHED_STATES)
def _sight(observer: MovesMade | Shown, rules: Rules, state: Hashable, is_open: bool) -> _Sight:
    mask = bytearray(len(rules.names) + 1)
    for move in rules.eligible(state):
        mask[move] = 1
    mask[-1] = rules.can_bank(state) or not is_open
    return _Sight(observer.observe(state), np.frombuffer(mask, np.int8), rules.quote(state))
