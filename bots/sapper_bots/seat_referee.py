"""The referee of one seat on one shared board."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from sapper_bots.referee import BaseReferee, difference
from sapper_engine.protocol.shapes import Table
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit, words
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import after_success


@dataclass
class Board:
    """What is known of one board. Bots that fill a table share it; among people each has its own."""

    # Those of all seats, in seat order, if all are bots of ours.
    digests: list[str] | None = None
    # As the table showed it before the first pick.
    client_seed: str | None = None
    # Each under the number of safe reveals that came before it: what the policies would pick, and the pick.
    offers: defaultdict[int, list[tuple[int, ...]]] = field(default_factory=lambda: defaultdict(list))
    picks: dict[int, int] = field(default_factory=dict)


class SeatReferee(BaseReferee):
    def __init__(self, rules: Rules, table: Table, player: str, balance: int) -> None:
        super().__init__(rules, table.commitment, balance)
        self.board = Board()
        # The bot's choices, each under the number of safe reveals that came before it.
        self.banks: dict[int, bool] = {}
        self.revealed: tuple[int, ...] = ()
        self.state: Hashable = rules.start
        self._player = player
        # Who has sat here ever since before the bot entered, in seat order.
        self._seated = [seat.id for seat in table.seats]

    def witness(self, table: Table) -> None:
        """Note the board's client seed, which must be fixed and shown before anyone picks."""
        if table.phase == "staking":
            present = {seat.id for seat in table.seats}
            self._seated = [player for player in self._seated if player in present]
        elif self.board.client_seed is None and table.client_seed and not table.revealed:
            self.board.client_seed = table.client_seed
            # Where all the digests are known, the proof is held to those.
            if self.board.digests is None:
                self._check_entrants(table, table.client_seed.split("|"))

    def follow(self, table: Table, quote: int | None) -> None:
        """Check the table as it is shown while this seat is still in."""
        rules, known = self.rules, len(self.revealed)
        if table.revealed[:known] != self.revealed:
            raise self.foul(f"the table's reveals changed from {self.revealed} to {table.revealed}")
        for cell in table.revealed[known:]:
            if cell not in rules.eligible(self.state):
                raise self.foul(f"the table revealed cell {cell}, which {rules.why_not(self.state, cell)}")
            self.state = after_success(rules, self.state, cell)
        self.revealed = table.revealed
        derived = {"quote": rules.quote(self.state), "eligible": rules.eligible(self.state)}
        shown = {"quote": quote, "eligible": table.eligible}
        if derived != shown:
            raise self.foul(f"at the table, {difference(derived, shown)}")

    def judge(self, record: Fields, balance: int) -> Round:
        """Check the history's record, which has the proof, against all that the bot saw."""
        told, self.shown = self.shown, record
        played = self._check_record(record)
        proof = record["proof"]
        if not told.items() <= record.items():
            raise self.foul(f"the history has changed the round: {difference(told, record)}")
        if proof["commitment"] != self.commitment or proof.get("nonce"):
            raise self.foul("the server seed is not the one that was committed to")
        if played.moves:
            self._check_client_seed(proof["client_seed"])
        if played.status is not Status.VOIDED:
            self._check_moves(played.moves)
        self._check_balance(balance, played.payout)
        return played

    def judge_unproved(self, record: Fields | None, balance: int) -> Round | None:
        """Check a round that never began, or whose payout doesn't depend on the board."""
        self.shown = record or {}
        refunded = record is None or record["status"] in REFUNDED
        self._check_balance(balance, self.rules.stake if refunded else 0)
        if refunded:
            return None
        forfeited = Round(self.rules, words("", ""))
        forfeited.cut_short(Status.FORFEITED)
        return forfeited

    @property
    def lacks_a_seed(self) -> bool:
        """Whether the judged board was drawn without one of our bots, which made it another board."""
        return self.board.digests not in (None, self.shown["proof"]["client_seed"].split("|"))

    def was_played_out(self, played: Round) -> bool:
        """Whether the round ended by the bot's own choice or by the board's, and by nobody else's."""
        last = len(played.moves)
        if not last or any(self.banks.get(reveals) is not False for reveals in range(1, last)):
            return False
        if played.status is Status.BANKED:
            return self.banks.get(last, False) or not self.rules.eligible(played.state)
        return played.status is Status.LOST

    def _evidence(self) -> Fields:
        return {
            "picks": self.board.picks,
            "banks": self.banks,
            "board": {"client_seed": self.board.client_seed, "digests": self.board.digests},
        }

    def _check_entrants(self, table: Table, digests: list[str]) -> None:
        entrants = [seat.id for seat in table.seats if seat.status != "waiting"]
        stayed = [player for player in self._seated if player in entrants]
        if len(digests) != len(entrants):
            raise self.foul(
                f"the board's client seed has {len(digests)} digests for {len(entrants)} entrants"
            )
        # Whoever has sat down since comes last.
        if entrants[: len(stayed)] != stayed:
            raise self.foul("the seats changed their order after the bot had entered")
        if self._player in entrants and digests[entrants.index(self._player)] != commit(self.client_seed):
            raise self.foul("the board was not drawn with the client's seed, in its seat's place")

    def _check_client_seed(self, drawn_with: str) -> None:
        digests, board = drawn_with.split("|"), self.board
        if commit(self.client_seed) not in digests:
            raise self.foul("the board was not drawn with the client's seed")
        if board.client_seed not in (None, drawn_with):
            raise self.foul("the board was drawn with another client seed than the table showed")
        if board.digests and digests != [digest for digest in board.digests if digest in digests]:
            raise self.foul("the board was not drawn with the bots' own seeds alone, in seat order")

    def _check_moves(self, moves: list[int]) -> None:
        if tuple(moves[: len(self.revealed)]) != self.revealed:
            raise self.foul(f"the history has the moves {moves}, but the table showed {self.revealed}")
        for before, cell in enumerate(moves):
            picked = self.board.picks.get(before)
            if picked is None and self.board.digests:
                raise self.foul(f"the table revealed cell {cell}, which none of its bots picked")
            if picked not in (None, cell):
                raise self.foul(f"the bot picked cell {picked}, but the table revealed {cell}")
