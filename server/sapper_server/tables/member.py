"""One player at a table. The table's host decides; the player's own worker alone moves the money."""

import asyncio
import itertools
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from msgspec import UNSET

from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import find
from sapper_engine.protocol import requests
from sapper_engine.protocol.encoding import EncodedEvent, encode_event
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import OddsReply, RoundEvent, TableClosedEvent, TableEvent, TableReply
from sapper_engine.protocol.sent import EndedRound
from sapper_engine.rules.money import AMOUNT_LIMIT
from sapper_engine.rules.round import REFUNDED, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.variant import Variant
from sapper_engine.rules.view import after_success
from sapper_server.errors import Replaced, Unavailable
from sapper_server.monitoring import log
from sapper_server.play.cashier import Cashier, check_commitment
from sapper_server.play.history import describe_ended
from sapper_server.play.peer import Peer
from sapper_server.play.solo import odds_reply
from sapper_server.store import Store
from sapper_server.store.books.boards import Conclusion
from sapper_server.store.books.ledger import Outcome, round_id
from sapper_server.tables import messages
from sapper_server.tables.messages import Answer, Command, Update
from sapper_server.tables.rules import Leaving
from sapper_server.tasks import persistently

_numbers = itertools.count(1)


@dataclass
class _Entry:
    rules: Rules
    board: str
    round_id: str
    # What the host was asked, and whether its updates already know the answer.
    offer: messages.Enter | None = None
    answered: bool = False


class Mirror:
    """The last that this worker has heard of a table. Before the first update, `version` is empty."""

    update: Update
    event: EncodedEvent

    def __init__(self, name: str, host: str) -> None:
        self.name, self.host, self.version = name, host, ""

    def follow(self, update: Update) -> bool:
        """Returns whether there is something new to tell."""
        is_news, self.update, self.version = update.version != self.version, update, update.version
        if is_news:
            self.event = encode_event(TableEvent(update.shown))
        return is_news


@dataclass(eq=False)
class Member:
    """A request that waits for the host or the store does so without limit: its caller sets one."""

    peer: Peer
    _cashier: Cashier
    _mirror: Mirror
    seated: bool
    _games: Mapping[str, Variant]
    _store: Store
    _forget: Callable[["Member"], None]

    def __post_init__(self) -> None:
        self.id = self._cashier.wallet.owner
        # From the host's welcome until the player leaves.
        self.is_present = False
        self._entry: _Entry | None = None
        self._settling: asyncio.Task[None] | None = None
        self._ended: EndedRound | None = None
        self._asked: tuple[int, asyncio.Future[Refused | None]] | None = None
        self._leaving: Command | None = None
        self._told: EncodedEvent | None = None
        self._lost = False

    async def join(self, join: messages.Join) -> TableReply:
        try:
            await self._ask(join)
            if not self._mirror.version:
                raise Refused("no_table", "the update before the answer was lost")
        except Refused:
            self._forget(self)
            raise
        self.is_present, self._told = True, self._mirror.event
        return await self._reply()

    async def enter(self, request: requests.Enter) -> TableReply:
        await self.settled()
        cashier, boards, update = self._cashier, self._store.boards, self._mirror.update
        cashier.check_idle()
        if any(seat.idle for seat in update.shown.seats if seat.id == cashier.wallet.id):
            # Even if it is too late for this round. Among quick players it might never be in time otherwise.
            self._send(messages.Decide(bank=False))
        if update.shown.phase != "staking":
            raise Refused("not_your_turn", "this round has begun: enter the next one")
        rules = find(self._games, update.shown.game).rules(update.shown.options, request.stake)
        if rules.variant.settings != update.shown.settings:
            raise Refused("bad_option", "this table is run by a server with other settings: join it there")
        check_commitment(request.commitment, update.shown.commitment)
        cashier.check_room()
        cashier.check_stake(rules)
        entry = _Entry(rules, update.board, round_id(cashier.wallet.id, cashier.wallet.last + 1))
        if not await boards.hold(entry.board, entry.round_id) or self._lost:
            self._store.tasks.spawn(boards.release(entry.board, entry.round_id))
            await self._ask(messages.Recheck())
            raise Refused("stale_commitment", "the table has moved on to another board: enter that one")
        # The stake is in Redis before the host hears of it, so no seat ever plays unpaid.
        cashier.stake(rules, ("", request.client_seed), entry.board)
        self._entry = entry
        await cashier.commit("plain")
        offer = messages.Enter(entry.board, entry.round_id, rules.stake, request.client_seed)
        entry.offer, self._ended = None if self._lost else offer, None
        try:
            await self._ask(offer)
        except Refused:
            if not self._lost:
                entry.offer = None
            self._start_settling()
            await self.settled()
            # The table may have played the entry and closed before we heard. A refusal must cost nothing.
            if not self._ended or self._ended.status in REFUNDED:
                raise
        return await self._reply()

    async def reveal(self, cell: int | None) -> TableReply:
        if cell is not None and abs(cell) >= AMOUNT_LIMIT:
            raise Refused("bad_cell", "that cell is off the board")
        return await self._move(messages.Reveal(cell))

    async def decide(self, *, bank: bool) -> TableReply:
        return await self._move(messages.Decide(bank))

    def odds(self) -> OddsReply:
        shown = self._mirror.update.shown
        if self._entry is None or self._settling or shown.phase == "staking":
            raise Refused("no_round", "you are not in a round that has begun")
        rules = self._entry.rules
        state = rules.start
        for cell in shown.revealed:
            state = after_success(rules, state, cell)
        return odds_reply(rules, state)

    async def stand(self) -> TableReply:
        self._ended = None
        await self._leave("stand")
        self._forget(self)
        return await self._reply()

    async def depart(self, why: CloseCode, *, banks: bool) -> None:
        """Leave for a connection that has ended. With a stake on the table, this waits without limit."""
        # Standing up banks, but before the first reveal it would refund.
        may_bank = banks and self._entry and self._mirror.update.shown.revealed
        how: Leaving = "wind_up" if why.is_servers_fault else "stand" if may_bank else "forfeit"
        if self._entry:
            await self._leave(how)
        else:
            self.is_present = False
            self._send(messages.Leave(how))
        self._forget(self)

    @property
    def is_settling(self) -> bool:
        return self._settling is not None

    async def settled(self) -> None:
        """Wait until Redis has the outcome that the wallet already shows."""
        if self._settling:
            await asyncio.shield(self._settling)

    # What the lobby tells us

    def catch_up(self) -> None:
        """Settle if the round has an outcome. The player hears of the table once the wallet is right."""
        entry, mirror = self._entry, self._mirror
        if entry and entry.answered and entry.round_id not in mirror.update.playing:
            self._start_settling()
        if self.is_present and not self._settling and self._told is not mirror.event:
            self._told = mirror.event
            self.peer.tell(mirror.event)

    def hear(self, answer: Answer) -> None:
        if self._asked is None or self._asked[0] != answer.number:
            return
        waiter, self._asked = self._asked[1], None
        if self._entry and not answer.refusal:
            self._entry.answered = True
            self.catch_up()
        if not waiter.done():
            waiter.set_result(Refused(*answer.refusal) if answer.refusal else None)

    def repeat_leaving(self) -> None:
        if self._leaving and self._asked:
            self._store.bus.send(self._mirror.host, self._leaving)

    def lose_table(self, idle_at: str | None) -> None:
        if self._lost:
            return
        was_present, self.is_present, self._lost = self.is_present, False, True
        if self._asked and not self._asked[1].done():
            self._asked[1].set_result(Refused("no_table", "this table has closed"))
        if self._entry and self._entry.offer:
            if self._entry.board == idle_at:
                # To ask the record about an entry that it never took would cancel the board for everyone.
                self._entry.offer = None
            self._start_settling()
        closed = TableClosedEvent(self._mirror.name, UNSET if idle_at is None else "idle")
        self._store.tasks.spawn(self._say_closed(closed if was_present else None))

    # The rest

    async def _move(self, move: messages.Move) -> TableReply:
        self._ended = None
        await self._ask(move)
        return await self._reply()

    def _send(self, move: messages.Move) -> Command:
        command = Command(self._mirror.name, self.id, next(_numbers), move)
        self._store.bus.send(self._mirror.host, command)
        return command

    async def _ask(self, move: messages.Move) -> None:
        if self._lost:
            raise Refused("no_table", "this table has closed")
        command, waiter = self._send(move), asyncio.get_running_loop().create_future()
        self._asked = (command.number, waiter)
        if isinstance(move, messages.Leave):
            self._leaving = command
        if refusal := await waiter:
            raise refusal

    async def _leave(self, how: Leaving) -> None:
        self.is_present, offer = False, self._entry.offer if self._entry else None
        with suppress(Refused):
            await self._ask(self._leaving.move if self._leaving else messages.Leave(how, offer))
        self._start_settling()
        await self.settled()

    async def _reply(self) -> TableReply:
        await self.settled()
        ended, self._ended = self._ended, None
        return TableReply(self._mirror.update.shown, self._cashier.wallet.balance, ended or UNSET)

    def _start_settling(self) -> None:
        if self._entry and not self._settling:
            self._settling = self._store.tasks.spawn(self._settle(self._entry))

    async def _settle(self, entry: _Entry) -> None:
        try:
            await self._pay(entry)
        except (Replaced, Unavailable) as error:
            self.peer.close(*error.closing)
        except Exception as error:
            log.bug("a seat could not be settled", error)
            self.peer.close(CloseCode.BUG, "the server failed")
        self._entry = self._settling = None
        self.catch_up()

    async def _pay(self, entry: _Entry) -> None:
        cashier, boards, stake = self._cashier, self._store.boards, entry.rules.stake
        if entry.offer:
            conclusion = await persistently(partial(boards.conclude, entry.board, entry.round_id, stake))
        else:
            conclusion = Conclusion(Outcome(Status.WITHDRAWN, stake, []))
        cashier.settle(entry.rules, conclusion.outcome, conclusion.seeds)
        await cashier.commit("final")
        self._store.tasks.spawn(boards.release(entry.board, entry.round_id))
        self._ended = EndedRound(entry.round_id, **describe_ended(entry.rules, conclusion))
        self.peer.tell(encode_event(RoundEvent(self._ended, cashier.wallet.balance)))

    async def _say_closed(self, event: TableClosedEvent | None) -> None:
        await self.settled()
        # An entry that is still on its way is settled by `enter`, or when the connection ends.
        while self._entry:  # noqa: ASYNC110 (rare, and brief)
            await asyncio.sleep(0.05)
        self._forget(self)
        if event:
            self.peer.tell(encode_event(event))
