"""A wallet's rounds across connections: the client seed, the open round, and what a lost reply had said."""

import asyncio
import os
import time
from functools import cached_property, partial
from typing import NamedTuple

from websockets.frames import CloseCode

from sapper_bots.client.session import ClientSession, growing_delays
from sapper_bots.errors import ConnectionLost, PlayedElsewhere, Replaced, RoundCut, excerpt
from sapper_bots.referee.checks import Exchange
from sapper_bots.referee.repeats import drawn_with
from sapper_bots.replies import typed
from sapper_engine.errors import SapperError
from sapper_engine.protocol import MAX_CHAIN, SUSPENDED
from sapper_engine.rules.contract import Fields

# A player has one solo commitment and one table's in view. This leaves room for a server that juggles them.
_KEPT_SEEDS = 16
# The most rounds that one page of history has.
PAGE = 100


def fresh_seed() -> str:
    return os.urandom(16).hex()


class _Step(NamedTuple):
    """A request of a solo round, and how things stood before it."""

    request: Fields
    round: Fields | None
    commitment: str
    era: str | None


class ResumingSession(ClientSession):
    # The open solo round as the server last showed it.
    open_round: Fields | None = None
    # How many seeds of a chain are still to be played.
    links = 0
    # How often a round has gone on after a lost connection.
    resumed = 0
    _at_table = False
    # Whether the open round was found waiting, and this client has made no move in it.
    _is_inherited = False
    _unanswered: _Step | None = None
    # The commitment under which the server has seen a client seed, and refused it.
    _refused_under: str | None = None

    def seed_for(self, commitment: str) -> str:
        """The client seed for a commitment. It stays the same until a round has been drawn with it.

        A server knows how a round will go once it has seen the seed. If a refusal got it another seed, it
        could refuse every round that would win.
        """
        seeds = self._seeds
        seeds[commitment] = seeds.pop(commitment, "") or fresh_seed()
        if len(seeds) > _KEPT_SEEDS:
            del seeds[next(iter(seeds))]
        return seeds[commitment]

    async def close(self, *, keep_round: bool = False) -> None:
        """Hang up. That forfeits a solo round that you are playing, unless you keep it waiting."""
        waits = keep_round or self._is_inherited
        if self.is_connected and not waits:
            self.open_round, self._at_table = None, False
        await self._hang_up(SUSPENDED if waits else CloseCode.NORMAL_CLOSURE)

    def own_round(self) -> None:
        """Treat a round that was found waiting as one's own, as a move in it would."""
        self._is_inherited = False

    async def clear_the_way(self) -> None:
        """Before a seed is chosen: have a live commitment, and end any round that was left by another."""
        await self._live_connection()
        if self.open_round and self._is_inherited:
            await self._keep_greeting(self._patience, replace=self.welcome.get("connection"), resume=False)
            if isinstance(ended := self.welcome.get("round"), dict):
                self.notify(f"a round that was waiting in this wallet is {excerpt(ended.get('status'))}")

    async def hold_links(self, rounds: int) -> None:
        """Have a commitment that fixes so many rounds. A chain is kept while it lasts, as a seed is."""
        if self.links < rounds:
            await self.patiently(lambda: self._ask_until_answered({"op": "chain", "rounds": MAX_CHAIN}))

    async def ask_on_chain(self, request: Fields) -> Fields:
        """A chain ends with its connection, so this request is made on no other."""
        return await self.patiently(lambda: self._ask(self._current_connection(), request))

    async def recall(self, request: Fields) -> list[Exchange]:
        """Come back after a `repeat` that got no reply, and read the history as far back as its rounds go."""
        pages, found = list[Exchange](), 0
        ask: Fields = {"op": "history", "limit": PAGE}
        while found < request["rounds"]:
            pages.append((ask, page := await self.patiently(partial(self._ask_until_answered, ask))))
            records = typed(page.get("rounds"), list[Fields])
            ours = drawn_with(request["client_seed"], records)
            if self.open_round or ours != records[: len(ours)]:
                raise PlayedElsewhere("another connection has played on in this wallet")
            if not ours or ours != records:
                break
            ask, found = ask | {"before": ours[-1].get("id")}, found + len(ours)
        return pages

    async def advance(self, request: Fields) -> Fields:
        """Make a request of a solo round, once. If the connection is lost, resume and go on.

        Raises `RoundCut` if something else has become of the round by then.
        """
        step = self._unanswered
        if step is None or step.request != request or self.is_connected:
            step = _Step(request, self.open_round, self.commitment, self.era)
        deadline, delays, welcome = None, growing_delays(), self.welcome
        while True:
            try:
                # Another task, such as one that waits for events, may have reconnected first.
                if not self.is_connected or self.welcome is not welcome:
                    answer, welcome = await self._resume(step), self.welcome
                    self.resumed += 1
                    if answer:
                        return answer
                self._unanswered, self._is_inherited = step, False
                return await self._ask(self._current_connection(), request)
            except (Replaced, RoundCut, PlayedElsewhere):
                raise
            except ConnectionLost:
                if deadline is None:
                    deadline = time.monotonic() + self._patience
                elif time.monotonic() < deadline:
                    await asyncio.sleep(next(delays))
                else:
                    raise

    @cached_property
    def _seeds(self) -> dict[str, str]:
        return {}

    async def _mend_line(self) -> None:
        async with self._connecting:
            if failure := self._current_connection().core.failure:
                await super()._come_back(failure)

    async def _ask_until_answered(self, request: Fields) -> Fields:
        """For a request that does no harm if it runs twice."""
        deadline, delays = time.monotonic() + self._patience, growing_delays()
        while True:
            try:
                await self._mend_line()
                return await self._ask(self._current_connection(), request)
            except ConnectionLost as loss:
                if isinstance(loss, Replaced) or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(next(delays))

    async def _resume(self, step: _Step) -> Fields | None:
        """What stands for the reply that was lost, or None if the request has still to be made."""
        await self._mend_line()
        before, now, was_sent = step.round, self.open_round, self._unanswered is step
        if before is None and step.request["op"] != "start":
            return None
        is_ours = self.commitment == step.commitment
        if is_ours and _progress(now) == _progress(before):
            return None
        record = None if is_ours and now else await self._find_ended(step)
        self._unanswered = None
        # A round that was ended for its player says why. Any other was moved on by a request.
        if (is_ours and now) or (record and "reason" not in record):
            if not was_sent:
                raise PlayedElsewhere("another connection has played on in this round")
            self._is_inherited &= record is not None
            return {"round": record or now, "balance": self.balance, "commitment": self.commitment}
        if record:
            reason = f"the connection was lost, and the round is {excerpt(record.get('status'))}"
        else:
            reason = (
                "the connection was lost, the round is not in the history, and the commitment has changed"
            )
        went_back = self.era != step.era or (record or {}).get("reason") == "store_went_back"
        raise RoundCut(reason, record, went_back)

    async def _find_ended(self, step: _Step) -> Fields | None:
        page = await self._ask(self._current_connection(), {"op": "history", "limit": 10})
        for record in typed(page.get("rounds"), list[Fields]):
            if step.round and record.get("id") == step.round.get("id"):
                return record
            if isinstance(proof := record.get("proof"), dict) and proof.get("commitment") == step.commitment:
                return record
        return None

    async def _come_back(self, failure: SapperError) -> None:
        """The caller is told only if the loss has cost a round or a seat."""
        had_place = self.open_round or self._at_table
        await super()._come_back(failure)
        if had_place and not (self.open_round or self._at_table):
            raise failure

    def _hear(self, request: Fields | None, message: Fields) -> None:
        before = self.commitment
        super()._hear(request, message)
        if request is None:
            self._at_table &= message["event"] != "table_closed"
        elif message.get("ok") is True:
            self._note(request, message)
        elif self.commitment != before or (request.get("op") != "enter" and "client_seed" in request):
            self._refused_under = before
        if self._refused_under not in (None, self.commitment):
            self._refused_under, self.links = None, 0
            self.notify("a refusal has changed the commitment, so the server gets a fresh draw")

    def _note(self, request: Fields, reply: Fields) -> None:
        op, shown = request.get("op"), reply.get("round")
        shown = shown if isinstance(shown, dict) and shown.get("status") == "open" else None
        if op == "hello":
            self._is_inherited = bool(shown) and (self._is_inherited or not self.open_round)
            self.open_round, self._at_table, self.links = shown, "table" in reply, 0
        elif op == "chain":
            self.links = int(request["rounds"])
        elif op in ("sit", "watch", "stand"):
            self._at_table = op != "stand"
        elif "round" in reply:
            self.open_round, self._unanswered, self._is_inherited = shown, None, False
        if op in ("start", "repeat", "chain"):
            self._refused_under = None
        if op in ("start", "repeat"):
            payouts = reply.get("payouts")
            self.links -= ("round" in reply) + (len(payouts) if isinstance(payouts, list) else 0)
            self._seeds.pop(request.get("commitment", ""), None)


def _progress(shown: Fields | None) -> Fields | None:
    """How a round got to its state is drawn differently for one that is resumed."""
    return shown and {name: value for name, value in shown.items() if name != "lead_up"}
