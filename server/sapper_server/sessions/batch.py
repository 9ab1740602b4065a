"""From a frame of requests to a frame of replies."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol.encoding import Encoding, Invalid, read_frame
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import Refusal, Reply
from sapper_server.errors import Replaced, Unavailable
from sapper_server.monitoring import log
from sapper_server.sessions.session import Later, Session
from sapper_server.store.ledger import Damaged

_T = TypeVar("_T")

# Once a frame's replies pass this, the rest of its batch is refused. No one reply is as long again,
# so a frame stays under 1 MiB.
_REPLY_BUDGET = 512 * 1024
# So many refusals for its rate, without a pause, close a connection.
_PATIENCE_WITH_FLOODS = 200


class Batch:
    """A frame's requests. They run in stretches, up to one that must wait. A stretch is one transaction."""

    __slots__ = ("_encoding", "_is_array", "_replies", "_requests", "_session")

    def __init__(self, session: Session, data: bytes, encoding: Encoding) -> None:
        self._session = session
        self._encoding = encoding
        nesting = session.services.settings.limits.frame_nesting
        self._requests, self._is_array = read_frame(data, encoding, nesting)
        self._replies: list[bytes] = []

    async def answer(self) -> bytes:
        session, requests, replies = self._session, self._requests, self._replies
        if session.cashier:
            session.cashier.turned_down = False
        else:
            session.peer.encoding = self._encoding
        # All at once, since a limit that lifted in mid-frame would skip one move and make the next.
        if (bucket := session.bucket) and (allowed := bucket.take(len(requests))) < len(requests):
            requests[allowed:] = [Invalid(each.id, bucket.refusal("requests")) for each in requests[allowed:]]
        try:
            while len(replies) < len(requests):
                if (member := session.member) and member.is_settling:
                    await self._wait_for(session.patiently(member.settled))
                if session.cashier:
                    done, codes, later = await session.cashier.transact(self._run_stretch, session.solo.reset)
                else:
                    done, codes, later = self._run_stretch()
                replies += done
                # Which moves are refused tells when a round was lost, so they are counted only now.
                for code in codes:
                    session.services.results.figures.errors[code] += 1
                if later:
                    self._add(await self._wait_for(later))
        except (Unavailable, Replaced) as error:
            session.peer.close(*error.closing)
            while len(replies) < len(requests):
                self._add(self._refusal(Refused("unavailable", str(error))))
        if bucket and bucket.refusals > _PATIENCE_WITH_FLOODS:
            session.peer.close(CloseCode.LIMIT, "too many requests, again and again")
        return self._encoding.join(replies) if self._is_array else replies[0]

    def _run_stretch(self) -> tuple[list[bytes], list[str], Later | None]:
        """The replies, the codes of the refusals among them, and the work of the request that must wait."""
        session, write, size = self._session, self._encoding.write, sum(map(len, self._replies))
        done: list[bytes] = []
        codes: list[str] = []
        for request in self._requests[len(self._replies) :]:
            try:
                if isinstance(request, Invalid):
                    raise request.error
                if session.peer.closing:
                    raise Refused("unavailable", "the connection is closing, and this request was not run")
                if size > _REPLY_BUDGET:
                    raise Refused("too_large", "the replies would pass 1 MiB: send the rest in another frame")
                reply = session.run(request)
                if not isinstance(reply, Reply):
                    return done, codes, reply
            except (Refused, GameError) as error:
                reply = self._refusal(error)
                codes.append(reply.error.code)
            reply.id = request.id
            done.append(write(reply))
            size += len(done[-1])
        return done, codes, None

    async def _wait_for(self, later: Callable[[], Awaitable[_T]]) -> _T | Refusal:
        async def guarded() -> _T | Refusal | Exception:
            try:
                return await later()
            except (Refused, GameError) as error:
                return self._refusal(error)
            except Damaged as error:
                log.warning("a wallet is damaged: run `sapper reconcile`", detail=str(error))
                return Unavailable("this wallet's record is damaged: tell the operator")
            except Exception as error:
                return error

        # Timeouts need a task, which a frame doesn't otherwise have.
        result = await self._session.services.store.tasks.spawn(guarded())
        if isinstance(result, Exception):
            raise result
        return result

    def _add(self, reply: Reply) -> None:
        if isinstance(reply, Refusal):
            self._session.services.results.figures.errors[reply.error.code] += 1
        reply.id = self._requests[len(self._replies)].id
        self._replies.append(self._encoding.write(reply))

    def _refusal(self, error: Refused | GameError) -> Refusal:
        if isinstance(error, GameError):
            # It was met outside a move, and so changes no round.
            log.seldom("a game has a mistake", detail=str(error))
            error = Refused("game_error", "the game has a mistake, which the server's log names")
        reply, session = Refusal.of(error), self._session
        if error.code == "store_full" and session.cashier:
            # The seed may have changed, and a client takes a new commitment from where it finds a balance.
            reply.balance, reply.commitment = session.cashier.wallet.balance, session.solo.commitment
        return reply
