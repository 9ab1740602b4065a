"""The server seeds of one connection's solo rounds."""

from collections.abc import Callable
from hashlib import sha256

from sapper_engine.rules.draw import commit

_SEED_BYTES = 32


class ServerSeeds:
    """`current` is the next round's. It comes from the OS, or is a link of a chain that starts there.

    In a chain, each seed is the commitment to the one after it, so one commitment fixes them all.
    """

    __slots__ = ("_fresh", "_later", "commitment", "current", "lasting")

    def __init__(self, fresh: Callable[[], str], current: str) -> None:
        self._fresh = fresh
        self.stand_at(current)
        # The seed that the wallet keeps for its next connection. A chain ends with this connection.
        self.lasting = ""

    @property
    def links(self) -> int:
        return 1 + len(self._later) // _SEED_BYTES

    def stand_at(self, seed: str) -> None:
        self.current, self.commitment = seed, commit(seed)
        # In the order of play. As bytes, the longest chain takes 32 KiB.
        self._later = bytearray()

    def renew(self) -> None:
        self.lasting = self._fresh()
        self.stand_at(self.lasting)

    def chain(self, rounds: int) -> None:
        """Fix the next `rounds` seeds, in place of any that were fixed before."""
        seed = self._fresh()
        *later, first = [seed] + [seed := sha256(seed.encode()).hexdigest() for _ in range(rounds - 1)]
        self.stand_at(first)
        self._later, self.lasting = bytearray.fromhex("".join(reversed(later))), "" if later else first

    def upcoming(self, rounds: int) -> list[str]:
        return [self.current, *self._later[: (rounds - 1) * _SEED_BYTES].hex(" ", _SEED_BYTES).split()]

    def advance(self, rounds: int = 1) -> None:
        """So many seeds have been played."""
        later, end = self._later, rounds * _SEED_BYTES
        if len(later) < end:
            self.renew()
        else:
            self.current = later[end - _SEED_BYTES : end].hex()
            self.commitment = commit(self.current)
            del later[:end]
