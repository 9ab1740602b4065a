"""What an operator does to wallets, from outside the servers and while they run."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from sapper_engine.errors import SapperError, quoted
from sapper_engine.protocol.receipts import Signer
from sapper_engine.protocol.replies import HistoryReply
from sapper_engine.protocol.requests import History
from sapper_server.play.history import Place, place_before, read_page
from sapper_server.play.ownership import Evict
from sapper_server.play.past import Games, StoredRound, ended_round
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.format import migrate
from sapper_server.store.books.index import as_id
from sapper_server.store.books.ledger import Damaged, Totals, now, round_id
from sapper_server.store.books.removal import remove
from sapper_server.store.books.unattended import end_unattended
from sapper_server.store.books.wallet import Wallet
from sapper_server.store.signing import stored_key
from sapper_server.tasks import patiently

_MOST_IDS_SHOWN = 10
_PAGE = 100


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
    _settings: Settings

    async def find(self, typed: str, *, is_id: bool = False) -> str:
        """The id that is meant. A player can take another's id as a name, and then it could be either."""
        wallet_id, wanted, index = as_id(typed), typed.strip().casefold(), self._store.index
        if is_id:
            if wallet_id is None:
                raise SapperError(f"{quoted(typed)} is no wallet's id, which is 20 hex digits")
            return wallet_id
        candidates = await self._search(index.lookalikes() if wallet_id else index.listed(), wanted)
        named = sorted(each.id for each in candidates if each.name and each.name.casefold() == wanted)
        some = ", ".join(named[:_MOST_IDS_SHOWN]) + ", …" * (len(named) > _MOST_IDS_SHOWN)
        if wallet_id and named in ([], [wallet_id]):
            return wallet_id
        if wallet_id is not None and await patiently(index.is_listed(wallet_id)):
            raise SapperError(
                f"{wallet_id} is the id of one wallet, and the name of {some}: give the id that you mean, "
                "with --id"
            )
        if not named:
            raise SapperError(f"no wallet has the name {quoted(typed)}: `sapper wallet list` shows them")
        if len(named) > 1:
            raise SapperError(f"{len(named):,} wallets are named {quoted(typed)}, so give an id: {some}")
        return named[0]

    async def search(self, name_part: str) -> list[Summary]:
        """Wallets that are damaged are left out, for `sapper reconcile` to name."""
        return await self._search(self._store.index.listed(), name_part)

    async def summary(self, wallet_id: str) -> Summary:
        return await self._summarise(await self._read(wallet_id))

    async def totals(self, wallet_id: str) -> tuple[Summary, Totals]:
        if (found := await patiently(self._store.wallets.total(wallet_id))) is None:
            raise _unknown(wallet_id)
        return await self._summarise(found[0]), found[0].with_further_stakes(found[1])

    async def history(self, wallet_id: str, games: Games, limit: int) -> HistoryReply:
        """As the player is shown it, so it gives away no seed that is still in play."""
        wallet, dropped = await self._read(wallet_id), 0
        stored: list[StoredRound] = []
        while len(stored) < limit:
            before = place_before(wallet, stored[-1].id if stored else None)
            page, dropped = await patiently(read_page(self._store, before, min(_PAGE, limit - len(stored))))
            if not page:
                break
            stored += page
        return HistoryReply([ended_round(games, each) for each in stored], dropped, id=wallet_id)

    async def answer_for(self, its_id: str, place: Place, games: Games) -> HistoryReply:
        """One round, signed with the store's key if that can be had."""
        wallet = await self._read(place.wallet_id)
        if wallet.open and its_id == round_id(wallet.id, wallet.open.stake.number):
            raise SapperError(f"round {its_id} is still open: its player can resume it")
        after = (
            place._replace(in_series=place.in_series + 1)
            if place.in_series
            else Place(wallet.id, place.entry + 2)
        )
        page, dropped = await patiently(read_page(self._store, min(after, place_before(wallet, None)), 1))
        if not page or page[0].id != its_id:
            why = "is too old to be kept" if place.entry <= wallet.compacted else "is not in this store"
            raise SapperError(f"round {its_id} {why}")
        reply = HistoryReply([ended_round(games, page[0])], dropped, id=wallet.id)
        key = await patiently(stored_key(self._store.client, self._settings.signing_key))
        # If the era has changed meanwhile, the round could be of either.
        if key and (await self._read(wallet.id)).era == wallet.era:
            signer = Signer(key, wallet.id, f"operator-{secrets.token_hex(8)}", wallet.era)
            reply.receipt = signer.sign(History(limit=1, id=wallet.id), reply, now())
        return reply

    async def amend(self, wallet_id: str, field: str, value: str | bool) -> Wallet:
        """A connection keeps what it read at `hello`, so it is ended, and has to come back."""
        await migrate(self._store)
        await self._read(wallet_id)
        await patiently(self._store.wallets.amend(wallet_id, field, value))
        await self._disconnect(await self._read(wallet_id))
        if field == "blocked" and value:
            await self._end_round(wallet_id)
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

    async def _search(self, pages: AsyncIterator[list[str]], name_part: str) -> list[Summary]:
        async def look_at(wallet_id: str) -> Summary | None:
            with suppress(Damaged):
                wallet, _ = await self._store.wallets.read(wallet_id)
                if wallet and name_part.casefold() in wallet.name.casefold():
                    return await self._summarise(wallet)
            return None

        # By id, since pages can repeat one.
        found: dict[str, Summary] = {}
        while (page := await patiently(anext(pages, None))) is not None:
            found |= {each.id: each for each in await patiently(asyncio.gather(*map(look_at, page))) if each}
        return list(found.values())

    async def _disconnect(self, wallet: Wallet) -> None:
        """Have the owner let go. One that is silent for a lease is dead, and is shut out."""
        owner, deadline = wallet.owner, time.monotonic() + self._settings.lease_seconds
        while owner and wallet.owner == owner:
            if time.monotonic() > deadline or not await patiently(self._store.leases.is_live(owner)):
                await patiently(self._store.wallets.release(wallet))
            Evict(owner, wallet.id, "operator").send(self._store)
            await asyncio.sleep(0.05)
            wallet = await self._read(wallet.id)

    async def _end_round(self, wallet_id: str) -> None:
        """A seat is left to its table while that lives, since ending it here would stop the others' round."""
        store = self._store
        while (wallet := await self._read(wallet_id)).open and not wallet.owner:
            stake, host = wallet.open.stake, None
            if stake.board:
                host = await patiently(
                    store.boards.host_to_ask(stake.board, round_id(wallet_id, stake.number))
                )
            if host is not None and await patiently(store.leases.is_live(host)):
                await asyncio.sleep(0.1)
            elif not await patiently(end_unattended(store, wallet, "operator")):
                return

    async def _read(self, wallet_id: str) -> Wallet:
        wallet, _ = await patiently(self._store.wallets.read(wallet_id))
        if wallet is None:
            raise _unknown(wallet_id)
        return wallet

    async def _summarise(self, wallet: Wallet) -> Summary:
        used_at = await patiently(self._store.wallets.used_at(wallet))
        marks = await patiently(self._store.leases.is_live(wallet.owner)), wallet.hidden, wallet.blocked
        return Summary(wallet.id, wallet.name or None, wallet.balance, wallet.open_stake, used_at, *marks)


def _unknown(wallet_id: str) -> SapperError:
    return SapperError(f"no wallet has the id {wallet_id}")
