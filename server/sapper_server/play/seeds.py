"""The server seeds of one connection's solo rounds."""

from collections.abc import Callable

from sapper_engine.rules.draw import commit

_SEED_BYTES = 32


class ServerSeeds:
    """`current` is the next round's. It comes from the OS, or is a link of a chain that starts there.

    In a chain, each seed is the commitment to the one after it, so one commitment fixes them all.
    """

    __slots__ = ("_fresh", "_later", "commitment", "current")

    def __init__(self, fresh: Callable[[], str]) -> None:
        self._fresh = fresh
        self.chain(1)

    def chain(self, rounds: int) -> None:
        """Fix the next `rounds` seeds, in place of any that were fixed before."""
        # As bytes, the longest chain takes 32 KiB. The next link is last.
        seed, self._later = self._fresh(), bytearray()
        for _ in range(rounds - 1):
            self._later += bytes.fromhex(seed)
            seed = commit(seed)
        self.current, self.commitment = seed, commit(seed)

    def advance(self) -> None:
        """The current seed has been played."""
        if self._later:
            self.commitment, self.current = self.current, self._later[-_SEED_BYTES:].hex()
            del self._later[-_SEED_BYTES:]
        else:
            self.chain(1)
