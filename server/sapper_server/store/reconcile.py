"""Holding every wallet against its ledger, while play goes on."""

import asyncio
from contextlib import ExitStack
from dataclasses import dataclass, field

from sapper_engine.errors import SapperError
from sapper_server.errors import Unavailable
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.account import Wallet
from sapper_server.store.connect import connect
from sapper_server.store.ledger import Damaged, Totals
from sapper_server.store.private import data_folder, private_redis, running_url
from sapper_server.tasks import Tasks, within

_PATIENCE_SECONDS = 30


@dataclass
class Reconciliation:
    """The sums are over the wallets that agree."""

    wallets: int = 0
    rounds: int = 0
    open_rounds: int = 0
    opening: int = 0
    refills: int = 0
    payouts: int = 0
    stakes: int = 0
    balance: int = 0
    # What is wrong, by wallet id.
    differences: dict[str, str] = field(default_factory=dict)


def reconcile_store(settings: Settings, *, rebuild_leaderboard: bool = False) -> Reconciliation:
    """Reconcile the store that a server with these settings uses, whether or not it is running."""

    async def check(url: str) -> Reconciliation:
        link = await connect(url, create=False)
        try:
            return await reconcile(Store(link, Tasks()), rebuild_leaderboard=rebuild_leaderboard)
        finally:
            await link.close()

    folder = data_folder(settings.data_dir)
    with ExitStack() as stack:
        url = settings.redis or running_url(folder)
        if url is None:
            if not (folder / "appendonlydir").is_dir():
                raise SapperError(f"{folder} holds no wallets: give the server's --data-dir, or --redis URL")
            url = stack.enter_context(private_redis(folder, fetch=settings.fetch_redis))
        return asyncio.run(check(url))


async def reconcile(store: Store, *, rebuild_leaderboard: bool = False) -> Reconciliation:
    result = Reconciliation()
    if rebuild_leaderboard:
        await within(_PATIENCE_SECONDS, store.leaderboard.clear())
    seen = set()
    ids = store.wallets.ids()
    while wallet_id := await within(_PATIENCE_SECONDS, anext(ids, "")):
        if wallet_id in seen:
            continue
        seen.add(wallet_id)
        try:
            found = await within(_PATIENCE_SECONDS, store.wallets.total(wallet_id))
            # An id without a wallet is one whose opening was cut short.
            if found is not None:
                _check(*found)
                _count(result, *found)
                if rebuild_leaderboard and found[0].name:
                    await within(_PATIENCE_SECONDS, store.leaderboard.refresh(wallet_id))
        except Damaged as damage:
            result.wallets += 1
            result.differences[wallet_id] = str(damage)
        except Unavailable:
            raise SapperError("Redis stopped answering: run reconcile again") from None
    return result


def _check(wallet: Wallet, totals: Totals) -> None:
    for what, held, derived in (
        ("balance", wallet.balance, totals.balance),
        ("reserved stake", wallet.open_stake, totals.open_stake),
        ("last entry", wallet.last, totals.number),
    ):
        if held != derived:
            raise Damaged(f"its {what} is {held}, but its ledger gives {derived}")


def _count(result: Reconciliation, wallet: Wallet, totals: Totals) -> None:
    result.wallets += 1
    result.rounds += totals.rounds
    result.open_rounds += bool(totals.open_stake)
    result.opening += totals.opening
    result.refills += totals.refills
    result.payouts += totals.payouts
    result.stakes += totals.stakes
    result.balance += wallet.balance
