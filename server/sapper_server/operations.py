"""What each request does. A handler returns its reply, or a coroutine if it must wait for the store."""

import secrets
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from sapper_engine.errors import Refused
from sapper_engine.protocol import requests
from sapper_engine.rules.contract import Fields
from sapper_server.history import history
from sapper_server.solo import Solo
from sapper_server.store.account import Account
from sapper_server.tasks import within

if TYPE_CHECKING:
    from sapper_server.session import Session
    from sapper_server.tables.member import Member

PROTOCOL = 1

Reply = Fields | Coroutine[Any, Any, Fields]


async def _hello(session: "Session", request: requests.Hello) -> Fields:
    if session.account is not None:
        raise Refused("bad_request", "`hello` comes only once on a connection")
    worker, token = session.worker, request.token
    if token is None:
        worker.admission.allow_new_wallet(session.address)
        token = secrets.token_hex(24)
        await worker.patiently(worker.store.wallets.create(token, worker.limits.wallets))
    # After a crash, the old round can't be voided until its owner's lease has lapsed.
    patience = worker.settings.patience_seconds + 2 * worker.settings.lease_seconds
    account = await within(patience, worker.reaper.take_over(token, session, request.name))
    session.account, session.solo = account, Solo(worker, account)
    if account.name:
        worker.standings.touch(account.id)
    return {
        "protocol": PROTOCOL,
        "player": {"id": account.id, "name": account.name or None},
        "token": token,
        "balance": account.balance,
        "commitment": session.solo.commitment,
    }


def _games(session: "Session", _: requests.Games) -> Reply:
    return {"games": session.worker.offer.published}


def _start(session: "Session", request: requests.Start) -> Reply:
    if _seat(session):
        raise Refused("at_table", "you have a seat at a table: `enter` there, or `stand` to play alone")
    return session.solo.start(request)


def _reveal(session: "Session", request: requests.Reveal) -> Reply:
    seat = _seat(session)
    return seat.reveal(request.cell) if seat else session.solo.reveal(request.cell)


def _move(session: "Session", request: requests.Move) -> Reply:
    seat = _seat(session)
    if seat and isinstance(request.move, str):
        raise Refused("bad_cell", "a table's moves are its cells, by number")
    return seat.reveal(int(request.move)) if seat else session.solo.move(request.move)


def _bank(session: "Session", _: requests.Bank) -> Reply:
    seat = _seat(session)
    return seat.decide(bank=True) if seat else session.solo.bank()


def _odds(session: "Session", _: requests.Odds) -> Reply:
    return (_seat(session) or session.solo).odds()


def _balance(session: "Session", _: requests.Balance) -> Reply:
    return {"balance": _account(session).balance}


def _refill(session: "Session", _: requests.Refill) -> Reply:
    account = _account(session)
    account.refill()
    return {"balance": account.balance}


async def _history(session: "Session", request: requests.History) -> Fields:
    worker = session.worker
    return {
        "rounds": await worker.patiently(
            history(
                worker.store,
                worker.offer.recorded,
                _account(session),
                request.limit,
                request.before,
                request.outlook,
            )
        )
    }


async def _guide(session: "Session", request: requests.Guide) -> Fields:
    rules = session.worker.offer.rules(request.game, request.options, request.stake)
    return await session.worker.guides.guide(session.worker.games[rules.name], rules, request.target)


def _feed(session: "Session", request: requests.Feed) -> Reply:
    listeners = session.worker.feed.listeners
    (listeners.add if request.on else listeners.discard)(session)
    return {}


async def _leaderboard(session: "Session", request: requests.Leaderboard) -> Fields:
    worker = session.worker
    return {
        "leaders": await worker.patiently(worker.standings.top(request.limit, today=request.period == "day"))
    }


async def _tables(session: "Session", _: requests.Tables) -> Fields:
    return {"tables": await session.worker.patiently(session.worker.tables.lobby())}


async def _join(session: "Session", request: requests.Sit) -> Fields:
    return await session.worker.rooms.join(session, _account(session), request)


def _enter(session: "Session", request: requests.Enter) -> Reply:
    return _member(session, seated=True).enter(request)


def _stay(session: "Session", _: requests.Stay) -> Reply:
    return _member(session, seated=True).decide(bank=False)


def _stand(session: "Session", _: requests.Stand) -> Reply:
    return _member(session, seated=False).stand()


def _account(session: "Session") -> Account:
    assert session.account is not None
    return session.account


def _seat(session: "Session") -> "Member | None":
    member = session.member
    return member if member is not None and member.seated else None


def _member(session: "Session", *, seated: bool) -> "Member":
    if session.member is None or (seated and not session.member.seated):
        raise Refused("no_table", "you have no seat at a table: `sit` at one first")
    return session.member


HANDLERS: dict[type[requests.Request], Callable[["Session", Any], Reply]] = {
    requests.Hello: _hello,
    requests.Games: _games,
    requests.Start: _start,
    requests.Reveal: _reveal,
    requests.Move: _move,
    requests.Bank: _bank,
    requests.Odds: _odds,
    requests.Balance: _balance,
    requests.Refill: _refill,
    requests.History: _history,
    requests.Guide: _guide,
    requests.Feed: _feed,
    requests.Leaderboard: _leaderboard,
    requests.Tables: _tables,
    requests.Sit: _join,
    requests.Watch: _join,
    requests.Enter: _enter,
    requests.Stay: _stay,
    requests.Stand: _stand,
}
OPEN_TO_STRANGERS = frozenset({requests.Hello, requests.Games})
