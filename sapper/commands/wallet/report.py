"""`sapper wallet`: each of its commands as a document."""

import heapq
import unicodedata
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from operator import attrgetter
from typing import NamedTuple, TypeVar

import msgspec

from sapper.reports import Column, Document, Facts, Section, Table
from sapper.reports.formats import moment
from sapper_engine.errors import SapperError, inert
from sapper_engine.formats import counted
from sapper_engine.protocol.requests import tidy_name
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins
from sapper_engine.rules.variant import Variant
from sapper_server.play.administration import Administration, Summary
from sapper_server.play.history import place_of
from sapper_server.settings import Settings
from sapper_server.store import Store
from sapper_server.store.books.ledger import Damaged
from sapper_server.store.visit import visit

_T = TypeVar("_T")
_MARKS = ("connected", "hidden", "blocked")
_SUMS = ("opening", "refills", "stakes", "payouts", "profit")
_WALLET_COLUMNS = (
    Column("id", "id"),
    Column("name", "name"),
    Column("balance", "balance", format_coins),
    Column("used_at", "last used, UTC", moment),
    Column("state", "state"),
)
_ROUND_COLUMNS = (
    Column("number", "round"),
    Column("ended_at", "ended, UTC", moment),
    Column("game", "game"),
    Column("options", "options"),
    Column("stake", "stake", format_coins),
    Column("status", "status"),
    Column("payout", "payout", format_coins),
    Column("reason", "ended because"),
)


class Typed(NamedTuple):
    """A wallet as the operator has given it."""

    text: str
    is_id: bool = False


def listing(settings: Settings, name_part: str, only: str | None, order: str, limit: int) -> Document:
    async def gather(administration: Administration) -> list[Summary]:
        found = await administration.search(unicodedata.normalize("NFC", name_part.strip()))
        return [each for each in found if only is None or getattr(each, only)]

    found = _administer(settings, gather)
    first = heapq.nlargest(limit, found, attrgetter("used_at" if order == "used" else order, "id"))
    title = counted(len(found), "wallet") + f", of which {limit:,} are shown" * (len(found) > limit)
    table = Table("wallets", _WALLET_COLUMNS, [_row(each) for each in first])
    return Document(
        title, {"count": len(found), "wallets": msgspec.to_builtins(first)}, [Section("", [table])]
    )


def details(settings: Settings, typed: Typed) -> Document:
    summary, totals = _with_wallet(settings, typed, Administration.totals)
    sums = {name: getattr(totals, name) for name in _SUMS}
    more = {"rounds": f"{totals.rounds:,}"} | {name: format_coins(amount) for name, amount in sums.items()}
    return _about(summary, {"rounds": totals.rounds, **sums}, more)


def history(settings: Settings, typed: Typed, games: Mapping[str, Variant], limit: int) -> Document:
    if place := place_of(its_id := typed.text.strip()):
        reply = _with_wallet(
            settings,
            Typed(place.wallet_id, is_id=True),
            lambda administration, _: administration.answer_for(its_id, place, games),
        )
        signed = "signed in --json" if reply.receipt else "not signed, for want of the server's signing_key"
        title = f"Round {its_id}, {signed}"
    else:
        reply = _with_wallet(settings, typed, partial(Administration.history, games=games, limit=limit))
        title = f"Wallet {reply.id}: {counted(len(reply.rounds), 'round')}, newest first"
    data = msgspec.json.decode(msgspec.json.encode(reply))
    rows = [
        {**each, "number": each["id"].rpartition("-")[2], "reason": each.get("reason")}
        | {"stake": each.get("staked", each["stake"])}
        for each in data["rounds"]
    ]
    return Document(title, data, [Section("", [Table("rounds", _ROUND_COLUMNS, rows)])])


def rename(settings: Settings, typed: Typed, name: str) -> Document:
    try:
        name = tidy_name(name, "a name")
    except ValueError as error:
        raise SapperError(str(error)) from None
    return amend(settings, typed, "name", name)


def amend(settings: Settings, typed: Typed, field: str, value: str | bool) -> Document:
    async def change(administration: Administration, wallet_id: str) -> Summary:
        await administration.amend(wallet_id, field, value)
        return await administration.summary(wallet_id)

    return _about(_with_wallet(settings, typed, change), {}, {})


def delete(settings: Settings, typed: Typed) -> Document:
    async def erase(administration: Administration, wallet_id: str) -> Document:
        _, described = await _describe(administration, wallet_id)
        await administration.delete(wallet_id)
        return Document(f"Deleted {described}", {"id": wallet_id, "deleted": True}, [])

    return _with_wallet(settings, typed, erase)


def identify(settings: Settings, typed: Typed) -> tuple[Typed, str]:
    """The wallet that is meant, by its id, and in words."""
    return _with_wallet(settings, typed, _describe)


async def _describe(administration: Administration, wallet_id: str) -> tuple[Typed, str]:
    state = "damaged or gone"
    if not await administration.is_remnant(wallet_id):
        summary = await administration.summary(wallet_id)
        state = f"{inert(summary.name or 'no name')}, {format_coins(summary.balance)} coins"
    return Typed(wallet_id, is_id=True), f"wallet {wallet_id} ({state})"


def _row(summary: Summary) -> Fields:
    marks = [mark for mark in _MARKS if getattr(summary, mark)]
    if summary.open_stake and not summary.connected:
        marks.append("round waiting")
    return msgspec.structs.asdict(summary) | {"state": ", ".join(marks) or None}


def _about(summary: Summary, data: Fields, facts: Mapping[str, str]) -> Document:
    shown = {column.title: column.cell(_row(summary)) for column in _WALLET_COLUMNS[1:]}
    if summary.open_stake:
        shown["open stake"] = format_coins(summary.open_stake)
    sections = [Section("", [Facts({**shown, **facts})])]
    return Document(f"Wallet {summary.id}", msgspec.structs.asdict(summary) | data, sections)


def _with_wallet(
    settings: Settings, typed: Typed, work: Callable[[Administration, str], Awaitable[_T]]
) -> _T:
    async def find_first(administration: Administration) -> _T:
        wallet_id = await administration.find(unicodedata.normalize("NFC", typed.text), is_id=typed.is_id)
        try:
            return await work(administration, wallet_id)
        except Damaged as damage:
            raise SapperError(f"wallet {wallet_id} is damaged: {damage}") from None

    return _administer(settings, find_first)


def _administer(settings: Settings, work: Callable[[Administration], Awaitable[_T]]) -> _T:
    def run(store: Store) -> Awaitable[_T]:
        return work(Administration(store, settings))

    return visit(settings, "wallet", run)
