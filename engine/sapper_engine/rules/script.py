"""Many rounds with the same moves. Each is then decided by its draws alone, which soon come round again."""

import math
from collections.abc import Sequence
from itertools import accumulate

from sapper_engine.rules.draw import below, block, words
from sapper_engine.rules.memo import keep
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules

# Only a round with a chance of one in so many, or better, is remembered. That bounds their number too.
_RAREST = 20_000
# As much memory as so many states take.
_SIZE_OF_ROUND = 6


class Script:
    def __init__(self, rules: Rules, moves: Sequence[int], then_bank: bool) -> None:
        self._rules, self._moves, self._then_bank = rules, moves, then_bank
        # After some draws: what the next is drawn below, or the round that they have ended.
        # A key is a 1 and then those draws, as digits in base `_RAREST`. A tuple is slower to look up.
        self._known: dict[int, int | Round] = {}

    def play(self, server_seed: str, client_seed: str, spare: int | None = None) -> Round:
        """An ended round may be shared, so never change it. `spare` is the balance after the first stake."""
        return self.recall(server_seed, client_seed, spare) or self.learn(server_seed, client_seed, spare)

    def recall(self, server_seed: str, client_seed: str, spare: int | None = None) -> Round | None:
        """The round, if its draws have come before. That asks the game nothing."""
        # One block is enough for nearly all such rounds, and takes half as long as starting a stream.
        source, known, drawn = iter(block(server_seed, client_seed)), self._known, 1
        try:
            while isinstance(found := known.get(drawn), int):
                drawn = drawn * _RAREST + below(source, found)
        except StopIteration:
            return None
        return found if found and (spare is None or found.staked - self._rules.stake <= spare) else None

    def learn(self, server_seed: str, client_seed: str, spare: int | None = None) -> Round:
        """Play the round by its game."""
        source, known = words(server_seed, client_seed), self._known
        made, totals = list[int](), list[int]()

        def draw(total: int) -> int:
            totals.append(total)
            made.append(below(source, total))
            return made[-1]

        played = Round(self._rules, None, draw)
        played.play_on(self._moves, self._then_bank, spare)
        # One that stopped for want of coins is still open.
        if not played.is_open and math.prod(totals) <= _RAREST:
            *before, end = accumulate(made, lambda drawn, last: drawn * _RAREST + last, initial=1)
            if end not in known:
                keep(known, end, played, _SIZE_OF_ROUND + len(made))
                known.update(zip(before, totals, strict=True))
        return played


def script(rules: Rules, moves: Sequence[int], then_bank: bool) -> Script:
    found: Script | None = rules.derived.get(key := ("script", then_bank, *moves))
    if found is None:
        keep(rules.derived, key, found := Script(rules, tuple(moves), then_bank), 3 + len(moves) // 2)
    return found
