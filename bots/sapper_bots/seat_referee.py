"""The referee of one seat on one shared board."""

from collections.abc import Hashable

from sapper_bots.referee import BaseReferee, difference
from sapper_bots.replies import Table
from sapper_engine.chance import commit
from sapper_engine.game import AnyRules, Fields
from sapper_engine.round import REFUNDED, Round, Status
from sapper_engine.view import after_success


class SeatReferee(BaseReferee):
    def __init__(self, rules: AnyRules, commitment: str, balance: int) -> None:
        super().__init__(rules, commitment, balance)
        # The bot's own moves, each under the number of safe reveals that came before it.
        self.picks: dict[int, int] = {}
        self.banks: dict[int, bool] = {}
        self.revealed: tuple[int, ...] = ()
        self.state: Hashable = rules.first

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
        if played.moves and commit(self.client_seed) not in proof["client_seed"].split("|"):
            raise self.foul("the board was not drawn with the client's seed")
        if played.status is not Status.VOIDED:
            self._check_moves(played.moves)
        self._check_balance(balance, played.payout)
        return played

    def judge_unproved(self, record: Fields | None, balance: int) -> None:
        """Check a round that never began, or whose payout doesn't depend on the board."""
        self.shown = record or {}
        refunded = record is None or record["status"] in REFUNDED
        self._check_balance(balance, self.rules.stake if refunded else 0)

    def was_played_out(self, played: Round) -> bool:
        """Whether the round ended by the bot's own choice or by the board's, and by nobody else's."""
        last = len(played.moves)
        if not last or any(self.banks.get(reveals) is not False for reveals in range(1, last)):
            return False
        if played.status is Status.BANKED:
            return self.banks.get(last, False) or not self.rules.eligible(played.state)
        return played.status is Status.LOST

    def _evidence(self) -> Fields:
        return {"picks": self.picks, "banks": self.banks}

    def _check_moves(self, moves: list[int]) -> None:
        if tuple(moves[: len(self.revealed)]) != self.revealed:
            raise self.foul(f"the history has the moves {moves}, but the table showed {self.revealed}")
        for before, cell in self.picks.items():
            if before < len(moves) and moves[before] != cell:
                raise self.foul(f"the bot picked cell {cell}, but the table revealed {moves[before]}")
