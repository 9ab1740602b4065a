"""One limit for all that is remembered of games' nodes, however many games, options and stakes there are."""

from typing import Any, TypeVar

_Value = TypeVar("_Value")

# In states, which take some 150 bytes each.
LIMIT = 500_000


class Memo:
    """A look-up is as cheap as a plain dict's, since a cache is only ever emptied whole.

    At the limit the largest go first, so a game whose states seldom recur doesn't cost the others theirs.
    """

    def __init__(self) -> None:
        # Both by the cache's id.
        self._caches: dict[int, dict[Any, Any]] = {}
        self._sizes: dict[int, int] = {}
        self._total = 0

    def keep(self, cache: dict[Any, _Value], key: object, value: _Value, size: int = 1) -> _Value:
        if self._total + size > LIMIT:
            self._forget()
        try:
            self._sizes[id(cache)] += size
        except KeyError:
            self._caches[id(cache)], self._sizes[id(cache)] = cache, size
        self._total += size
        cache[key] = value
        return value

    def _forget(self) -> None:
        """Another thread may be doing the same, so it works from a copy."""
        sizes = self._sizes.copy()
        total = sum(sizes.values())
        for its in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if total <= LIMIT * 2 // 3:
                break
            total -= self._sizes.pop(its, 0)
            self._caches.pop(its, {}).clear()
        self._total = total


keep = Memo().keep
