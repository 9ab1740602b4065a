"""Going: see `protocol/replay.py`."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    return getattr(import_module("sapper_engine.protocol.replay"), name)
