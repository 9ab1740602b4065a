"""One limit for all that is remembered of games' nodes, however many games, options and stakes there are."""

from typing import Any, TypeVar

_Value = TypeVar("_Value")

# In states, which take some 150 bytes each.
LIMIT = 500_000


class Memo:
    """When the limit is reached, all is forgotten. That keeps a look-up as cheap as a plain dict's."""

    def __init__(self) -> None:
        self._caches: list[dict[Any, Any]] = []
        self._size = 0

    def keep(self, cache: dict[Any, _Value], key: object, value: _Value, size: int = 1) -> _Value:
        self._size += size
        if self._size > LIMIT:
            full, self._caches, self._size = self._caches, [], size
            for each in full:
                each.clear()
        if not cache:
            self._caches.append(cache)
        cache[key] = value
        return value


keep = Memo().keep
