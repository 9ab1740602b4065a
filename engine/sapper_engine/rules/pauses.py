"""The points at which long work may be set aside, so that a server can answer others meanwhile."""

from collections.abc import Callable

_hooks: list[Callable[[], None]] = []
on_pause = _hooks.append


def may_pause() -> None:
    """Other work may run before this returns, so call it only where shared state is whole."""
    for hook in _hooks:
        hook()
