"""What the referee must know of a round at a table, where others add their seeds and make picks too."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from sapper_engine.protocol.shapes import Table


@dataclass
class SharedBoard:
    """Bots that fill a table share one of these. Among people, each seat has its own."""

    # The digests of all seats' seeds, in seat order, if all the seats are ours.
    digests: list[str] | None = None
    # As the table showed it before the first pick.
    client_seed: str | None = None
    # Each under the number of safe reveals that came before it: what the policies would pick, and the pick.
    offers: defaultdict[int, list[tuple[int, ...]]] = field(default_factory=lambda: defaultdict(list))
    picks: dict[int, int] = field(default_factory=dict)


@dataclass
class SeatNotes:
    """What one seat saw and chose. Its methods give the reasons for a foul, if there are any."""

    player: str
    # Who has sat at the table ever since before this seat entered, in seat order.
    seated: list[str]
    # The id of the wallet's newest round before this one.
    previous: object
    board: SharedBoard = field(default_factory=SharedBoard)
    # Whether it chose to bank, under the number of safe reveals that came before.
    banks: dict[int, bool] = field(default_factory=dict)

    def witness(self, table: Table, digest: str) -> Iterator[str]:
        """Until the board's client seed is known. That must be fixed and shown before anyone picks."""
        if table.phase == "staking":
            present = {seat.id for seat in table.seats}
            self.seated = [player for player in self.seated if player in present]
        elif table.client_seed and not table.revealed:
            self.board.client_seed = table.client_seed
            # Where all the digests are known, the proof is held to those.
            if self.board.digests is None:
                yield from self._check_entrants(table, table.client_seed.split("|"), digest)

    def check_seed(self, drawn_with: str, digest: str) -> Iterator[str]:
        digests, board = drawn_with.split("|"), self.board
        if digest not in digests:
            yield "the board was not drawn with the client's seed"
        if board.client_seed not in (None, drawn_with):
            yield "the board was drawn with another client seed than the table showed"
        if board.digests and digests != [ours for ours in board.digests if ours in digests]:
            yield "the board was not drawn with the bots' own seeds alone, in seat order"

    def check_picks(self, cells: list[int]) -> Iterator[str]:
        for before, cell in enumerate(cells):
            picked = self.board.picks.get(before)
            if picked is None and self.board.digests:
                yield f"the table revealed cell {cell}, which none of its bots picked"
            if picked not in (None, cell):
                yield f"the player picked cell {picked}, but the table revealed {cell}"

    def _check_entrants(self, table: Table, digests: list[str], digest: str) -> Iterator[str]:
        entrants = [seat.id for seat in table.seats if seat.status != "waiting"]
        stayed = [player for player in self.seated if player in entrants]
        if len(digests) != len(entrants):
            yield f"the board's client seed has {len(digests)} digests for {len(entrants)} entrants"
        # Whoever has sat down since comes last.
        elif entrants[: len(stayed)] != stayed:
            yield "the seats changed their order after the player had entered"
        elif self.player in entrants and digests[entrants.index(self.player)] != digest:
            yield "the board was not drawn with the client's seed, in its seat's place"
