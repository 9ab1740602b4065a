"""What the bots are asked to do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sapper_bots.client.chooser import Chooser
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.rules import Rules


@dataclass(frozen=True)
class Job:
    # Servers that share one store. The bots spread over them, and move on when one fails.
    urls: Sequence[str]
    rows: Sequence[tuple[Rules, Policy]]
    # For each row.
    rounds: int
    connections: int = 64
    # No round begins after this long.
    seconds: float | None = None
    # Whether to play every round as people do.
    stepwise: bool = False
    # By row: how many rounds one `repeat` plays. A fault would take them all, so these allow none.
    frame_sizes: Mapping[int, int] = field(default_factory=dict)
    largest_frame: int = 160
    allow_faults: bool = False
    # A row fails if faults took more than this share of its stakes, or if its exact return is below this.
    max_faults: float = 0.01
    min_rtp: float = 0
    # How long a reply may take, and how long a bot tries to get its wallet back after a fault.
    timeout: float = 30
    patience: float = 90
    # The bots' name, and the wallets that the first of them take up. All their tokens go to `keep_tokens`.
    name: str | None = None
    tokens: Sequence[str] = ()
    keep_tokens: Callable[[list[str]], None] | None = None
    # For one bot that chooses its stakes: from its balance to its next round, if there is one.
    next_round: Callable[[int], Chooser | None] | None = None
    # Play at tables of this many bots, or at the one table that is named.
    seats: int | None = None
    table: str | None = None
    # Seconds before each move at a table, so that people can follow the play.
    pause: float = 0
    # The rows whose return is known, which spares their rounds the cost of a score.
    unscored: frozenset[int] = frozenset()
    # Whether the server is to sign what it says, and the keys with which servers were met before.
    receipts: bool = True
    keys: Mapping[str, str] = field(default_factory=dict)

    def frame_size(self, row: int) -> int:
        return self.frame_sizes.get(row, 1)

    @property
    def at_tables(self) -> bool:
        return self.seats is not None or self.table is not None
