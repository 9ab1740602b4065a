"""A player in a seat, secrets included."""

from dataclasses import dataclass
from functools import partial
from typing import cast

from sapper_engine.protocol.shapes import Ending, Reason
from sapper_engine.protocol.tables import SentSeat
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules
from sapper_server.store.books.ledger import Outcome

_IDLE_AFTER_ROUNDS = 2


@dataclass(eq=False)
class Sitter:
    id: str
    name: str
    sat_at: float
    # From entering until the next round begins:
    rules: Rules | None = None
    round_id: str = ""
    client_seed: str = ""
    round: Round | None = None
    outcome: Outcome | None = None
    banks: bool | None = None  # the choice in hand, secret until all are made
    # Whether a deadline ended its round, or began this one without it.
    late: bool = False
    # Whether its line has dropped.
    away: bool = False
    # The rounds in a row that have begun without it.
    passed: int = 0

    @property
    def is_idle(self) -> bool:
        return self.passed >= _IDLE_AFTER_ROUNDS

    @property
    def is_in(self) -> bool:
        return self.rules is not None and self.outcome is None

    def standing_up(self, reason: Reason) -> Outcome:
        """Once a draw has been shown, only the server's own fault gives the stake back."""
        assert self.rules
        played, imposed = self.round, None if self.banks or reason == "left" else reason
        if played and (played.has_shown_draw or self.banks) and self.rules.can_bank(played.state):
            return Outcome(Status.BANKED, self.rules.quote(played.state), [*played.moves], imposed)
        if played and reason == "server_fault":
            return Outcome(Status.VOIDED, self.rules.stake, [*played.moves], reason)
        if played and played.has_shown_draw:
            return Outcome(Status.FORFEITED, 0, [*played.moves], reason)
        return Outcome(Status.WITHDRAWN, self.rules.stake, [], imposed)

    def show(self) -> SentSeat:
        seat = partial(
            SentSeat, self.id, name=self.name or None, late=self.late, idle=self.is_idle, away=self.away
        )
        if self.rules is None:
            return seat(status="waiting", stake=None)
        if outcome := self.outcome:
            return seat(status=cast(Ending, outcome.status), stake=self.rules.stake, payout=outcome.payout)
        quote = self.rules.quote(self.round.state) if self.round else 0
        return seat(status="open", stake=self.rules.stake, quote=quote, decided=self.banks is not None)
