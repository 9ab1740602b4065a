"""What a user has asked to be audited."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sapper.games import load_variant
from sapper.options import TypedOptions
from sapper_engine.errors import SapperError, quoted
from sapper_engine.games.catalogue import recorded
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.variant import Variant

MAX_STREAMS = 100
MAX_SEED = 200


class Plan(NamedTuple):
    seed: str
    asked: int
    # Each stream's name and rounds. They differ from `asked` only in the check of an interrupted run.
    rounds: Mapping[str, int]


@dataclass(frozen=True)
class Request:
    """None leaves a choice to the game's audit."""

    game: str
    options: TypedOptions = field(default_factory=dict)
    stake: str = "1"
    policies: Sequence[str] = ()
    config: Path | None = None
    seed: str | None = None
    streams: int | None = None
    rounds: int | None = None
    deals: int | None = None
    # What the report under `--check` recorded: the game's settings, and how far each stream got.
    settings: Fields | None = None
    done: Sequence[int] | None = None

    def load_game(self) -> Variant:
        return (
            load_variant(self.game, self.config)
            if self.settings is None
            else recorded(self.game, self.settings)
        )

    def plan(self, *, rounds: int, streams: int = 3, seed: str = "sapper") -> Plan:
        """The arguments are the defaults."""
        seed = seed if self.seed is None else self.seed
        if not (0 < len(seed) <= MAX_SEED and seed.isprintable()):
            raise SapperError(f"--seed takes 1 to {MAX_SEED} printable characters, not {quoted(seed)}")
        streams, rounds = self.streams or streams, self.rounds or rounds
        sizes = self.done or [rounds] * streams
        return Plan(seed, rounds, {f"stream-{number}": size for number, size in enumerate(sizes, 1)})
