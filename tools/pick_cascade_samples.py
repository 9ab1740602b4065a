"""Save six real cascade rounds for the browser's review page: the first of each kind in a fixed series."""

import json
from collections.abc import Callable, Iterator
from importlib.resources import files
from itertools import count
from pathlib import Path

import msgspec

from sapper_engine.games.cascade.game import Cascade
from sapper_engine.protocol.shapes import Proof
from sapper_engine.protocol.showing import show_game, show_round
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round
from sapper_engine.rules.variant import Variant

GAME = Variant(Cascade)


def _wilds_used(stages: list[Fields]) -> int:
    return sum(
        stage["board"][cell] == GAME.usual.game.reels.wild for stage in stages for cell in stage["removed"]
    )


def _base_only(stages: list[Fields]) -> bool:
    return not any(stage["awarded"] for stage in stages)


KINDS: dict[str, Callable[[int, list[Fields]], bool]] = {
    "Nothing": lambda payout, stages: payout == 0,
    "A win under the stake": lambda payout, stages: 0 < payout < COIN,
    "A long chain": lambda payout, stages: _base_only(stages) and len(stages) > 6,
    "Wilds used up": lambda payout, stages: _base_only(stages) and _wilds_used(stages[:1]) >= 3,
    "Free sequences": lambda payout, stages: not _base_only(stages) and payout > 5 * COIN,
    "A big win": lambda payout, stages: _base_only(stages) and payout >= 100 * COIN,
}


def _rounds() -> Iterator[Fields]:
    rules = GAME.rules({}, COIN)
    for number in count(1):
        name = f"sample-{number}"
        seed = commit(name)
        played = Round(rules, words(seed, "review"))
        yield msgspec.to_builtins(show_round(played, name, Proof(seed, "review", 0, commit(seed))))


if __name__ == "__main__":
    samples = [
        {"title": title, "round": next(one for one in _rounds() if fits(one["payout"], one["stages"]))}
        for title, fits in KINDS.items()
    ]
    # The server may have moved on to another paytable.
    samples[0]["game"] = msgspec.to_builtins(show_game(GAME))
    lines = ",\n".join(json.dumps(sample, separators=(",", ":")) for sample in samples)
    path = Path(str(files("sapper_server")), "web", "cascade-samples.json")
    path.write_bytes(f"[\n{lines}\n]\n".encode())
    print(f"Wrote {path}")
