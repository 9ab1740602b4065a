"""From a frame of requests to a frame of replies.

Requests run in stretches, each up to one that must wait. What a stretch changed is stored in one write, whose
callback goes on with the next, or sends the replies. So an ordinary move needs no task and no future.
"""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Protocol

from msgspec import UNSET

from sapper_engine.errors import GameError, Refused
from sapper_engine.protocol import requests
from sapper_engine.protocol.encoding import Encoding, Invalid, read_frame
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import Refusal, Reply, Signed
from sapper_server.errors import Replaced, StoreFull, Unavailable
from sapper_server.monitoring import log
from sapper_server.play.peer import Peer
from sapper_server.play.share import Share
from sapper_server.sessions.player import Player, not_run
from sapper_server.sessions.rate import Bucket
from sapper_server.sessions.services import Later, Services
from sapper_server.store.books.ledger import Damaged

_Request = requests.AnyRequest | Invalid

# Once a frame's replies pass this, the rest of its batch is refused. No one reply is as long again,
# so a frame stays under 1 MiB. A receipt makes a reply so many times as long.
_REPLY_BUDGET, _GROWTH_BY_RECEIPT = 512 * 1024, 4
# So many refusals for its rate, without a pause, close a connection.
_PATIENCE_WITH_FLOODS = 200
# What a request that must wait is charged for its task and its calls to Redis, which no clock sees.
_WAITING_SECONDS = 0.0005
# The same for a receipt, which is signed as Redis answers.
_SIGNING_SECONDS = 0.0001
# After so long, a request for figures lets later frames be answered first.
_HOLD_UP_SECONDS = 0.25


class Sender(Protocol):
    """The session whose frame it is."""

    services: Services
    peer: Peer
    share: Share
    bucket: Bucket | None
    player: Player | None

    def run_as_stranger(self, request: requests.AnyRequest) -> Reply | Later: ...


class Batch:
    __slots__ = (
        "_data", "_encoding", "_is_array", "_is_aside", "_later", "_requests", "_session", "_size",
        "_stretch", "_written",
    )  # fmt: skip

    def __init__(self, session: Sender, data: bytes, encoding: Encoding) -> None:
        self._session, self._data, self._encoding = session, data, encoding
        self._requests: list[_Request] = []
        self._is_array = self._is_aside = False
        # The replies so far, of which those of this stretch have yet to be stored.
        self._written: list[bytes] = []
        self._stretch: list[Reply] = []
        self._size = 0
        self._later: Later | None = None

    def begin(self) -> None:
        session = self._session
        nesting = session.services.settings.limits.frame_nesting
        self._requests, self._is_array = read_frame(self._data, self._encoding, nesting)
        if session.player:
            session.player.cashier.turned_down = False
        else:
            session.peer.encoding = self._encoding
        if session.bucket:
            self._limit(session.bucket)
        self._run()

    def _limit(self, bucket: Bucket) -> None:
        """All at once, since a limit that lifted in mid-frame would skip one move and make the next."""
        for place, request in enumerate(self._requests):
            if not bucket.take(request.rounds if type(request) is requests.Repeat else 1):
                refusal = bucket.refusal("requests", len(self._requests) - place)
                self._requests[place:] = [Invalid(each.id, refusal) for each in self._requests[place:]]
                return

    def _run(self) -> None:
        """Up to the end of the stretch, or of the slice of time."""
        session, written = self._session, self._written
        player = session.player
        try:
            while len(written) < len(self._requests):
                # A table may have changed the wallet, which must be stored before it is shown.
                if player and player.member and player.member.is_settling:
                    self._later = partial(_after_settling, player, self._requests[len(written)], self._answer)
                    break
                answer = self._answer(self._requests[len(written)])
                if not isinstance(answer, Reply):
                    self._later = answer
                    break
                self._add(answer)
                if len(written) < len(self._requests) and session.share.is_spent():
                    return session.share.run(self._run)
            return self._store()
        except Exception as error:
            return self._fail(error)

    def _answer(self, request: _Request) -> Reply | Later:
        session = self._session
        try:
            if isinstance(request, Invalid):
                raise request.error
            if session.peer.closing:
                raise not_run()
            if self._size > _REPLY_BUDGET:
                raise Refused("too_large", "the replies would pass 1 MiB: send the rest in another frame")
            return session.player.run(request) if session.player else session.run_as_stranger(request)
        except (Refused, GameError) as error:
            return self._refusal(error)

    def _refusal(self, error: Refused | GameError) -> Refusal:
        if isinstance(error, GameError):
            # It was met outside a move, and so changes no round.
            log.seldom("a game has a mistake", detail=str(error))
            error = Refused("game_error", "the game has a mistake, which the server's log names")
        reply = Refusal.of(error)
        if error.code == "store_full" and (player := self._session.player):
            # The seed may have changed, and a client takes a new commitment from where it finds a balance.
            reply.balance, reply.commitment = player.cashier.wallet.balance, player.solo.seeds.commitment
        return reply

    def _add(self, reply: Reply) -> None:
        reply.id = self._requests[len(self._written)].id
        self._written.append(written := self._encoding.write(reply))
        self._stretch.append(reply)
        if self._is_array:
            player = self._session.player
            self._size += len(written) * (_GROWTH_BY_RECEIPT if player and player.outlet.signs else 1)

    def _store(self) -> None:
        if (player := self._session.player) and player.cashier.is_changed and not self._is_aside:
            player.cashier.store(self._stored)
        else:
            self._stored(None)

    def _stored(self, error: Exception | None) -> None:
        player = self._session.player
        if player and isinstance(error, StoreFull):
            # The stretch is run again, with every stake refused.
            self._take_back()
            player.solo.forget_turned_down()
            self._session.share.run(self._run)
        elif error:
            self._fail(error)
        else:
            try:
                self._go_on(player)
            except Exception as bug:
                self._fail(bug)

    def _go_on(self, player: Player | None) -> None:
        session = self._session
        for place, reply in enumerate(self._stretch, len(self._written) - len(self._stretch)):
            # Which moves are refused tells when a round was lost, so they are counted only now.
            if type(reply) is Refusal:
                session.services.results.figures.errors[reply.error.code] += 1
            if player and player.outlet.signs and _needs_receipt(reply):
                self._sign(player, place, reply)
        self._stretch.clear()
        if later := self._later:
            self._later = None
            session.share.charge(_WAITING_SECONDS)
            session.services.store.tasks.spawn(self._wait_for(later))
        elif len(self._written) < len(self._requests):
            session.share.run(self._run)
        else:
            self._send()

    def _sign(self, player: Player, place: int, reply: Reply) -> None:
        assert isinstance(reply, Signed)
        reply.receipt = player.outlet.sign(self._requests[place], reply)
        self._written[place] = self._encoding.write(reply)
        self._session.share.charge(_SIGNING_SECONDS)

    async def _wait_for(self, later: Later) -> None:
        stepping_aside = None
        if self._may_step_aside():
            stepping_aside = asyncio.get_running_loop().call_later(_HOLD_UP_SECONDS, self._step_aside)
        try:
            reply = await later()
        except (Refused, GameError) as error:
            reply = self._refusal(error)
        except Exception as error:
            return self._fail(error)
        finally:
            if stepping_aside:
                stepping_aside.cancel()
        return self._session.share.run(partial(self._finish_waiting, reply))

    def _finish_waiting(self, reply: Reply) -> None:
        try:
            self._add(reply)
            self._store()
        except Exception as error:
            self._fail(error)

    def _may_step_aside(self) -> bool:
        """A client that has given an `id` can tell whose reply it is."""
        request = self._requests[0]
        is_slow = isinstance(request, requests.Odds | requests.Guide) or getattr(request, "outlook", False)
        is_alone = not self._is_array and self._encoding is self._session.peer.encoding
        return is_slow and is_alone and request.id is not None

    def _step_aside(self) -> None:
        self._is_aside = True
        self._session.peer.reply(None)

    def _take_back(self) -> None:
        del self._written[len(self._written) - len(self._stretch) :]
        self._stretch.clear()
        self._later = None

    def _fail(self, error: Exception) -> None:
        if isinstance(error, Damaged):
            log.warning("a wallet is damaged: run `sapper reconcile`", detail=str(error))
            error = Unavailable("this wallet's record is damaged: tell the operator")
        if isinstance(error, Unavailable | Replaced):
            self._session.peer.close(*error.closing)
        else:
            log.bug("a frame failed", error)
            self._session.peer.close(CloseCode.BUG, "the server failed")
            error = Unavailable("the server failed: `history` will have the outcome")
        self._take_back()
        while len(self._written) < len(self._requests):
            self._add(Refusal.of(Refused("unavailable", str(error))))
        self._go_on(None)

    def _send(self) -> None:
        session = self._session
        frame = self._encoding.join(self._written) if self._is_array else self._written[0]
        if self._is_aside:
            session.peer.tell((frame, frame))
        else:
            session.peer.reply(frame)
        if session.player and not session.player.outlet.is_open:
            session.player.outlet.open()
        if session.bucket and session.bucket.refusals > _PATIENCE_WITH_FLOODS:
            session.peer.close(CloseCode.LIMIT, "too many requests, again and again")


async def _after_settling(
    player: Player, request: _Request, answer: Callable[[_Request], Reply | Later]
) -> Reply:
    if player.member:
        await player.patiently(player.member.settled)()
    found = answer(request)
    return found if isinstance(found, Reply) else await found()


def _needs_receipt(reply: Reply) -> bool:
    return isinstance(reply, Signed) and (reply.ok or getattr(reply, "balance", UNSET) is not UNSET)
