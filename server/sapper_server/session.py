"""A session turns frames of requests into frames of replies. It knows no socket."""

from collections.abc import Coroutine, Sequence
from typing import TYPE_CHECKING, Any

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.requests import Request
from sapper_engine.rules.contract import Fields
from sapper_server import log
from sapper_server.errors import Replaced, StoreFull, Unavailable
from sapper_server.operations import HANDLERS, OPEN_TO_STRANGERS
from sapper_server.peer import Closing, Event, Peer
from sapper_server.solo import Solo
from sapper_server.store.account import Account
from sapper_server.store.ledger import Damaged
from sapper_server.wire import MESSAGEPACK, REPLY_BUDGET, Encoding, Invalid, read_frame, refusal

if TYPE_CHECKING:
    from sapper_server.tables.member import Member
    from sapper_server.worker import Worker

# So many refusals for its rate, without a pause, close a connection.
_PATIENCE_WITH_FLOODS = 200
_TOO_LARGE = Refused("too_large", "the replies would pass 1 MiB: send the rest in another frame")
_CLOSING = Refused("unavailable", "the connection is closing, and this request was not run")

Slow = Coroutine[Any, Any, Fields]


class Session:
    __slots__ = (
        "_bucket",
        "_limited",
        "_refusals",
        "account",
        "address",
        "closing",
        "encoding",
        "member",
        "owner",
        "peer",
        "solo",
        "worker",
    )

    solo: Solo

    def __init__(self, worker: "Worker", peer: Peer, address: str | None) -> None:
        self.worker = worker
        self.peer = peer
        self.address = address
        self.owner = worker.register(self)
        # Until `hello` there is no account, and no `solo`.
        self.account: Account | None = None
        self.member: Member | None = None
        self.encoding = MESSAGEPACK
        self.closing = False
        self._bucket = worker.admission.request_bucket(address)
        self._limited = False
        # Which moves are refused tells when a round was lost, so they are counted once Redis has it.
        self._refusals: list[str] = []

    async def answer(self, data: bytes, encoding: Encoding) -> bytes:
        """Run a frame. Its money goes to Redis in one write, and no reply leaves before Redis has that."""
        requests, is_batch = read_frame(data, encoding, self.worker.limits.frame_nesting)
        if self.account is None:
            self.encoding = encoding
        else:
            self.solo.turned_down = False
        self._limited = False
        replies: list[bytes] = []
        while len(replies) < len(requests):
            answered, account, slow = len(replies), self.account, None
            try:
                if self.member and self.member.is_settling:
                    await self._run_slow(self.member.settled())
                mark = self.solo.mark() if account else None
                slow = self._run_at_once(requests, replies, encoding)
                if account and account.unsaved:
                    # A full Redis may turn down new rounds, but never the end of one already shown.
                    await account.commit("optional" if mark and self.solo.has_staked(mark) else "plain")
                if account:
                    self.solo.report_stored()
                answered = len(replies)
                if slow:
                    replies.append(self._write(await self._run_slow(slow), requests[len(replies)], encoding))
            except StoreFull:
                assert mark
                self.solo.rewind(mark)
                self._refusals.clear()
                del replies[answered:]
            except (Unavailable, Replaced) as error:
                self.fail(error)
                self._refusals.clear()
                unknown = Refused("unavailable", str(error) or "a newer connection has taken this wallet")
                replies[answered:] = [
                    self._refuse(unknown, request, encoding) for request in requests[answered:]
                ]
            finally:
                if slow:
                    slow.close()
                while self._refusals:
                    self.worker.monitor.own.errors[self._refusals.pop()] += 1
        return encoding.join(replies) if is_batch else replies[0]

    def tell(self, event: Event) -> None:
        self.peer.send(event.encoded(self.encoding), self.encoding)

    def fail(self, error: Unavailable | Replaced) -> None:
        if isinstance(error, Replaced):
            self.replace()
        else:
            self.peer.close(Closing.STORE_AWAY, "the store is away")

    def replace(self) -> None:
        self.peer.close(Closing.REPLACED, "replaced by a newer connection")

    def end(self, why: Closing) -> None:
        """The connection is over, and no frame is running."""
        self.closing = True
        self.worker.monitor.own.connections -= 1
        self.worker.tasks.spawn(self._end(why))

    def _run_at_once(
        self, requests: Sequence[Request | Invalid], replies: list[bytes], encoding: Encoding
    ) -> Slow | None:
        """Answer requests up to the first that must wait, and return that one's work, not yet begun."""
        size = sum(map(len, replies))
        for request in requests[len(replies) :]:
            try:
                if self._bucket and not (self.account and self.solo.turned_down):
                    self._take_turn()
                if isinstance(request, Invalid):
                    raise request.error
                if self.closing or size > REPLY_BUDGET:
                    raise (_CLOSING if self.closing else _TOO_LARGE).with_traceback(None)
                if self.account is None and type(request) not in OPEN_TO_STRANGERS:
                    raise Refused("hello_first", "say `hello` first: only `games` may come before it")
                result = HANDLERS[type(request)](self, request)
                if not isinstance(result, dict):
                    return result
                result["ok"] = True
                reply = self._write(result, request, encoding)
            except Refused as error:
                reply = self._refuse(error, request, encoding)
            except GameError as error:
                reply = self._refuse(_game_error(error), request, encoding)
            size += len(reply)
            replies.append(reply)
        return None

    async def _run_slow(self, slow: Slow) -> Fields:
        async def guarded() -> Fields | Exception:
            try:
                return {"ok": True, **await slow}
            except Refused as error:
                self.worker.monitor.own.errors[error.code] += 1
                return refusal(error)
            except GameError as error:
                return refusal(_game_error(error))
            except Damaged as error:
                log.warning("a wallet is damaged: run `sapper reconcile`", detail=str(error))
                return Unavailable("this wallet's record is damaged: tell the operator")
            except Exception as error:
                return error

        # Timeouts need a task, which a frame doesn't otherwise have.
        result = await self.worker.tasks.spawn(guarded())
        if isinstance(result, Exception):
            raise result
        return result

    def _take_turn(self) -> None:
        assert self._bucket
        if self._bucket.refusals >= _PATIENCE_WITH_FLOODS:
            self.peer.close(Closing.LIMIT, "too many requests, again and again")
        # A limit that lifted in mid-frame would skip one move and make the next.
        was_limited, self._limited = self._limited, True
        self._bucket.take("requests", refuse=was_limited)
        self._limited = False

    def _refuse(self, error: Refused, request: Request | Invalid, encoding: Encoding) -> bytes:
        self._refusals.append(error.code)
        reply = refusal(error)
        if error.code == "store_full" and self.account:
            # The seed may have changed, and a client takes a new commitment from where it finds a balance.
            reply.update(balance=self.account.balance, commitment=self.solo.commitment)
        return self._write(reply, request, encoding)

    @staticmethod
    def _write(reply: Fields, request: Request | Invalid, encoding: Encoding) -> bytes:
        reply["id"] = request.id
        return encoding.write(reply)

    async def _end(self, why: Closing) -> None:
        worker, account = self.worker, self.account
        worker.feed.listeners.discard(self)
        try:
            if self.member is not None:
                await self.member.depart(why)
            if account is not None:
                await self.solo.abandon(why)
                await worker.reaper.let_go(self.owner, account.id)
            else:
                await worker.store.leases.release(self.owner)
        finally:
            del worker.sessions[self.owner]


def _game_error(error: GameError) -> Refused:
    """For a mistake that was met outside a move, which changes no round."""
    log.seldom("a game has a mistake", detail=str(error))
    return Refused("game_error", "the game has a mistake, which the server's log names")
