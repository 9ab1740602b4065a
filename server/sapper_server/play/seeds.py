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
        # The seed that the wallet keeps for its next connection. A chain ends with this one.
        self.lasting = ""

    def stand_at(self, seed: str) -> None:
        self.current, self.commitment = seed, commit(seed)
        # As bytes, the longest chain takes 32 KiB. The next link is last.
        self._later = bytearray()

    @property
    def links(self) -> int:
        return 1 + len(self._later) // _SEED_BYTES

    def chain(self, rounds: int) -> None:
        """Fix the next `rounds` seeds, in place of any that were fixed before."""
        seed, later = self._fresh(), bytearray()
        for _ in range(rounds - 1):
            later += bytes.fromhex(seed)
            seed = sha256(seed.encode()).hexdigest()
        self.current, self.commitment, self._later = seed, commit(seed), later
        self.lasting = "" if later else seed

    def advance(self) -> None:
        """The current seed has been played."""
        if later := self._later:
            self.commitment, self.current = self.current, later[-_SEED_BYTES:].hex()
            del later[-_SEED_BYTES:]
        else:
            self.chain(1)
