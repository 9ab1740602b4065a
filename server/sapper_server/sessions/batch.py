"""From a frame of requests to a frame of replies."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.encoding import Encoding, Invalid, read_frame
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import Refusal, Reply
from sapper_engine.protocol.requests import AnyRequest, RequestId
from sapper_engine.rules.pauses import may_pause
from sapper_server.errors import Replaced, Unavailable
from sapper_server.monitoring import log
from sapper_server.scheduler import allow_pauses
from sapper_server.sessions.session import Later, Session, not_run
from sapper_server.store.books.ledger import Damaged

_T = TypeVar("_T")

# Once a frame's replies pass this, the rest of its batch is refused. No one reply is as long again,
# so a frame stays under 1 MiB.
_REPLY_BUDGET = 512 * 1024
# So many refusals for its rate, without a pause, close a connection.
_PATIENCE_WITH_FLOODS = 200
# So many quick requests are not worth setting aside.
_SHORT_FRAME = 8
# What a request that must wait is charged for its task and its calls to Redis, which no clock sees.
_WAITING_SECONDS = 0.0005


async def answer(session: Session, data: bytes, encoding: Encoding) -> bytes:
    """Requests run in stretches, each up to one that must wait. A stretch is one transaction."""
    requests, is_array = read_frame(data, encoding, session.services.settings.limits.frame_nesting)
    is_long = len(requests) > _SHORT_FRAME or not (session.cashier and session.solo.are_quick(requests))
    if is_long:
        await allow_pauses()
    if session.cashier:
        session.cashier.turned_down = False
    else:
        session.peer.encoding = encoding
    # All at once, since a limit that lifted in mid-frame would skip one move and make the next.
    if bucket := session.bucket:
        for place in range(bucket.take(len(requests)), len(requests)):
            requests[place] = Invalid(requests[place].id, bucket.refusal("requests"))
    replies: list[bytes] = []
    size = 0
    try:
        while requests:
            if session.member and session.member.is_settling:
                await _wait_for(session, session.patiently(session.member.settled))
            stretch = partial(_run_stretch, session, requests, encoding, size, is_long)
            if session.cashier:
                done, codes, later = await session.cashier.transact(stretch, session.solo.reset)
            else:
                done, codes, later = stretch()
            replies += done
            del requests[: len(done)]
            # Which moves are refused tells when a round was lost, so they are counted only now.
            for code in codes:
                session.services.results.monitor.own.errors[code] += 1
            if later:
                session.share.charge(_WAITING_SECONDS)
                reply = await _wait_for(session, later)
                replies.append(_write_late(session, reply, requests.pop(0).id, encoding))
                size = sum(map(len, replies))
    except (Unavailable, Replaced) as error:
        session.peer.close(*error.closing)
        unknown = Refusal.of(Refused("unavailable", str(error)))
        for request in requests:
            replies.append(_write_late(session, unknown, request.id, encoding))
    if bucket and bucket.refusals > _PATIENCE_WITH_FLOODS:
        session.peer.close(CloseCode.LIMIT, "too many requests, again and again")
    return encoding.join(replies) if is_array else replies[0]


def _run_stretch(
    session: Session, requests: list[AnyRequest | Invalid], encoding: Encoding, size: int, is_long: bool
) -> tuple[list[bytes], list[str], Later | None]:
    """The replies, the codes of the refusals among them, and the work of the request that must wait."""
    done: list[bytes] = []
    codes: list[str] = []
    for request in requests:
        if is_long:
            may_pause()
            # Meanwhile a table may have changed the wallet, which must be stored before it is shown.
            if session.member and session.member.is_settling:
                break
        try:
            if isinstance(request, Invalid):
                raise request.error
            if session.peer.closing:
                raise not_run()
            if size > _REPLY_BUDGET:
                raise Refused("too_large", "the replies would pass 1 MiB: send the rest in another frame")
            reply = session.run(request)
            if callable(reply):
                return done, codes, reply
        except (Refused, GameError) as error:
            reply = _refusal(session, error)
            codes.append(reply.error.code)
        reply.id = request.id
        done.append(written := encoding.write(reply))
        size += len(written)
    return done, codes, None


async def _wait_for(session: Session, later: Callable[[], Awaitable[_T]]) -> _T | Refusal:
    async def guarded() -> _T | Refusal | Exception:
        try:
            return await later()
        except (Refused, GameError) as error:
            return _refusal(session, error)
        except Damaged as error:
            log.warning("a wallet is damaged: run `sapper reconcile`", detail=str(error))
            return Unavailable("this wallet's record is damaged: tell the operator")
        except Exception as error:
            return error

    # Timeouts need a task, which a frame doesn't otherwise have.
    result = await session.services.store.tasks.spawn(guarded())
    if isinstance(result, Exception):
        raise result
    return result


def _write_late(session: Session, reply: Reply, request_id: RequestId, encoding: Encoding) -> bytes:
    if isinstance(reply, Refusal):
        session.services.results.monitor.own.errors[reply.error.code] += 1
    reply.id = request_id
    return encoding.write(reply)


def _refusal(session: Session, error: Refused | GameError) -> Refusal:
    if isinstance(error, GameError):
        # It was met outside a move, and so changes no round.
        log.seldom("a game has a mistake", detail=str(error))
        error = Refused("game_error", "the game has a mistake, which the server's log names")
    reply = Refusal.of(error)
    if error.code == "store_full" and session.cashier:
        # The seed may have changed, and a client takes a new commitment from where it finds a balance.
        reply.balance, reply.commitment = session.cashier.wallet.balance, session.solo.commitment
    return reply
