"""What the bots are asked to do, and what came of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sapper_bots.referee import Foul
from sapper_engine.errors import SapperError
from sapper_engine.game import AnyRules, Fields
from sapper_engine.policy import Policy
from sapper_engine.round import Round
from sapper_engine.tally import Tally

# Called with a wallet's id and an ended round, as the server told it.
OnReceipt = Callable[[str, Fields], None]


@dataclass(frozen=True)
class Job:
    # Servers that share one store. The bots spread over them, and move on when one fails.
    urls: Sequence[str]
    rows: Sequence[tuple[AnyRules, Policy]]
    # For each row.
    rounds: int
    connections: int = 64
    # No round begins after this long.
    seconds: float | None = None
    allow_faults: bool = False
    # How long a reply may take, and how long a bot tries to get its wallet back after a fault.
    timeout: float = 30
    patience: float = 90
    # Play at tables of this many bots, or at the one table that is named.
    seats: int | None = None
    table: str | None = None
    # Seconds before each reveal at a table, so that people can follow the play.
    pause: float = 0

    @property
    def at_tables(self) -> bool:
        return self.seats is not None or self.table is not None


@dataclass
class Outcome:
    tallies: list[Tally]
    # Rounds that the referee checked, whether or not a tally counts them.
    verified: int = 0
    # Rounds that were cut off, by how the history says that they ended.
    faults: Counter[str] = field(default_factory=Counter)
    # The first of each ends the run: a broken rule, and anything else that stopped a bot.
    foul: Foul | None = None
    error: SapperError | None = None
    interrupted: bool = False
    seconds: float = 0

    def add(self, other: "Outcome") -> None:
        for ours, theirs in zip(self.tallies, other.tallies, strict=True):
            ours.add(theirs)
        self.verified += other.verified
        self.faults += other.faults
        self.foul = self.foul or other.foul
        self.error = self.error or other.error
        self.interrupted |= other.interrupted
        self.seconds = max(self.seconds, other.seconds)


class Scoreboard:
    """What a run's bots share: the rounds still to play, and the results."""

    def __init__(self, job: Job, on_receipt: OnReceipt | None = None) -> None:
        self.job = job
        self.outcome = Outcome([Tally() for _ in job.rows])
        self.stopping = False
        self._on_receipt = on_receipt
        self._left = [job.rounds] * len(job.rows)
        self._turn = 0

    def take(self) -> int | None:
        """The row of the next round. Rows take turns, so a run that is cut short has measured them all."""
        for _ in self._left:
            self._turn = row = (self._turn + 1) % len(self._left)
            if self.take_from(row):
                return row
        return None

    def has_left(self, row: int) -> bool:
        return self._left[row] > 0 and not self.stopping

    def take_from(self, row: int) -> bool:
        if taken := self.has_left(row):
            self._left[row] -= 1
        return taken

    def give_back(self, row: int) -> None:
        self._left[row] += 1

    def count(self, row: int, played: Round, scored_from: Fields | None) -> None:
        """`scored_from` is the round's proof, where its reveals are to be scored."""
        tally = self.outcome.tallies[row]
        tally.payouts[played.payout] += 1
        if scored_from:
            tally.score_reveals(played, scored_from)

    def receipt(self, wallet: str, ended: Fields) -> None:
        self.outcome.verified += 1
        if self._on_receipt:
            self._on_receipt(wallet, ended)

    def fail(self, error: SapperError) -> None:
        self.stopping = True
        if isinstance(error, Foul):
            self.outcome.foul = self.outcome.foul or error
        else:
            self.outcome.error = self.outcome.error or error
