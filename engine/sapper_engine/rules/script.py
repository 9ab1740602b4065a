"""Many rounds with the same moves. Each is then decided by its draws alone, which soon come round again."""

import math
from collections.abc import Sequence

from sapper_engine.rules.draw import below, words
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
        self._known: dict[tuple[int, ...], int | Round] = {}

    def play(self, server_seed: str, client_seed: str, spare: int | None = None) -> Round:
        """An ended round may be shared, so never change it. `spare` is the balance after the first stake."""
        source, known = words(server_seed, client_seed), self._known
        drawn: tuple[int, ...] = ()
        while isinstance(found := known.get(drawn), int):
            drawn += (below(source, found),)
        if found and (spare is None or found.staked - self._rules.stake <= spare):
            return found
        made, totals = list(drawn), list[int]()

        def draw(total: int) -> int:
            if len(totals) == len(made):
                made.append(below(source, total))
            totals.append(total)
            return made[len(totals) - 1]

        played = Round(self._rules, None, draw)
        played.play_on(self._moves, self._then_bank, spare)
        # One that stopped for want of coins is still open.
        if not played.is_open and math.prod(totals) <= _RAREST:
            keep(known, tuple(made), played, _SIZE_OF_ROUND + len(made))
            known.update((tuple(made[:count]), total) for count, total in enumerate(totals))
        return played


def script(rules: Rules, moves: Sequence[int], then_bank: bool) -> Script:
    found: Script | None = rules.derived.get(key := ("script", then_bank, *moves))
    if found is None:
        keep(rules.derived, key, found := Script(rules, tuple(moves), then_bank), 3 + len(moves) // 2)
    return found
