"""One connection at a table, with a seat or as a watcher."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec import UNSET

from sapper_engine.errors import Refused
from sapper_engine.protocol import requests
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import OddsReply, RoundEvent, TableClosedEvent, TableReply
from sapper_engine.protocol.shapes import Reason, Round
from sapper_engine.rules.round import REFUNDED
from sapper_engine.rules.rules import Rules
from sapper_server.analysis.offer import Offer, Unchecked
from sapper_server.analysis.turns import Party
from sapper_server.errors import Replaced, Unavailable
from sapper_server.monitoring import log
from sapper_server.play.cashier import Cashier, check_commitment
from sapper_server.play.peer import Outlet
from sapper_server.store import Store
from sapper_server.tables import messages
from sapper_server.tables.entry import Entry
from sapper_server.tables.mirror import Mirror, closed
from sapper_server.tables.odds import seat_odds

# How long an entry waits for an edge check. The table's clock runs meanwhile.
_CHECK_SECONDS = 3


class Guest(NamedTuple):
    """What a table needs of a connection."""

    peer: Outlet
    cashier: Cashier
    party: Party
    scenes: bool
    # Told of the connection's membership as it begins, and of None as it ends.
    note: Callable[["Member | None"], None]


class Member:
    """A request that waits for the host or the store does so without limit: its caller sets one."""

    def __init__(
        self,
        guest: Guest,
        mirror: Mirror,
        seated: bool,
        offer: Offer,
        store: Store,
        forget: Callable[["Member"], None],
    ) -> None:
        self.guest, self.seated = guest, seated
        self.id, self.table = guest.cashier.wallet.owner, mirror.name
        self._mirror, self._offer, self._store, self._forget = mirror, offer, store, forget
        # From the host's welcome until the player leaves.
        self.is_present = self._was_welcomed = False
        self._is_lost = False
        self._told = ""
        self._entry: Entry | None = None
        self._entering = asyncio.Lock()
        self._settling: asyncio.Task[None] | None = None
        self._ended: Round | None = None

    async def join(self, join: messages.Join) -> TableReply:
        try:
            await self._arrive(join)
        except Refused:
            self._forget(self)
            raise
        return await self._reply()

    async def come_back(self, entry: Entry, *, resume: bool) -> Round | None:
        """Take up a kept seat. If its round has ended, or is not to be resumed, this gives that round."""
        self._entry = entry
        if resume:
            with suppress(Refused):
                await self._arrive(messages.Rejoin(entry.message, self.guest.scenes))
                # A client that follows the events alone must get this change too.
                entry.is_taken, self._told = True, ""
                self.catch_up()
                return None
        await self._leave("not_resumed")
        return self._ended

    async def look(self) -> TableReply:
        self._ended = None
        return await self._reply()

    async def enter(self, request: requests.Enter) -> TableReply:
        await self.settled()
        async with self._entering:
            entry = await self._stake(await self._rules_at(request.stake), request)
            try:
                await self._mirror.ask(self.id, entry.message)
            except Refused:
                entry.is_refused = not self._is_lost
                await (self._leave("server_fault") if self._is_lost else self._settle())
                # The table may have played the entry and closed before we heard. A refusal must cost nothing.
                if not self._ended or self._ended.status in REFUNDED:
                    raise
            entry.is_taken = True
            self.catch_up()
        return await self._reply()

    async def move(self, request: requests.Reveal | requests.Move) -> TableReply:
        if self._entry is None:
            raise Refused("not_your_turn", "you are not in this round: `enter` the next one")
        return await self._request(self._entry.pick(self._offer, request))

    async def decide(self, *, bank: bool) -> TableReply:
        return await self._request(messages.Decide(bank))

    async def odds(self) -> OddsReply:
        shown = self._mirror.update.shown.round
        if self._entry is None or self._settling or shown is None:
            raise Refused("no_round", "you are not in a round that has begun")
        return await seat_odds(self._offer, self.guest.party, shown, self._entry.stake.amount)

    async def stand(self) -> TableReply:
        self._ended = None
        await self._leave("left")
        return await self._reply()

    async def depart(self, *, waits: bool) -> None:
        """For a connection that has ended. If its seat `waits`, any stake stays open."""
        if self._entry and not (waits or self._settling):
            await self._leave("left")
            return
        self.is_present = False
        await self.settled()
        self._entry = None
        self._mirror.send(self.id, messages.Drop())
        self._forget(self)

    @property
    def is_settling(self) -> bool:
        return self._settling is not None

    async def settled(self) -> None:
        """Wait until Redis has the outcome that the wallet already shows."""
        if self._settling:
            await asyncio.shield(self._settling)

    def catch_up(self) -> None:
        """Settle if the round has an outcome. The player hears of the table once the wallet is right."""
        entry, mirror = self._entry, self._mirror
        if entry and entry.is_taken and entry.id not in mirror.update.playing:
            self._start_settling()
        is_unsettled = self._settling or (entry and entry.stake.board != mirror.update.board)
        if self.is_present and not is_unsettled and self._told != mirror.news:
            self._told = mirror.news
            self.guest.peer.tell(*mirror.event(scenes=self.guest.scenes))

    def lose_table(self, *, idle: bool = False) -> None:
        """It is gone, or goes on without us."""
        self._mirror.give_up(self.id)
        if not self._is_lost:
            event = TableClosedEvent(self.table, "idle" if idle else UNSET) if self.is_present else None
            self.is_present, self._is_lost = False, True
            self._store.tasks.spawn(self._see_out(event))

    async def _arrive(self, move: messages.Move) -> None:
        await self._mirror.ask(self.id, move)
        if self._is_lost or not self._mirror.news:
            raise Refused("no_table", "the update before the answer was lost")
        self.is_present = self._was_welcomed = True
        self._told = self._mirror.news

    async def _rules_at(self, stake: int) -> Rules:
        update, offer = self._mirror.update, self._offer
        terms = update.shown.game, update.shown.options, stake
        if offer.versions.get(update.shown.game) != update.game_version:
            raise Refused("bad_option", "this table is run by a server with other settings: join it there")
        try:
            return offer.rules(*terms)
        except Unchecked:
            return await offer.check(self.guest.party, *terms, _CHECK_SECONDS)

    async def _stake(self, rules: Rules, request: requests.Enter) -> Entry:
        """The stake is in Redis before the host hears of it, so no seat ever plays unpaid."""
        cashier, update = self.guest.cashier, self._mirror.update
        cashier.check_idle()
        if any(seat.idle for seat in update.shown.seats if seat.id == cashier.wallet.id):
            # Even if it is too late for this round. Among quick players it might never be in time otherwise.
            self._mirror.send(self.id, messages.Decide(bank=False))
        if update.shown.phase != "staking":
            raise Refused("not_your_turn", "this round has begun: enter the next one")
        check_commitment(request.commitment, update.shown.commitment)
        cashier.check_room()
        cashier.check_stake(rules)
        if self._is_lost:
            raise closed()
        stake = cashier.stake(rules, ("", request.client_seed), update.board, self.table)
        self._entry = entry = Entry(stake, cashier)
        self._ended = None
        await cashier.commit()
        return entry

    async def _request(self, move: messages.Move) -> TableReply:
        self._ended = None
        await self._mirror.ask(self.id, move)
        return await self._reply()

    async def _reply(self) -> TableReply:
        await self.settled()
        ended, self._ended = self._ended, None
        shown = self._mirror.shown(scenes=self.guest.scenes)
        return TableReply(shown, self.guest.cashier.wallet.balance, ended or UNSET)

    async def _leave(self, reason: Reason) -> None:
        self.is_present, entry = False, self._entry.message if self._entry else None
        with suppress(Refused):
            await self._mirror.ask(self.id, messages.Leave(reason, entry))
        await self._settle()
        self._forget(self)

    async def _see_out(self, event: TableClosedEvent | None) -> None:
        async with self._entering:
            if self._entry:
                await self._leave("server_fault")
        self._forget(self)
        if event:
            self.guest.peer.tell(event)

    def _start_settling(self) -> None:
        if self._entry and not self._settling:
            self._settling = self._store.tasks.spawn(self._pay(self._entry))

    async def _settle(self) -> None:
        self._start_settling()
        await self.settled()

    async def _pay(self, entry: Entry) -> None:
        peer, cashier = self.guest.peer, self.guest.cashier
        try:
            self._ended = await entry.settle(self._store, self._offer, scenes=self.guest.scenes)
            if self._was_welcomed:
                peer.tell(RoundEvent(self._ended, cashier.wallet.balance))
        except (Replaced, Unavailable) as error:
            peer.close(*error.closing)
        except Exception as error:
            log.bug("a seat could not be settled", error)
            peer.close(CloseCode.BUG, "the server failed")
        self._entry = self._settling = None
        self.catch_up()
