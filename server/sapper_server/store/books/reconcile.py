"""Holding every wallet against its ledger, while play goes on."""

from dataclasses import dataclass, field

from sapper_server.store import Store, keys
from sapper_server.store.books.ledger import Damaged, Totals
from sapper_server.store.books.wallet import Wallet
from sapper_server.tasks import patiently


@dataclass
class Reconciliation:
    """The sums are over the wallets that agree."""

    wallets: int = 0
    rounds: int = 0
    open_rounds: int = 0
    # Those of the open rounds that have no connection.
    waiting_rounds: int = 0
    opening: int = 0
    refills: int = 0
    payouts: int = 0
    stakes: int = 0
    balance: int = 0
    # Ids that have no wallet, and are not known to have had one.
    unopened: int = 0
    # What is wrong, by wallet id.
    differences: dict[str, str] = field(default_factory=dict)


async def reconcile(store: Store, *, rebuild_leaderboard: bool = False) -> Reconciliation:
    result, seen = Reconciliation(), set[str]()
    pages = store.index.traces()
    if rebuild_leaderboard:
        await patiently(store.leaderboard.clear())
    while (page := await patiently(anext(pages, None))) is not None:
        for wallet_id in sorted(set(page) - seen):
            seen.add(wallet_id)
            await patiently(_add(result, store, wallet_id, rank=rebuild_leaderboard))
    return result


async def _add(result: Reconciliation, store: Store, wallet_id: str, *, rank: bool) -> None:
    try:
        found = await _examine(store, wallet_id)
    except Damaged as damage:
        result.wallets += 1
        result.differences[wallet_id] = str(damage)
        return
    if found is None:
        result.unopened += await store.index.is_listed(wallet_id)
        return
    wallet, totals = found
    result.wallets += 1
    result.open_rounds += bool(totals.open_stake)
    result.waiting_rounds += bool(totals.open_stake) and not await store.leases.is_live(wallet.owner)
    for name in ("rounds", "opening", "refills", "payouts", "stakes", "balance"):
        setattr(result, name, getattr(result, name) + getattr(totals, name))
    if rank and wallet.name:
        await store.leaderboard.refresh(wallet_id)


async def _examine(store: Store, wallet_id: str) -> tuple[Wallet, Totals] | None:
    # An opening lists, creates and confirms. Looking in the opposite order, we can't take one for damage.
    # A removal goes the other way, so a finding stands only if its first look still holds after the second.
    is_confirmed = await store.index.is_confirmed(wallet_id)
    found = await store.wallets.total(wallet_id)
    if found is None:
        if is_confirmed and await store.index.is_confirmed(wallet_id):
            raise Damaged("it has vanished: it was opened, and its keys are gone")
        return None
    found = found[0], found[0].with_further_stakes(found[1])
    _check(*found)
    if not await store.index.is_listed(wallet_id):
        if (await store.wallets.read(wallet_id))[0] is None:
            return None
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
