"""Names that their last callers are leaving."""

import math
from functools import partial
from importlib import import_module
from typing import Any

import msgspec

NOWHERE = object()
odds: Any = import_module("sapper_engine.rules.odds")
Rules: Any = import_module("sapper_engine.rules.rules").Rules
Chances, Prospect = odds.Chances, odds.Prospect


def _wire(name: str) -> Any:
    return import_module(f"sapper_engine.protocol.{name}")


def as_weights(chances: Any) -> Any:
    total = math.lcm(*(chance.denominator for chance in chances.values()))
    return total, [(int(chance * total), end) for end, chance in chances.items()]


def describe(played: Any, disclose: bool) -> Any:
    proof = _wire("shapes").Proof("", "", 0, "") if disclose else None
    fields = msgspec.json.decode(msgspec.json.encode(_wire("showing").show_round(played, "", proof)))
    return {name: value for name, value in fields.items() if name not in ("id", "proof")}


def disclosed(played: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(_wire("released").disclosed(played)))


def _follow(rules: Any, state: Any, move: Any, shown: Any, before: Any) -> Any:
    try:
        return _wire("following").follow(rules, msgspec.convert(shown, _wire("shapes").Round))
    except (_wire("replay").Mismatch, msgspec.ValidationError):
        return NOWHERE


def _weigh(rules: Any, found: Any) -> Any:
    weights = [(weight, *rules.node(after).ratio) for weight, after in found[1]]
    return odds._weigh(odds.Prizes(0, found[0], weights, True, True), rules.stake)


def old(rules: Any, name: str) -> Any:
    if name in ("chances", "rough_chances", "prospect", "sample"):
        return partial(getattr(odds, name), rules)
    if name in ("move_of", "cell_of", "published"):
        return partial(getattr(_wire("released"), name), rules)
    values = {
        "order_free": lambda: rules.game.canonical_is_symmetry,
        "has_own_chances": lambda: rules.is_board,
        "keeps_its_edge": lambda: rules.is_board,
        "shareable": lambda: rules.is_board,
        "searched": lambda: rules.game.searched_options,
        "move_noun": lambda: rules.game.move_noun,
        "follow": lambda: partial(_follow, rules),
        "weigh": lambda: partial(_weigh, rules),
        **dict.fromkeys(("simulation", "skip_rest"), lambda: lambda *_: None),
        **dict.fromkeys(("picture", "describe"), lambda: lambda *_: []),
    }
    if name not in values:
        raise AttributeError(name)
    return values[name]()  # type: ignore[no-untyped-call]
