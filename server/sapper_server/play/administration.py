"""What an operator does to wallets, from outside the servers and while they run."""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from sapper_engine.errors import SapperError, quoted
from sapper_engine.protocol.requests import History
from sapper_engine.protocol.sent import PastRound
from sapper_engine.rules.variant import Variant
from sapper_server.play.history import history_page, read_history
from sapper_server.play.offer import Offer
from sapper_server.play.ownership import Evict
from sapper_server.store import Store
from sapper_server.store.books.ledger import Damaged, Totals
from sapper_server.store.books.removal import remove
from sapper_server.store.books.wallets import Wallet
from sapper_server.store.peers.leases import worker_of
from sapper_server.store.visit import patiently

_ID = re.compile("[0-9a-f]{20}")
_MOST_IDS_SHOWN = 10


class Summary(msgspec.Struct):
    id: str
    name: str | None
    balance: int
    open_stake: int
    # Its last `hello` or change of money, in Unix milliseconds.
    used_at: int
    connected: bool
    hidden: bool
    blocked: bool


@dataclass
class Administration:
    _store: Store
    _lease_seconds: float

    async def find(self, typed: str) -> str:
        """The id that is meant. An id is never taken for a name, since a player could choose it as one."""
        if _ID.fullmatch(wanted := typed.strip().casefold()):
            return wanted
        found = sorted(
            [each.id for each in await self.search(wanted) if each.name and each.name.casefold() == wanted]
        )
        if not found:
            raise SapperError(f"no wallet has the name {quoted(typed)}: `sapper wallet list` shows them")
        if len(found) > 1:
            some = ", ".join(found[:_MOST_IDS_SHOWN]) + ", …" * (len(found) > _MOST_IDS_SHOWN)
            raise SapperError(f"{len(found):,} wallets are named {quoted(typed)}, so give an id: {some}")
        return found[0]

    async def search(self, name_part: str) -> list[Summary]:
        """Wallets that are damaged are left out, for `sapper reconcile` to name."""

        async def look_at(wallet_id: str) -> Summary | None:
            with suppress(Damaged):
                wallet, _ = await self._store.wallets.read(wallet_id)
                if wallet and name_part.casefold() in wallet.name.casefold():
                    return await self._summarise(wallet)
            return None

        # By id, since pages can repeat one.
        pages, found = self._store.index.listed(), dict[str, Summary]()
        while (page := await patiently(anext(pages, None))) is not None:
            found |= {each.id: each for each in await patiently(asyncio.gather(*map(look_at, page))) if each}
        return list(found.values())

    async def summary(self, wallet_id: str) -> Summary:
        return await self._summarise(await self._read(wallet_id))

    async def totals(self, wallet_id: str) -> tuple[Summary, Totals]:
        if (found := await patiently(self._store.wallets.total(wallet_id))) is None:
            raise _unknown(wallet_id)
        return await self._summarise(found[0]), found[1]

    async def history(self, wallet_id: str, games: Mapping[str, Variant], limit: int) -> list[PastRound]:
        """As the player is shown it, so it gives away no seed that is still in play."""
        wallet, offer = await self._read(wallet_id), Offer(games, self._store.bus)
        rounds: list[PastRound] = []
        while len(rounds) < limit:
            request = History(min(100, limit - len(rounds)), rounds[-1].id if rounds else None)
            stored, _ = await patiently(read_history(self._store, wallet, request))
            if not stored:
                break
            rounds += history_page(offer, stored, with_outlook=False)
        return rounds

    async def amend(self, wallet_id: str, field: str, value: str | bool) -> Wallet:
        """A connection keeps what it read at `hello`, so it is ended, and has to come back."""
        await self._read(wallet_id)
        await patiently(self._store.wallets.amend(wallet_id, field, value))
        await self._disconnect(await self._read(wallet_id))
        await patiently(self._store.leaderboard.refresh(wallet_id))
        return await self._read(wallet_id)

    async def delete(self, wallet_id: str) -> None:
        """Blocking comes first, so that the player can't come back between the steps."""
        while not await patiently(remove(self._store, wallet_id, await self._shut(wallet_id))):
            pass

    async def is_remnant(self, wallet_id: str) -> bool:
        """Whether all that is left of a wallet is damaged keys, or its id in the index."""
        index = self._store.index
        try:
            found = await patiently(self._store.wallets.total(wallet_id))
        except Damaged:
            return True
        return not found and any(
            await patiently(asyncio.gather(index.is_listed(wallet_id), index.is_confirmed(wallet_id)))
        )

    async def _shut(self, wallet_id: str) -> int | None:
        if await self.is_remnant(wallet_id):
            return None
        return (await self.amend(wallet_id, "blocked", True)).epoch

    async def _disconnect(self, wallet: Wallet) -> None:
        """Have the owner end its round. One that is silent for a lease is dead, and its round is voided."""
        owner, deadline = wallet.owner, time.monotonic() + self._lease_seconds
        while owner and (await self._read(wallet.id)).owner == owner:
            if time.monotonic() > deadline:
                await patiently(self._store.wallets.void(wallet.id, owner))
            self._store.bus.send(worker_of(owner), Evict(owner, wallet.id, voided=True, by_operator=True))
            await asyncio.sleep(0.05)

    async def _read(self, wallet_id: str) -> Wallet:
        wallet, _ = await patiently(self._store.wallets.read(wallet_id))
        if wallet is None:
            raise _unknown(wallet_id)
        return wallet

    async def _summarise(self, wallet: Wallet) -> Summary:
        used_at = await patiently(self._store.wallets.used_at(wallet))
        marks = bool(wallet.owner), wallet.hidden, wallet.blocked
        return Summary(wallet.id, wallet.name or None, wallet.balance, wallet.open_stake, used_at, *marks)


def _unknown(wallet_id: str) -> SapperError:
    return SapperError(f"no wallet has the id {wallet_id}")
