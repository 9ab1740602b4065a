"""One player at a table. The table's owner decides; the player's own worker alone moves the money."""

import asyncio
import itertools
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import find
from sapper_engine.protocol import requests
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import AMOUNT_LIMIT
from sapper_engine.rules.round import REFUNDED, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import after_success, odds
from sapper_server import log
from sapper_server.errors import Replaced, Unavailable
from sapper_server.history import describe_ended
from sapper_server.peer import Closing, Event
from sapper_server.solo import check_commitment, check_room
from sapper_server.store.account import Account
from sapper_server.store.boards import Conclusion, Outcome
from sapper_server.store.ledger import round_id
from sapper_server.tables import messages
from sapper_server.tables.messages import Answer, Command
from sapper_server.tables.table import Leaving
from sapper_server.tasks import persistently

if TYPE_CHECKING:
    from sapper_server.session import Session
    from sapper_server.tables.rooms import Room

_numbers = itertools.count(1)


@dataclass
class _Entry:
    rules: Rules
    board: str
    round_id: str
    # What the owner was asked, and whether its updates already know the answer.
    offer: messages.Enter | None = None
    answered: bool = False


class Member:
    def __init__(self, session: "Session", account: Account, room: "Room", seated: bool) -> None:
        self.session = session
        self.seated = seated
        # From the owner's welcome until the player leaves.
        self.is_present = False
        self._worker = session.worker
        self._account = account
        self._room = room
        self._entry: _Entry | None = None
        self._settling: asyncio.Task[None] | None = None
        self._ended: Fields | None = None
        self._asked: tuple[int, asyncio.Future[Refused | None]] | None = None
        self._leaving: Command | None = None
        self._told: Event | None = None
        self._lost = False

    async def join(self, join: messages.Join) -> Fields:
        self.session.member = self
        self._room.add(self)
        try:
            await self._ask(join)
        except Refused:
            self._forget()
            raise
        self.is_present, self._told = True, self._room.event
        return await self._reply()

    async def enter(self, request: requests.Enter) -> Fields:
        await self.settled()
        worker, account, update = self._worker, self._account, self._room.update
        account.check_idle()
        if update.shown["phase"] != "staking":
            raise Refused("not_your_turn", "this round has begun: enter the next one")
        rules = find(worker.games, update.shown["game"]).rules(update.shown["options"], request.stake)
        if rules.variant.settings != update.shown["settings"]:
            raise Refused("bad_option", "this table is run by a server with other settings: join it there")
        check_commitment(request.commitment, update.shown["commitment"])
        check_room(worker)
        account.check_stake(rules)
        entry = _Entry(rules, update.board, round_id(account.id, account.last + 1))
        if not await worker.patiently(worker.store.boards.hold(entry.board, entry.round_id)) or self._lost:
            worker.tasks.spawn(worker.store.boards.release(entry.board, entry.round_id))
            await worker.patiently(self._ask(messages.Recheck()))
            raise Refused("stale_commitment", "the table has moved on to another board: enter that one")
        # The stake is in Redis before the owner hears of it, so no seat ever plays unpaid.
        account.stake(rules, "", request.client_seed, entry.board)
        self._entry = entry
        await account.commit()
        offer = messages.Enter(entry.board, entry.round_id, rules.stake, request.client_seed)
        entry.offer, self._ended = None if self._lost else offer, None
        try:
            await worker.patiently(self._ask(offer))
        except Refused:
            if not self._lost:
                entry.offer = None
            self._start_settling()
            await self.settled()
            # The table may have played the entry and closed before we heard. A refusal must cost nothing.
            if not self._ended or Status(self._ended["status"]) in REFUNDED:
                raise
        return await self._reply()

    async def reveal(self, cell: int | None) -> Fields:
        if cell is not None and abs(cell) >= AMOUNT_LIMIT:
            raise Refused("bad_cell", "that cell is off the board")
        return await self._move(messages.Reveal(cell))

    async def decide(self, *, bank: bool) -> Fields:
        return await self._move(messages.Decide(bank))

    def odds(self) -> Fields:
        shown = self._room.update.shown
        if self._entry is None or self._settling or shown["phase"] == "staking":
            raise Refused("no_round", "you are not in a round that has begun")
        rules = self._entry.rules
        state = rules.start
        for cell in shown["revealed"]:
            state = after_success(rules, state, cell)
        return {"odds": odds(rules, state)}

    async def stand(self) -> Fields:
        self._ended = None
        await self._worker.patiently(self._leave("stand"))
        self._forget()
        return await self._reply()

    async def depart(self, why: Closing) -> None:
        """Leave for a connection that has ended. With a stake on the table, this waits without limit."""
        how: Leaving = "wind_up" if why.is_our_fault else "forfeit"
        if self._entry:
            await self._leave(how)
        else:
            self.is_present = False
            self._send(messages.Leave(how))
        self._forget()

    @property
    def is_settling(self) -> bool:
        return self._settling is not None

    async def settled(self) -> Fields:
        """Wait until Redis has the outcome that the account already shows."""
        if self._settling:
            await self._worker.patiently(asyncio.shield(self._settling))
        return {}

    # What the room tells us

    def catch_up(self) -> None:
        """Settle if the round has an outcome. The player hears of the table once the wallet is right."""
        entry, room = self._entry, self._room
        if entry and entry.answered and entry.round_id not in room.update.playing:
            self._start_settling()
        if self.is_present and not self._settling and self._told is not room.event:
            self._told = room.event
            self.session.tell(room.event)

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
            self._worker.store.bus.send(self._room.owner, self._leaving)

    def lose_table(self) -> None:
        if self._lost:
            return
        was_present, self.is_present, self._lost = self.is_present, False, True
        if self._asked and not self._asked[1].done():
            self._asked[1].set_result(Refused("no_table", "this table has closed"))
        if self._entry and self._entry.offer:
            self._start_settling()
        self._worker.tasks.spawn(self._say_closed(was_present))

    # The rest

    async def _move(self, move: messages.Move) -> Fields:
        self._ended = None
        await self._worker.patiently(self._ask(move))
        return await self._reply()

    def _send(self, move: messages.Move) -> Command:
        command = Command(self._room.name, self.session.owner, next(_numbers), move)
        self._worker.store.bus.send(self._room.owner, command)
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
        if self._entry:
            self._start_settling()
        if self._settling:
            await asyncio.shield(self._settling)

    async def _reply(self) -> Fields:
        await self.settled()
        ended, self._ended = self._ended, None
        return {
            "table": self._room.update.shown,
            "balance": self._account.balance,
            **({"round": ended} if ended else {}),
        }

    def _start_settling(self) -> None:
        if self._entry and not self._settling:
            self._settling = self._worker.tasks.spawn(self._settle(self._entry))

    async def _settle(self, entry: _Entry) -> None:
        try:
            await self._pay(entry)
        except (Replaced, Unavailable) as error:
            self.session.fail(error)
        except Exception as error:
            log.bug("a seat could not be settled", error)
            self.session.peer.close(Closing.BUG, "the server failed")
        self._entry = self._settling = None
        self.catch_up()

    async def _pay(self, entry: _Entry) -> None:
        worker, account, stake = self._worker, self._account, entry.rules.stake
        boards = worker.store.boards
        if entry.offer:
            conclusion = await persistently(partial(boards.conclude, entry.board, entry.round_id, stake))
        else:
            conclusion = Conclusion(Outcome(Status.WITHDRAWN, stake, []))
        outcome = conclusion.outcome
        account.settle(outcome.status, outcome.payout, outcome.moves, conclusion.seeds)
        await account.commit("final")
        worker.round_ended(account, entry.rules, outcome.status, outcome.payout)
        worker.tasks.spawn(boards.release(entry.board, entry.round_id))
        self._ended = {**describe_ended(entry.rules, conclusion), "id": entry.round_id}
        self.session.tell(Event("round", round=self._ended, balance=account.balance))

    async def _say_closed(self, was_present: bool) -> None:
        if self._settling:
            await asyncio.shield(self._settling)
        # An entry that is still on its way is settled by `enter`, or when the connection ends.
        while self._entry:  # noqa: ASYNC110 (rare, and brief)
            await asyncio.sleep(0.05)
        self._forget()
        if was_present:
            self.session.tell(Event("table_closed", name=self._room.name))

    def _forget(self) -> None:
        self._room.remove(self)
        if self.session.member is self:
            self.session.member = None
