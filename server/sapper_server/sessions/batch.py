"""From a frame of requests to a frame of replies.

Requests run in stretches, each up to one that must wait. What a stretch changed is stored in one write, whose
callback goes on with the next, or sends the replies.
"""

import asyncio
from functools import partial
from typing import Protocol

from sapper_engine.errors import Refused
from sapper_engine.protocol import requests
from sapper_engine.protocol.encoding import Encoding, Invalid
from sapper_engine.protocol.errors import CloseCode
from sapper_engine.protocol.replies import Refusal, Reply, Signed, TableReply
from sapper_server.errors import StoreFull
from sapper_server.play.peer import Peer
from sapper_server.play.share import Share
from sapper_server.sessions.player import Player, not_run
from sapper_server.sessions.rate import Bucket
from sapper_server.sessions.refusals import REFUSALS, give_up, refusal_for
from sapper_server.sessions.services import Later, Services

Request = requests.AnyRequest | Invalid

# Once a frame's replies pass this, the rest of its batch is refused. No one reply is as long again,
# so a frame stays under 1 MiB. A receipt makes a reply so many times as long, at most.
_REPLY_BUDGET, _GROWTH_BY_RECEIPT = 512 * 1024, 4
# What a request that must wait is charged for its task and its calls to Redis, which no clock sees.
_WAITING_SECONDS = 0.0005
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

    def check_clocks(self) -> None: ...


class Batch:
    def __init__(self, session: Sender, found: list[Request], is_array: bool, encoding: Encoding) -> None:
        self._session, self._requests, self._is_array, self._encoding = session, found, is_array, encoding
        # The replies so far, of which those of this stretch have yet to be stored.
        self._written: list[bytes] = []
        self._stretch: list[Reply] = []
        self._size = 0
        self._later: Later | None = None
        self._is_aside = False

    def run(self) -> None:
        """Up to the end of the stretch, or of the slice of time."""
        session, waiting = self._session, self._requests[len(self._written) :]
        try:
            for request in waiting[:-1]:
                if not isinstance(answer := self._answer(request), Reply):
                    return self.take(answer)
                self._add(answer)
                if session.share.is_spent():
                    return session.share.run(self.run)
            return self.take(self._answer(waiting[-1]))
        except Exception as error:
            return self._fail(error)

    def take(self, answer: Reply | Later) -> None:
        """The answer that ends a stretch."""
        if isinstance(answer, Reply):
            self._add(answer)
        else:
            self._later = answer
        # Once it has stepped aside, what has changed is another frame's.
        if (player := self._session.player) and player.cashier.is_changed and not self._is_aside:
            player.cashier.store(self.go_on)
        else:
            self.go_on(None)

    def meet(self, error: Exception) -> None:
        """What a request has raised in place of such an answer."""
        if isinstance(error, REFUSALS):
            self.take(refusal_for(error, self._session.player))
        else:
            self._fail(error)

    def go_on(self, error: Exception | None) -> None:
        """Redis has answered for the stretch."""
        session = self._session
        if session.player and isinstance(error, StoreFull):
            # It is run again, with every stake refused.
            self._take_back()
            session.player.solo.forget_turned_down()
        elif error:
            return self._fail(error)
        self._vouch()
        if later := self._later:
            self._later = None
            session.share.charge(_WAITING_SECONDS)
            session.services.store.tasks.spawn(self._wait_for(later))
        elif len(self._written) < len(self._requests):
            session.share.run(self.run)
        else:
            self._send()
        return None

    def _answer(self, request: Request) -> Reply | Later:
        session = self._session
        try:
            if isinstance(request, Invalid):
                raise request.error
            if session.peer.closing:
                raise not_run()
            if self._size > _REPLY_BUDGET:
                raise Refused("too_large", "the replies would pass 1 MiB: send the rest in another frame")
            return session.player.run(request) if session.player else session.run_as_stranger(request)
        except REFUSALS as error:
            return refusal_for(error, session.player)

    def _add(self, reply: Reply) -> None:
        reply.id = self._requests[len(self._written)].id
        self._written.append(written := self._encoding.write(reply))
        self._stretch.append(reply)
        player = self._session.player
        self._size += len(written) * (_GROWTH_BY_RECEIPT if player and player.outlet.signs else 1)

    def _vouch(self) -> None:
        """Count the stretch's refusals, which tell when a round was lost, and sign what is to be signed."""
        player, errors = self._session.player, self._session.services.results.figures.errors
        for place, reply in enumerate(self._stretch, len(self._written) - len(self._stretch)):
            if type(reply) is Refusal:
                errors[reply.error.code] += 1
            if player and player.outlet.signs and isinstance(reply, Signed) and reply.needs_receipt:
                reply.receipt = player.sign(self._requests[place], reply)
                self._written[place] = self._encoding.write(reply)
        self._stretch.clear()

    async def _wait_for(self, later: Later) -> None:
        loop, share = asyncio.get_running_loop(), self._session.share
        timer = loop.call_later(_HOLD_UP_SECONDS, self._step_aside) if self._may_step_aside() else None
        try:
            if isinstance(answer := await later(), TableReply):
                # If it waited for its turn, a round's end could overtake it, and its balance would be old.
                self.take(answer)
            else:
                share.run(partial(self.take, answer))
        except Exception as error:
            self.meet(error)
        finally:
            if timer:
                timer.cancel()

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
        unknown = give_up(error, self._session.peer)
        self._take_back()
        while len(self._written) < len(self._requests):
            self._add(Refusal.of(unknown))
        self.go_on(None)

    def _send(self) -> None:
        session = self._session
        frame = self._encoding.join(self._written) if self._is_array else self._written[0]
        if self._is_aside:
            session.peer.tell((frame, frame))
        else:
            session.peer.reply(frame)
        if session.player and not session.player.outlet.is_open:
            session.player.outlet.open()
        # A connection that always has a frame running would never be checked otherwise.
        session.check_clocks()
        if session.bucket and session.bucket.is_flooded:
            session.peer.close(CloseCode.LIMIT, "too many requests, again and again")
