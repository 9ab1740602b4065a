"""Sapper: a play-money game server that proves it pays what its maths says.

The names in `__all__` are the whole public Python API.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sapper_engine.errors import Refused, SapperError
    from sapper_engine.money import COIN
    from sapper_engine.view import View

__all__ = ["COIN", "Refused", "SapperError", "View"]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "COIN": "sapper_engine.money",
    "Refused": "sapper_engine.errors",
    "SapperError": "sapper_engine.errors",
    "View": "sapper_engine.view",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sapper' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
