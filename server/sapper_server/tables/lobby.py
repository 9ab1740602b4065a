"""A worker's tables: those that it hosts, and its side of those that its players are at."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from sapper_engine.errors import Refused
from sapper_engine.games.catalogue import find
from sapper_engine.protocol import requests
from sapper_engine.protocol.replies import TableReply, TablesReply
from sapper_engine.protocol.shapes import Round
from sapper_engine.protocol.tables import SentTable, TableInfo
from sapper_engine.rules.contract import Options
from sapper_engine.rules.sample import why_unshareable
from sapper_server.analysis.offer import Offer
from sapper_server.analysis.pool import Games
from sapper_server.analysis.rtp_monitor import RtpMonitor
from sapper_server.errors import Unavailable
from sapper_server.monitoring.figures import Figures
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.ledger import Stake
from sapper_server.store.peers.heartbeat import Heartbeat
from sapper_server.tables.entry import Entry
from sapper_server.tables.host import TableHost
from sapper_server.tables.hosted import House
from sapper_server.tables.member import Guest, Member
from sapper_server.tables.messages import Answer, Gone, Join, Presence, Unseated, Update
from sapper_server.tables.mirror import Mirror
from sapper_server.tables.room import Room
from sapper_server.tasks import within

_LISTED = 1_000


class Back(NamedTuple):
    """What a player finds who has left a stake at a table: the table, or else the ended round."""

    table: SentTable | None
    round: Round | None


class Tables:
    def __init__(
        self,
        store: Store,
        heartbeat: Heartbeat,
        offer: Offer,
        rtp: RtpMonitor,
        figures: Figures,
        settings: Settings,
        new_seed: Callable[[], str],
        settle_waiting: Callable[[str], Coroutine[Any, Any, object]],
    ) -> None:
        self._store, self._heartbeat, self._offer, self._settings = store, heartbeat, offer, settings
        self.host = TableHost(
            House(store, offer, rtp, settings, new_seed, settle_waiting), heartbeat, figures
        )
        self.wind_up, self.post_listings = self.host.wind_up, self.host.post_listings
        self._rooms: dict[str, Room] = {}
        self._looking, self._looked_at = asyncio.Lock(), 0.0
        self._listed: list[TableInfo] = []
        store.bus.on(Update, self._update)
        store.bus.on(Answer, self._answer)
        store.bus.on(Gone, self._gone)
        store.bus.on(Unseated, self._unseated)

    def start(self) -> None:
        every = self._store.tasks.every
        every(0.5, self.host.post_listings)
        every(self._heartbeat.interval, self.host.beat)
        every(self._heartbeat.interval, self._beat)

    @property
    def is_empty(self) -> bool:
        return not self.host.tables

    async def listings(self) -> TablesReply:
        """All who ask while one look is under way share the next."""
        asked_at = time.monotonic()
        async with self._looking:
            if self._looked_at <= asked_at:
                began = time.monotonic()
                await self.host.post_listings()
                listings = await self._store.directory.listings()
                self._listed = sorted(listings, key=lambda table: (-table.players, table.name))[:_LISTED]
                self._looked_at = began
        return TablesReply(self._listed)

    async def join(self, guest: Guest, request: requests.Sit) -> TableReply:
        wallet, seated = guest.cashier.wallet, not isinstance(request, requests.Watch)
        if seated:
            guest.cashier.check_idle()
        # This counts only for a new table. The host knows if it is one, and opens none without a game.
        objection = await self._objection(guest, request)
        terms = ("", {}) if objection else (request.game, request.options)
        join = Join(wallet.id, wallet.public_name, seated, guest.scenes, *terms)

        async def until_open() -> TableReply:
            while not guest.peer.closing:
                room = await self._room(request.table, objection)
                try:
                    return await self._admit(room, guest, seated).join(join)
                except Refused as error:
                    if error.code != "no_table":
                        raise (objection if objection and error.code == "unknown_game" else error) from None
                # It closed just as we came, so we open it again.
                await asyncio.sleep(0.05)
            raise Unavailable("the connection closed before the table was open")

        return await within(self._settings.takeover_seconds, until_open())

    async def come_back(self, guest: Guest, stake: Stake, *, resume: bool) -> Back:
        """For a connection that has taken a wallet with a stake on a board. This waits without limit."""
        entry, name = Entry(stake, guest.cashier), stake.table
        host = await self._store.boards.host_to_ask(stake.board, entry.id)
        if host and self._enter_room(name, host).mirror.host == host:
            member = self._admit(self._rooms[name], guest, seated=True)
            # Another server may have another version of the game, or none.
            has_game = (game := self._offer.variants.get(stake.game)) and (game.source, game.settings) == (
                stake.source,
                stake.settings,
            )
            ended = await member.come_back(entry, resume=resume and bool(has_game))
            return Back((await member.look()).table if member.is_present else None, ended)
        return Back(None, await entry.settle(self._store, self._offer, scenes=guest.scenes))

    async def _beat(self) -> None:
        present: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for name, room in self._rooms.items():
            room.mirror.repeat_leavings()
            present[room.mirror.host][name] = list(room.members)
        for host, members in present.items():
            self._store.bus.send(host, Presence(self._store.worker, members))
        for host, members in present.items():
            has_died = host != self._store.worker and await self._heartbeat.has_died(host)
            for name in members:
                if has_died or self._is_silent(name):
                    self._gone(Gone(name, host))

    def _is_silent(self, name: str) -> bool:
        """A host that waits for Redis is silent too, but then we aren't steady either."""
        room, cutoff = self._rooms.get(name), time.monotonic() - self._settings.lease_seconds
        return room is not None and room.heard_at < cutoff and self._heartbeat.is_steady

    async def _objection(self, guest: Guest, request: requests.Sit) -> Refused | None:
        """Why this request can't open a table."""
        if isinstance(request, requests.Watch) and not request.create:
            return Refused("no_table", "no table of this name is open")
        try:
            game = find(self._offer.variants, request.game)
            rules, reason = (
                self._offer.any_rules(game.name, request.options, game.min_stake),
                game.unshareable,
            )
            if game.source and rules.options != game.usual.options and not reason:
                reason = await self._offer.pool.run(guest.party, _why_unshareable, game.name, rules.options)
        except Refused as error:
            return Refused(error.code, f"for a new table, {error}", error.retry_after)
        return (
            Refused("unknown_game", f"{game.name} can't be played at a table: {reason}") if reason else None
        )

    async def _room(self, name: str, objection: Refused | None) -> Room:
        store, most = self._store, self._settings.limits.tables
        if name in self._rooms:
            return self._rooms[name]
        try:
            host = await within(
                self._settings.patience_seconds, store.directory.claim(name, store.worker, most)
            )
        finally:
            self.host.relist(name)
        if host is None:
            raise objection or Refused("table_full", f"all {most} tables are open: join one of them")
        return self._enter_room(name, host)

    def _enter_room(self, name: str, host: str) -> Room:
        return self._rooms.setdefault(name, Room(Mirror(name, host, self._store.bus), self._store.tasks))

    def _admit(self, room: Room, guest: Guest, seated: bool) -> Member:
        def forget(member: Member) -> None:
            room.remove(member)
            if not room.members and self._rooms.get(member.table) is room:
                del self._rooms[member.table]

        room.add(member := Member(guest, room.mirror, seated, self._offer, self._store, forget))
        return member

    def _update(self, update: Update) -> None:
        if (room := self._rooms.get(update.table)) and room.mirror.host == update.host:
            room.hear(update)

    def _answer(self, answer: Answer) -> None:
        if room := self._rooms.get(answer.table):
            room.mirror.hear(answer)

    def _gone(self, gone: Gone) -> None:
        if (room := self._rooms.get(gone.table)) and room.mirror.host == gone.host:
            del self._rooms[gone.table]
            room.lose_host()

    def _unseated(self, unseated: Unseated) -> None:
        if room := self._rooms.get(unseated.table):
            for member in room.members.keys() & unseated.members:
                room.members[member].lose_table(idle=unseated.idle)


def _why_unshareable(games: Games, name: str, options: Options) -> str | None:
    return why_unshareable(games[name].rules(options, games[name].min_stake))
