"""Ending a round that has no connection."""

from sapper_engine.protocol.shapes import Reason
from sapper_server.store import Store
from sapper_server.store.books.ledger import End, Stake, round_id
from sapper_server.store.books.wallet import Wallet


async def end_unattended(store: Store, wallet: Wallet, reason: Reason) -> tuple[Stake, End] | None:
    """End a wallet's open round and shut its owner out, unless it has been written to since it was read.

    A seat gets what its board's record has for it. If that has nothing yet, this closes the board for all.
    """
    assert wallet.open
    stake, outcome, seeds = wallet.open.stake, wallet.open.unfinished(reason), None
    its_id = round_id(wallet.id, stake.number)
    if stake.board:
        outcome, seeds, _ = await store.boards.conclude(stake.board, its_id, stake.amount)
    if not await store.wallets.release(wallet, end := wallet.end_round(outcome, seeds)):
        return None
    if stake.board:
        await store.boards.release(stake.board, its_id)
    return stake, end
