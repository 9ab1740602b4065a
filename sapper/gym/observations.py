"""From a game's states to arrays of one shape."""

import random
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from sapper_engine.maths.policy import parse_policy, play_out
from sapper_engine.rules.contract import State
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules

Array = NDArray[Any]
_Path = tuple[object, ...]

_SURVEYED_STATES = 10_000
_ABSENT = -1
_LARGEST = float(np.finfo(np.float32).max)


class MovesMade:
    """On a board: 1 for each cell that has been revealed."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self.space: spaces.Space[Any] = spaces.MultiBinary(len(rules.names))

    def observe(self, state: State) -> Array:
        made = bytearray(len(self._rules.names))
        for move in self._rules.revealed(state):
            made[move] = 1
        return np.frombuffer(made, np.int8)


class Shown:
    """A number for each value that the game shows, or for each part of its state if it shows nothing.

    A text is its place among the texts that were seen there, and what is absent is −1.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        states, is_whole = _survey(rules)
        self._shows = any(map(rules.show, states))
        seen: dict[_Path, set[object]] = {}
        for state in states:
            for path, value in self._leaves(state):
                seen.setdefault(path, set()).add(value)
        self._texts: dict[_Path, dict[object, int]] = {
            path: {text: place for place, text in enumerate(sorted(v for v in values if isinstance(v, str)))}
            for path, values in (seen or {(): set()}).items()
        }
        self._type: type = np.float64
        table = np.array([self.observe(state) for state in states])
        self.space: spaces.Space[Any] = spaces.Box(-_LARGEST, _LARGEST, table.shape[1:], np.float64)
        if is_whole and (table >= 0).all() and (table < 2**31).all() and not (table % 1).any():
            self._type, self.space = np.int64, spaces.MultiDiscrete(table.max(axis=0).astype(int) + 1)

    def observe(self, state: State) -> Array:
        values = dict(self._leaves(state))
        found = [(values.get(path), texts) for path, texts in self._texts.items()]
        return np.array(
            [
                texts.get(value, _ABSENT) if value is None or isinstance(value, str) else value
                for value, texts in found
            ],
            self._type,
        )

    def _leaves(self, state: State) -> Iterator[tuple[_Path, Any]]:
        return _flatten((), self._rules.show(state) if self._shows else state)


def _flatten(path: _Path, value: object) -> Iterator[tuple[_Path, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten((*path, key), inner)
    elif isinstance(value, int | float | Fraction):
        yield path, float(max(-_LARGEST, min(_LARGEST, value)))
    else:
        yield path, value if value is None else str(value)


def _survey(rules: Rules) -> tuple[list[State], bool]:
    """The states in which a round can rest, and whether those are all of them or only a sample."""
    found, known = [rules.start], {rules.start}
    for state in found:
        if len(found) > _SURVEYED_STATES:
            break
        found += (new := dict.fromkeys(after for after in rules.node(state).following if after not in known))
        known.update(new)
    else:
        return [state for state in found if not rules.node(state).weights], True
    source, policy = luck(random.Random(0)), parse_policy("random:end")
    sample: list[State] = []
    while len(sample) < _SURVEYED_STATES // 5:
        sample += play_out(Round(rules, source), policy, source).path
    return sample, False
