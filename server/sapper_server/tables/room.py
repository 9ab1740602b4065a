"""Those of a worker's players who are at one table."""

import asyncio
import time
from collections import deque

from sapper_engine.protocol.replies import TableEvent
from sapper_server.play.peer import tell_all
from sapper_server.tables.member import Member
from sapper_server.tables.messages import Update
from sapper_server.tables.mirror import Mirror
from sapper_server.tasks import Tasks

# Watchers that fall further behind than this skip changes.
_BACKLOG = 8


class Room:
    def __init__(self, mirror: Mirror, tasks: Tasks) -> None:
        self.mirror = mirror
        # By connection.
        self.members: dict[str, Member] = {}
        self.heard_at = time.monotonic()
        self._seated: set[Member] = set()
        self._tasks = tasks
        self._backlog: deque[Update] = deque(maxlen=_BACKLOG)
        self._telling: asyncio.Task[None] | None = None

    def add(self, member: Member) -> None:
        self.members[member.id] = member
        if member.seated:
            self._seated.add(member)
        member.guest.note(member)

    def remove(self, member: Member) -> None:
        if self.members.get(member.id) is member:
            del self.members[member.id]
            self._seated.discard(member)
            member.guest.note(None)

    def hear(self, update: Update) -> None:
        is_news, self.heard_at = self.mirror.follow(update), time.monotonic()
        for member in list(self._seated):
            member.catch_up()
        if is_news and len(self.members) > len(self._seated):
            self._backlog.append(update)
            if not self._telling or self._telling.done():
                self._telling = self._tasks.spawn(self._tell_watchers())

    def lose_host(self) -> None:
        self.mirror.is_gone = True
        for member in list(self.members.values()):
            member.lose_table()

    async def _tell_watchers(self) -> None:
        while self._backlog:
            update = self._backlog.popleft()
            watchers = [each.guest for each in self.members.values() if each.is_present and not each.seated]
            for scenes, shown in ((False, update.shown), (True, update.with_scenes or update.shown)):
                if peers := [guest.peer for guest in watchers if guest.scenes == scenes]:
                    await tell_all(peers, TableEvent(shown))
