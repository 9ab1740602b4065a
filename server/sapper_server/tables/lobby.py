"""This worker's side of the tables that its players are at, wherever those are hosted."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import find
from sapper_engine.protocol import requests
from sapper_engine.protocol.encoding import EncodedEvent
from sapper_engine.protocol.replies import TableReply, TablesReply
from sapper_engine.protocol.shapes import TableInfo
from sapper_engine.rules.variant import Variant
from sapper_server.errors import Unavailable
from sapper_server.play.cashier import Cashier
from sapper_server.play.peer import Peer, tell_all
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.peers.heartbeat import Heartbeat
from sapper_server.tables.host import TableHost
from sapper_server.tables.member import Member, Mirror
from sapper_server.tables.messages import Answer, Gone, Join, Presence, Update
from sapper_server.tasks import Tasks, within

_LISTED = 1_000
# Watchers that fall further behind than this skip changes.
_BACKLOG = 8

# Told of a connection's membership as it begins, and of None as it ends.
Note = Callable[[Member | None], None]


class Room:
    """Those of this worker's players who are at one table."""

    def __init__(self, mirror: Mirror, tasks: Tasks) -> None:
        self.mirror = mirror
        # By connection.
        self.members: dict[str, Member] = {}
        self.seated: set[Member] = set()
        self.heard_at = time.monotonic()
        self._tasks = tasks
        self._backlog: deque[EncodedEvent] = deque(maxlen=_BACKLOG)
        self._telling: asyncio.Task[None] | None = None

    def hear(self, update: Update) -> None:
        is_news, self.heard_at = self.mirror.follow(update), time.monotonic()
        for member in list(self.seated):
            member.catch_up()
        if is_news and len(self.members) > len(self.seated):
            self._backlog.append(self.mirror.event)
            if not self._telling or self._telling.done():
                self._telling = self._tasks.spawn(self._tell_watchers())

    async def _tell_watchers(self) -> None:
        while self._backlog:
            watchers = [each.peer for each in self.members.values() if each.is_present and not each.seated]
            await tell_all(watchers, self._backlog.popleft())


@dataclass(eq=False)
class Lobby:
    _store: Store
    _heartbeat: Heartbeat
    _host: TableHost
    _games: Mapping[str, Variant]
    _settings: Settings

    def __post_init__(self) -> None:
        self._rooms: dict[str, Room] = {}
        self._looking, self._looked_at = asyncio.Lock(), 0.0
        self._listed: list[TableInfo] = []
        self._store.bus.on(Update, self._update)
        self._store.bus.on(Answer, self._answer)
        self._store.bus.on(Gone, self._gone)

    async def tables(self) -> TablesReply:
        """All who ask while one look is under way share the next."""
        asked_at = time.monotonic()
        async with self._looking:
            if self._looked_at <= asked_at:
                began = time.monotonic()
                await self._host.post_listings()
                listings = await self._store.directory.listings()
                self._listed = sorted(listings, key=lambda table: (-table.players, table.name))[:_LISTED]
                self._looked_at = began
        return TablesReply(self._listed)

    async def join(self, peer: Peer, cashier: Cashier, request: requests.Sit, note: Note) -> TableReply:
        wallet, seated = cashier.wallet, not isinstance(request, requests.Watch)
        if seated:
            cashier.check_idle()
        # A fault counts only for a new table. The host knows if this is one, and opens none without a game.
        fault = self._fault(request)
        join = Join(
            wallet.id, wallet.public_name, seated, *(("", {}) if fault else (request.game, request.options))
        )

        async def until_open() -> TableReply:
            while not peer.closing:
                room = await self._room(request.table, fault)
                try:
                    return await self._admit(room, peer, cashier, seated, note).join(join)
                except Refused as error:
                    if error.code != "no_table":
                        raise (fault if fault and error.code == "unknown_game" else error) from None
                # It closed just as we came, so we open it again.
                await asyncio.sleep(0.05)
            raise Unavailable("the connection closed before the table was open")

        return await within(self._settings.takeover_seconds, until_open())

    def beat(self) -> None:
        cutoff = time.monotonic() - self._settings.lease_seconds
        present: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for name, room in list(self._rooms.items()):
            # A host that waits for Redis is silent too, but then we aren't steady either.
            if room.heard_at < cutoff and self._heartbeat.is_steady:
                self._gone(Gone(name, room.mirror.host))
                continue
            for member in list(room.members.values()):
                member.repeat_leaving()
            present[room.mirror.host][name] = list(room.members)
        for host, members in present.items():
            self._store.bus.send(host, Presence(self._store.worker, members))

    def _fault(self, request: requests.Sit) -> Refused | None:
        """Why this request can't open a table."""
        if isinstance(request, requests.Watch) and not request.create:
            return Refused("no_table", "no table of this name is open")
        try:
            game = find(
                {name: game for name, game in self._games.items() if game.usual.shareable}, request.game
            )
            game.rules(request.options, game.min_stake)
        except Refused as error:
            return Refused(error.code, f"for a new table, {error}")
        return None

    async def _room(self, name: str, fault: Refused | None) -> Room:
        store, most = self._store, self._settings.limits.tables
        if name not in self._rooms:
            try:
                host = await within(
                    self._settings.patience_seconds, store.directory.claim(name, store.worker, most)
                )
            finally:
                self._host.relist(name)
            if host is None:
                raise fault or Refused("table_full", f"all {most} tables are open: join one of them")
            self._rooms.setdefault(name, Room(Mirror(name, host), store.tasks))
        return self._rooms[name]

    def _admit(self, room: Room, peer: Peer, cashier: Cashier, seated: bool, note: Note) -> Member:
        def forget(member: Member) -> None:
            if room.members.get(member.id) is member:
                del room.members[member.id]
                room.seated.discard(member)
                note(None)
            if not room.members and self._rooms.get(room.mirror.name) is room:
                del self._rooms[room.mirror.name]

        member = Member(peer, cashier, room.mirror, seated, self._games, self._store, forget)
        room.members[member.id] = member
        if seated:
            room.seated.add(member)
        note(member)
        return member

    def _update(self, update: Update) -> None:
        if (room := self._rooms.get(update.table)) and room.mirror.host == update.host:
            room.hear(update)

    def _answer(self, answer: Answer) -> None:
        if (room := self._rooms.get(answer.table)) and (member := room.members.get(answer.member)):
            member.hear(answer)

    def _gone(self, gone: Gone) -> None:
        if (room := self._rooms.get(gone.table)) and room.mirror.host == gone.host:
            if gone.members is None:
                del self._rooms[gone.table]
            for name in room.members.keys() & (gone.members or room.members):
                room.members[name].lose_table(gone.idle_at)
