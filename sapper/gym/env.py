"""One round of a game as one episode."""

import math
from collections.abc import Hashable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from operator import truediv
from typing import Any, NamedTuple, SupportsIndex

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from sapper.board import board_text
from sapper_engine import optimal
from sapper_engine.chance import WORD, Words
from sapper_engine.errors import SapperError, quoted
from sapper_engine.exact import layers
from sapper_engine.game import AnyRules
from sapper_engine.games import GAMES, find
from sapper_engine.money import format_coins, parse_coins
from sapper_engine.policy import parse_policy
from sapper_engine.round import Round, Status
from sapper_engine.view import View

# So many illegal actions forfeit the round: an agent that ignores the mask must not loop for ever.
MAX_REFUSALS = 100
_CACHED_STATES = 1 << 14

Array = NDArray[np.integer[Any]]
Info = dict[str, Any]


class _Sight(NamedTuple):
    observation: Array
    mask: NDArray[np.int8]
    quote: int


class SapperEnv(gymnasium.Env[Array, SupportsIndex]):
    """Actions are the cells, or the one step, and then banking. An illegal action changes nothing.

    The reward comes at the end: net profit in stakes or, given a `target`, 1 for being paid that much.
    """

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        *,
        stake: str | float | Decimal = 1,
        target: str | float | None = None,
        settings: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        **options: int,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise SapperError(f"render_mode must be ansi or human, not {quoted(render_mode)}")
        self.render_mode = render_mode
        options = {name: int(n) if isinstance(n, np.integer) else n for name, n in options.items()}
        self._rules = rules = find(GAMES, game)(settings).rules(options, parse_coins(str(stake)))
        self._target = None if target is None else optimal.parse_target(str(target))
        self._needed = None if self._target is None else math.ceil(self._target * rules.stake)
        self._bank = rules.cells or 1
        self.action_space = spaces.Discrete(self._bank + 1)
        self.observation_space = _observation_space(rules)
        self._no_moves = np.zeros(self._bank + 1, np.int8)
        self._round: Round | None = None
        self._refusals = 0
        self._words: Words = iter(())
        self._drawn_from: np.random.Generator | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        if self._drawn_from is not self._np_random or self._drawn_from is None:
            self._drawn_from = self.np_random
            self._words = _Words(self._drawn_from)
        self._round = Round(self._rules, self._words)
        self._refusals = 0
        return self._observe(self._round)

    def step(self, action: SupportsIndex) -> tuple[Array, float, bool, bool, Info]:
        played = self._round
        if played is None or not played.is_open:
            raise ResetNeeded("there is no open round: call reset()")
        move = action.__index__()
        refused = False
        if move in played.eligible:
            played.reveal(move)
        elif move == self._bank and self._rules.can_bank(played.state):
            played.bank()
        elif 0 <= move <= self._bank:
            refused = True
            self._refusals += 1
            if self._refusals == MAX_REFUSALS:
                played.cut_short(Status.FORFEITED)
        else:
            raise SapperError(f"an action is 0 to {self._bank}, not {move}")
        observation, info = self._observe(played)
        info["refused"] = refused
        if played.is_open:
            return observation, 0.0, False, False, info
        if self._needed is None:
            reward = played.payout / self._rules.stake - 1
        else:
            reward = float(played.payout >= self._needed)
        return observation, reward, not refused, refused, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now."""
        played = self._current()
        return (_sight(self._rules, played.state).mask if played.is_open else self._no_moves).astype(bool)

    def optimum(self) -> Fraction:
        """The highest mean reward that any policy can get, exactly."""
        rules = self._rules
        if self._target is not None:
            return optimal.best_chance(rules, self._target).value
        at_once = Fraction(rules.quote(rules.first), rules.stake) if rules.can_bank(rules.first) else 0
        return max(Fraction(at_once), optimal.bounds(rules).best.value) - 1

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        played, rules = self._current(), self._rules
        amount = rules.quote(played.state) if played.is_open else played.payout
        facts = {**rules.show(played.state), "quote" if played.is_open else "payout": format_coins(amount)}
        text = ", ".join([played.status, *(f"{name} {value}" for name, value in facts.items())])
        if rules.cells:
            marks = dict.fromkeys(played.moves, ".")
            if played.status is Status.LOST:
                marks[played.moves[-1]] = "*"
            text = f"{board_text(rules.cells, marks)}\n{text}"
        if self.render_mode == "ansi":
            return text
        print(text, end="\n\n")
        return None

    def _current(self) -> Round:
        if self._round is None:
            raise ResetNeeded("there is no round yet: call reset()")
        return self._round

    def _observe(self, played: Round) -> tuple[Array, Info]:
        observation, mask, quote = _sight(self._rules, played.state)
        if not played.is_open:
            mask, quote = self._no_moves, played.payout
        if self.render_mode == "human":
            self.render()
        return observation.copy(), {"action_mask": mask.copy(), "quote": quote}


class _Words(Words):
    """A generator's words, drawn in blocks. Unlike a Python generator, it can be copied and pickled."""

    def __init__(self, source: np.random.Generator) -> None:
        self._source = source
        self._block: list[int] = []

    def __next__(self) -> int:
        if not self._block:
            self._block = self._source.integers(WORD, size=256).tolist()
        return self._block.pop()


@lru_cache(maxsize=_CACHED_STATES)
def _sight(rules: AnyRules, state: Hashable) -> _Sight:
    view = View(rules, state)
    mask = bytearray((rules.cells or 1) + 1)
    for move in view.eligible:
        mask[move] = 1
    mask[-1] = view.can_bank
    if rules.cells:
        revealed = bytearray(rules.cells)
        for cell in view.revealed:
            revealed[cell] = 1
        observation: Array = np.frombuffer(revealed, np.int8)
    else:
        observation = np.array([*rules.show(state).values()], np.int64)
    return _Sight(observation, np.frombuffer(mask, np.int8), view.quote)


def _observation_space(rules: AnyRules) -> spaces.Space[Any]:
    """The revealed cells, or else the game's public counters, up to the highest that a round can reach."""
    if rules.cells:
        return spaces.MultiBinary(rules.cells)
    states = [state for reached, _ in layers(rules, parse_policy("end"), truediv) for state in reached]
    return spaces.MultiDiscrete(np.max([[*rules.show(state).values()] for state in states], axis=0) + 1)
