"""Holding every wallet against its ledger, while play goes on."""

import asyncio
from contextlib import ExitStack, aclosing
from dataclasses import dataclass, field

from sapper_engine.errors import SapperError
from sapper_server.errors import Unavailable
from sapper_server.settings import Settings
from sapper_server.store import Store, keys
from sapper_server.store.client import RedisClient
from sapper_server.store.faults import SILENT
from sapper_server.store.inspection import inspect
from sapper_server.store.ledger import Damaged, Totals
from sapper_server.store.private.launch import data_folder, private_redis, running_url
from sapper_server.store.wallets import Wallet
from sapper_server.tasks import within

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
    # Ids that have no wallet, and are not known to have had one.
    unopened: int = 0
    # What is wrong, by wallet id.
    differences: dict[str, str] = field(default_factory=dict)


def reconcile_store(settings: Settings, *, rebuild_leaderboard: bool = False) -> Reconciliation:
    """Reconcile the store that a server with these settings uses, whether or not it is running."""

    async def check(url: str) -> Reconciliation:
        async with aclosing(Store(RedisClient(await inspect(url, serving=False), quiet=True))) as store:
            return await reconcile(store, rebuild_leaderboard=rebuild_leaderboard)

    folder = data_folder(settings.data_dir)
    with ExitStack() as stack:
        url = settings.redis or running_url(folder)
        if url is None:
            if not (folder / "appendonlydir").is_dir():
                raise SapperError(f"{folder} holds no wallets: give the server's --data-dir, or --redis URL")
            url = stack.enter_context(private_redis(folder, fetch=settings.fetch_redis))
        return asyncio.run(check(url))


async def reconcile(store: Store, *, rebuild_leaderboard: bool = False) -> Reconciliation:
    result, seen = Reconciliation(), set[str]()
    pages = store.index.traces()
    try:
        if rebuild_leaderboard:
            await within(_PATIENCE_SECONDS, store.leaderboard.clear())
        while (page := await within(_PATIENCE_SECONDS, anext(pages, None))) is not None:
            for wallet_id in sorted(set(page) - seen):
                seen.add(wallet_id)
                await within(_PATIENCE_SECONDS, _add(result, store, wallet_id, rank=rebuild_leaderboard))
    except Unavailable:
        fault = store.client.last_fault
        why = f"{fault.cause} ({fault.detail})" if fault else SILENT
        raise SapperError(f"reconcile could not finish: {why}") from None
    return result


async def _add(result: Reconciliation, store: Store, wallet_id: str, *, rank: bool) -> None:
    try:
        found = await _examine(store, wallet_id)
    except Damaged as damage:
        result.wallets += 1
        result.differences[wallet_id] = str(damage)
        return
    if found is None:
        result.unopened += 1
        return
    wallet, totals = found
    result.wallets += 1
    result.open_rounds += bool(totals.open_stake)
    for name in ("rounds", "opening", "refills", "payouts", "stakes", "balance"):
        setattr(result, name, getattr(result, name) + getattr(totals, name))
    if rank and wallet.name:
        await store.leaderboard.refresh(wallet_id)


async def _examine(store: Store, wallet_id: str) -> tuple[Wallet, Totals] | None:
    # An opening lists, creates and confirms. Looking in the opposite order, we can't take one for damage.
    is_confirmed = await store.index.is_confirmed(wallet_id)
    found = await store.wallets.total(wallet_id)
    if found is None:
        if is_confirmed:
            raise Damaged("it has vanished: it was opened, and its keys are gone")
        return None
    _check(*found)
    if not await store.index.is_listed(wallet_id):
        raise Damaged(f"the index, {keys.WALLETS}, doesn't list it")
    return found


def _check(wallet: Wallet, totals: Totals) -> None:
    for what, held, derived in (
        ("balance", wallet.balance, totals.balance),
        ("reserved stake", wallet.open_stake, totals.open_stake),
        ("last entry", wallet.last, totals.number),
    ):
        if held != derived:
            raise Damaged(f"its {what} is {held}, but its ledger gives {derived}")
