"""A player's stake at a table. The table's host decides; the player's own worker alone moves the money."""

from functools import partial

from sapper_engine.errors import Refused, quoted
from sapper_engine.protocol.released import move_of
from sapper_engine.protocol.requests import Move, Reveal
from sapper_engine.protocol.shapes import Round
from sapper_engine.rules.money import AMOUNT_LIMIT
from sapper_engine.rules.round import Status
from sapper_server.analysis.offer import Offer
from sapper_server.play.cashier import Cashier
from sapper_server.play.past import StoredRound, ended_round
from sapper_server.store import Store
from sapper_server.store.books.boards import Conclusion
from sapper_server.store.books.ledger import Outcome, Stake, round_id
from sapper_server.tables.messages import Enter, Pick
from sapper_server.tasks import persistently


class Entry:
    def __init__(self, stake: Stake, cashier: Cashier) -> None:
        self.stake = stake
        self.id = round_id(cashier.wallet.id, stake.number)
        self.message = Enter(stake.board, self.id, stake.amount, stake.client_seed)
        self._cashier = cashier
        # What the host has answered. Once it has taken the entry, its updates say whether that is still in.
        self.is_taken = self.is_refused = False

    def pick(self, offer: Offer, request: Reveal | Move) -> Pick:
        rules = offer.variants[self.stake.game].rules(self.stake.options, self.stake.amount)
        move = move_of(rules, request.cell) if isinstance(request, Reveal) else rules.number_of(request.move)
        # A larger number could not be sent to the host.
        if abs(move) >= AMOUNT_LIMIT:
            raise Refused("bad_cell", f"{rules.name} has no move {quoted(move)}")
        return Pick(move)

    async def settle(self, store: Store, offer: Offer, *, scenes: bool) -> Round:
        """Only once the host has said that it is out, or is gone: otherwise this closes the board for all."""
        stake = self.stake
        if self.is_refused:
            conclusion = Conclusion(Outcome(Status.WITHDRAWN, stake.amount, []))
        else:
            conclusion = await persistently(
                partial(store.boards.conclude, stake.board, self.id, stake.amount)
            )
        self._cashier.settle(conclusion.outcome, conclusion.seeds)
        await self._cashier.commit()
        store.tasks.spawn(store.boards.release(stake.board, self.id))
        return ended_round(offer.variants, StoredRound(self.id, stake, conclusion), scenes=scenes)
