"""Reading a wallet's ended rounds from its ledger."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sapper_engine.errors import Refused, quoted
from sapper_engine.rules.draw import commit
from sapper_server.errors import Unavailable
from sapper_server.play.past import StoredRound
from sapper_server.store import Store
from sapper_server.store.books.boards import Conclusion
from sapper_server.store.books.ledger import End, Entry, Series, Stake, id_in_series, round_id
from sapper_server.store.books.wallet import Wallet

_ROUND_ID = re.compile(r"([0-9a-f]{20})-([0-9]{1,16})(?:\.([0-9]{1,4}))?")


class Place(NamedTuple):
    """Where a round is in its wallet's ledger. Outside a series, its place `in_series` is 0."""

    wallet_id: str
    entry: int
    in_series: int = 0


class Page(NamedTuple):
    # Newest first.
    rounds: list[StoredRound]
    # How many of the oldest are not kept any more.
    dropped: int


def place_of(its_id: str) -> Place | None:
    match = _ROUND_ID.fullmatch(its_id)
    return match and Place(match[1], int(match[2]), int(match[3] or 0))


def place_before(wallet: Wallet, before: str | None) -> Place:
    """The rounds that a request asks for lie before this."""
    newest = Place(wallet.id, wallet.last + 1)
    if before is None:
        return newest
    if (place := place_of(before)) is None or place.wallet_id != wallet.id:
        raise Refused("bad_request", f"`before` must be the id of one of your rounds, not {quoted(before)}")
    return min(place, newest)


async def read_page(store: Store, before: Place, limit: int, owner: str | None = None) -> Page:
    """An `owner` that has lost the wallet gets nothing, since it must not sign what another has played."""
    through = before.entry if before.in_series > 1 else before.entry - 1
    # A round is two entries at most, and a refill can come only between two rounds.
    after = max(0, through - 3 * limit - 2)
    wallet, entries = await store.wallets.read(before.wallet_id, after, max(0, through - after))
    if wallet is None or owner not in (None, wallet.owner):
        raise Unavailable("the wallet has changed hands, or is gone")
    rounds = list(islice(_newest_first([each for each in entries if each.number <= through], before), limit))
    for index, (its_id, terms, (outcome, seeds, _), ended_at) in enumerate(rounds):
        if isinstance(terms, Stake) and terms.board:
            conclusion = Conclusion.of_seat(outcome, seeds, await store.boards.in_play(terms.board))
            rounds[index] = StoredRound(its_id, terms, conclusion, ended_at)
    return Page(rounds, wallet.compacted_totals().rounds)


def _newest_first(entries: list[Entry], before: Place) -> Iterator[StoredRound]:
    end = None
    for entry in reversed(entries):
        its_id = round_id(before.wallet_id, entry.number)
        if isinstance(entry, Series):
            yield from _of_series(its_id, entry, before.in_series if entry.number == before.entry else None)
        elif isinstance(entry, Stake) and end:
            seeds = end.seeds if entry.board else (entry.server_seed, entry.client_seed)
            yield StoredRound(its_id, entry, Conclusion(end.outcome, seeds), end.at)
        end = entry if isinstance(entry, End) else None


def _of_series(series_id: str, series: Series, before: int | None) -> Iterator[StoredRound]:
    seed = series.server_seed
    for place in range(len(series.rounds), 0, -1):
        if before is None or place < before:
            conclusion = Conclusion(series.outcome(place - 1), (seed, series.client_seed))
            yield StoredRound(id_in_series(series_id, place), series, conclusion, series.at)
        seed = commit(seed)
