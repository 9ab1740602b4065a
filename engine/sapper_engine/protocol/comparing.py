"""Holding a round that somebody shows against the round that the rules give."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import msgspec

from sapper_engine.errors import quoted
from sapper_engine.protocol import shapes

# A server adds these, and the rules have no say in them.
_ADDED = ("reason", "ended_at", "outlook", "published")
SCENES = ("scene", "lead_up")
PLAYED = tuple(name for name in shapes.Round.__struct_fields__ if name not in (*_ADDED, *SCENES))
_played = attrgetter(*PLAYED)


def difference(ours: shapes.Round, theirs: shapes.Round, fields: Iterable[str] | None = None) -> str | None:
    """Where theirs first differs from ours, in words.

    By default it compares all that the rules decide, and the scenes too if ours has them.
    """
    if fields is None:
        scenes = () if ours.scene is None else SCENES
        fields = scenes if _played(ours) == _played(theirs) else PLAYED
    for name in fields:
        if (right := getattr(ours, name)) != (shown := getattr(theirs, name)):
            return _place(name, _plain(right), _plain(shown))
    return None


def _place(path: str, right: Any, shown: Any) -> str:
    """Where a nested value first differs."""
    inside: Iterable[tuple[str, Any, Any]] = ()
    if isinstance(right, dict) and isinstance(shown, dict):
        inside = ((f"{path}.{key}", right.get(key), shown.get(key)) for key in right | shown)
    elif isinstance(right, list) and isinstance(shown, list) and len(repr(right)) > 48:
        if len(right) != len(shown):
            return f"`{path}` should have {len(right)} items, not {len(shown)}"
        inside = ((f"{path}[{index}]", item, shown[index]) for index, item in enumerate(right))
    for each in inside:
        if each[1] != each[2]:
            return _place(*each)
    return f"`{path}` should be {_said(right)}, not {_said(shown)}"


def _plain(value: object) -> Any:
    built = msgspec.to_builtins(value, enc_hook=repr)
    return list(built) if isinstance(built, tuple) else built


def _said(value: object) -> str:
    return "absent" if value is None else quoted(value)
