"""The last that a worker has heard of a table, and its line to the table's host."""

import asyncio
import itertools

from sapper_engine.errors import Refused
from sapper_engine.protocol.encoding import EncodedEvent, encode_event
from sapper_engine.protocol.replies import TableEvent
from sapper_engine.protocol.tables import SentTable
from sapper_server.store.peers.bus import Bus
from sapper_server.tables.messages import Answer, Command, Leave, Move, Update

_numbers = itertools.count(1)


def closed() -> Refused:
    return Refused("no_table", "this table has closed")


class Mirror:
    """Before the first update, `news` is empty."""

    update: Update

    def __init__(self, name: str, host: str, bus: Bus) -> None:
        self.name, self.host, self.news = name, host, ""
        self.is_gone = False
        self._bus = bus
        # With scenes and without. Each is encoded once, however many get it.
        self._events: dict[bool, tuple[TableEvent, EncodedEvent]] = {}
        self._asked: dict[int, tuple[Command, asyncio.Future[Refused | None]]] = {}

    def follow(self, update: Update) -> bool:
        """Returns whether there is something new to tell."""
        is_news, self.update, self.news = update.news != self.news, update, update.news
        self._events.clear()
        return is_news

    def shown(self, *, scenes: bool) -> SentTable:
        return (scenes and self.update.with_scenes) or self.update.shown

    def event(self, *, scenes: bool) -> tuple[TableEvent, EncodedEvent]:
        if scenes not in self._events:
            event = TableEvent(self.shown(scenes=scenes))
            self._events[scenes] = event, encode_event(event)
        return self._events[scenes]

    def send(self, member: str, move: Move) -> Command:
        command = Command(self.name, member, next(_numbers), move)
        self._bus.send(self.host, command)
        return command

    async def ask(self, member: str, move: Move) -> None:
        """Returns once the host has done and recorded it. This waits without limit."""
        if self.is_gone:
            raise closed()
        command, waiter = self.send(member, move), asyncio.get_running_loop().create_future()
        self._asked[command.number] = command, waiter
        try:
            if refusal := await waiter:
                raise refusal
        finally:
            del self._asked[command.number]

    def hear(self, answer: Answer) -> None:
        if (asked := self._asked.get(answer.number)) and not asked[1].done():
            asked[1].set_result(Refused(*answer.refusal) if answer.refusal else None)

    def repeat_leavings(self) -> None:
        """A stake waits for each of these, and saying one twice does no harm."""
        for command, _ in self._asked.values():
            if isinstance(command.move, Leave):
                self._bus.send(self.host, command)

    def give_up(self, member: str) -> None:
        """Stop waiting for the answers to a member whom the host doesn't know, or that has no host."""
        for command, waiter in self._asked.values():
            if (
                command.member == member
                and not waiter.done()
                and (self.is_gone or type(command.move) is not Leave)
            ):
                waiter.set_result(closed())
