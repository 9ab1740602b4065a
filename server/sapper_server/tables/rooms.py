"""This worker's side of the tables that its players are at, wherever those are run."""

import asyncio
import time
from collections import defaultdict, deque
from typing import TYPE_CHECKING

from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import find
from sapper_engine.protocol import requests
from sapper_engine.rules.contract import Fields
from sapper_server.errors import Unavailable
from sapper_server.feed import tell_all
from sapper_server.peer import Event
from sapper_server.store.account import Account
from sapper_server.tables.member import Member
from sapper_server.tables.messages import Answer, Gone, Join, Presence, Update
from sapper_server.tasks import within

if TYPE_CHECKING:
    from sapper_server.session import Session
    from sapper_server.worker import Worker

# Watchers that fall further behind than this skip changes.
_BACKLOG = 8


class Room:
    def __init__(self, worker: "Worker", name: str, owner: str) -> None:
        self.worker = worker
        self.name = name
        self.owner = owner
        # By connection.
        self.members: dict[str, Member] = {}
        self.seated: set[Member] = set()
        self.update = Update(name, owner, "", "", [], {})
        self.event = Event("table", table={})
        self.heard_at = time.monotonic()
        self._backlog: deque[Event] = deque(maxlen=_BACKLOG)
        self._telling = False

    def add(self, member: Member) -> None:
        self.members[member.session.owner] = member
        if member.seated:
            self.seated.add(member)

    def remove(self, member: Member) -> None:
        self.members.pop(member.session.owner, None)
        self.seated.discard(member)
        if not self.members:
            self.worker.rooms.forget(self)

    def hear(self, update: Update) -> None:
        is_news = update.version != self.update.version
        self.update, self.heard_at = update, time.monotonic()
        if is_news:
            self.event = Event("table", table=update.shown)
        for member in list(self.seated):
            member.catch_up()
        if is_news and len(self.members) > len(self.seated):
            self._backlog.append(self.event)
            if not self._telling:
                self._telling = True
                self.worker.tasks.spawn(self._tell_watchers())

    async def _tell_watchers(self) -> None:
        try:
            while self._backlog:
                watchers = [m.session for m in self.members.values() if m.is_present and not m.seated]
                await tell_all(watchers, self._backlog.popleft())
        finally:
            self._telling = False


class Rooms:
    def __init__(self, worker: "Worker") -> None:
        self._worker = worker
        self._rooms: dict[str, Room] = {}
        worker.store.bus.on(Update, self._update)
        worker.store.bus.on(Answer, self._answer)
        worker.store.bus.on(Gone, self._gone)

    async def join(self, session: "Session", account: Account, request: requests.Sit) -> Fields:
        worker, seated = self._worker, not isinstance(request, requests.Watch)
        if session.member is not None:
            raise Refused("at_table", "you are at a table already: `stand` first")
        if seated:
            account.check_idle()
        # The game counts only for a new table, so a bad one is refused only if that is what it takes.
        fault = self._fault(request)
        join = Join(
            account.id, account.name, seated, *(("", {}) if fault else (request.game, request.options))
        )

        async def until_open() -> Fields:
            while not session.closing:
                try:
                    return await Member(session, account, await self._room(request.table), seated).join(join)
                except Refused as error:
                    if error.code != "no_table":
                        raise (fault if fault and error.code == "unknown_game" else error) from None
                # It closed just as we came, so we open it again.
                await asyncio.sleep(0.05)
            raise Unavailable("the connection closed before the table was open")

        # If the table's owner has died, its name is free only when its lease has lapsed.
        return await within(
            worker.settings.patience_seconds + 2 * worker.settings.lease_seconds, until_open()
        )

    def forget(self, room: Room) -> None:
        if self._rooms.get(room.name) is room:
            del self._rooms[room.name]

    def beat(self) -> None:
        worker = self._worker
        cutoff = time.monotonic() - worker.settings.lease_seconds
        present: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for room in list(self._rooms.values()):
            # An owner that waits for Redis is silent too, but then we aren't steady either.
            if room.heard_at < cutoff and worker.reaper.is_steady:
                self._gone(Gone(room.name, room.owner))
                continue
            for member in list(room.members.values()):
                member.repeat_leaving()
            present[room.owner][room.name] = list(room.members)
        for owner, members in present.items():
            worker.store.bus.send(owner, Presence(worker.id, members))

    def _fault(self, request: requests.Sit) -> Refused | None:
        try:
            game = find(
                {name: game for name, game in self._worker.games.items() if game.usual.shareable},
                request.game,
            )
            game.rules(request.options, game.min_stake)
        except Refused as error:
            return Refused(error.code, f"for a new table, {error}")
        return None

    async def _room(self, name: str) -> Room:
        worker = self._worker
        if name not in self._rooms:
            try:
                owner = await worker.patiently(
                    worker.store.directory.claim(name, worker.id, worker.limits.tables)
                )
            finally:
                # If no table comes of the claim, this gives it up.
                worker.tables.changed.add(name)
            if owner is None:
                raise Refused("table_full", f"all {worker.limits.tables} tables are open: join one of them")
            self._rooms.setdefault(name, Room(worker, name, owner))
        return self._rooms[name]

    def _update(self, update: Update) -> None:
        if (room := self._rooms.get(update.table)) and room.owner == update.owner:
            room.hear(update)

    def _answer(self, answer: Answer) -> None:
        if (room := self._rooms.get(answer.table)) and (member := room.members.get(answer.member)):
            member.hear(answer)

    def _gone(self, gone: Gone) -> None:
        if (room := self._rooms.get(gone.table)) and room.owner == gone.owner:
            if gone.members is None:
                self.forget(room)
            for name in room.members.keys() & (gone.members or room.members):
                room.members[name].lose_table()
