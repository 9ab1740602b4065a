"""The loop that plays at a table, for bots, load tests and people alike. It acts on the table's events."""

import random
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from sapper_bots.client.asynchronous import Client, read_history
from sapper_bots.errors import ConnectionLost, TimedOut, Unseated, excerpt
from sapper_bots.referee.referee import Ruling
from sapper_bots.referee.table import SeatReferee, SharedBoard
from sapper_bots.replies import typed
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.maths.policy import Policy
from sapper_engine.protocol.tables import Seat, Table
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit
from sapper_engine.rules.round import REFUNDED
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import View

# What a seat that has entered is to do next. `over` means that its board has ended, or goes on without it.
Turn = Literal["wait", "pick", "decide", "over"]

# How long one look for news lasts.
LOOK_SECONDS = 0.25
# The table has moved on or closed, and its next event says how.
_TOO_LATE = ("not_your_turn", "stale_commitment", "no_table", "no_round")


class ProofPending(ConnectionLost):
    """The player has lost the table, and the board's seed is secret for as long as others play on."""


class SeatedPlayer:
    """After `sit`, each round is: `new_round`, `enter`, `next_turn` until it is over, and `judge`."""

    table: Table
    referee: SeatReferee

    def __init__(self, client: Client, timeout: float) -> None:
        """`timeout` is how long a table may stand still."""
        self.client = client
        self._timeout = timeout
        # The id of the wallet's newest round, and the `hello` of the connection on which we saw the table.
        self._newest: object = None
        self._welcome: Fields = {}
        self._is_in = self._is_seated = False

    async def sit(self, name: str, rules: Rules) -> None:
        """At a table that has these rules, or is opened with them."""
        while await self.client.next_event(0):
            pass
        self._newest = next((newest.get("id") for newest in await read_history(self.client)), None)
        self.table = table = await self.client.sit(name, rules.name, **rules.options)
        self._is_in, self._is_seated, self._welcome = False, True, self.client.welcome
        if (table.game, table.options, table.settings) != (rules.name, rules.options, rules.variant.settings):
            await self.stand()
            raise SapperError(f"table {quoted(table.name)} plays {excerpt((table.game, table.options))}")

    async def stand(self) -> None:
        self._is_in = self._is_seated = False
        with _unless_too_late():
            await self.client.stand()

    async def come_back(self, patience: float = 30) -> bool:
        """After `ConnectionLost`: whether the player still has the seat. If not, `judge` its round."""
        if not self.client.is_connected:
            await self.client.reconnect(patience)
        self._is_seated &= self.client.is_at_table
        return self._is_seated

    async def follow(self, seconds: float = LOOK_SECONDS) -> bool:
        """Take in the table's next event, if one comes in this time."""
        event = await self.client.next_event(seconds)
        await self._catch_up()
        if event is None:
            return False
        if event.event == "table_closed":
            self._is_seated = False
            if event.fields.get("reason") == "idle":
                raise Unseated("you were not playing, and a newcomer has taken your seat")
            raise ConnectionLost("the table has closed")
        if self._is_in and event.round and event.round.id != self._newest:
            self.referee.shown = event.fields["round"]
            self.referee.exchanges.append((None, event.fields))
        self.table = event.table or self.table
        return True

    @property
    def own_seat(self) -> Seat | None:
        return next((seat for seat in self.table.seats if seat.id == self.client.player.id), None)

    async def ask_to_be_waited_for(self) -> None:
        """Among quick players, an idle seat might never be in time to enter."""
        if (seat := self.own_seat) and seat.idle:
            with _unless_too_late():
                await self.client.decide(bank=False)

    def new_round(self, rules: Rules) -> SeatReferee:
        """Have a seed for the board that the table shows."""
        client, table = self.client, self.table
        self.referee = SeatReferee(
            rules, table, client.player.id, client.balance, client.seed_for(table.commitment)
        )
        self._era, self._has_entered = client.era, False
        # The turns that were taken on this connection, and whether the policy plays on, by the moves before.
        self._taken: set[tuple[Turn, int]] = set()
        self._plays_on: dict[int, bool] = {}
        self._made, self._moved_at = 0, time.monotonic()
        return self.referee

    async def enter(self) -> bool:
        """False if it came too late."""
        # Until we hear otherwise: a caller who stops waiting for the reply may still be in.
        self._is_in = self._has_entered = True
        self._is_in = await self._ask(**self.referee.opening())
        return self._is_in

    async def next_turn(self) -> Turn:
        """Wait a little for the table to change."""
        if not self._is_seated:
            return "over"
        changed, table, referee = await self.follow(), self.table, self.referee
        ours = referee.watch(table)
        if table.commitment != referee.commitment:
            return "over"
        await self._check_clock(changed)
        # The end of the player's round is told before the table shows it.
        if ours is None or referee.shown or self.client.has_unread_events:
            return "wait"
        if table.phase == "deciding":
            return "wait" if ours.decided or ("decide", len(referee.moves)) in self._taken else "decide"
        return "wait" if table.picker != ours.id or ("pick", len(referee.moves)) in self._taken else "pick"

    async def pick(self, move: int) -> None:
        self._taken.add(("pick", made := len(self.referee.moves)))
        # A pick that one of the board's bots has made stands, even if the server asks another.
        await self._ask("move", move=self.referee.board.picks.setdefault(made, move))

    async def decide(self, *, bank: bool) -> None:
        self._taken.add(("decide", made := len(self.referee.moves)))
        await self._ask("bank" if self.referee.banks.setdefault(made, bank) else "stay")

    async def judge(self) -> Ruling:
        """The history has the board's proof. An entry that came too late may be there too, as withdrawn."""
        request = {"op": "history", "limit": 1}
        page = await self.client.request("history", limit=1)
        newest = next(iter(typed(page.get("rounds"), list[Fields])), {})
        record = newest if self._is_in and newest and newest.get("id") != self._newest else None
        if record and "proof" not in self.referee.shown:
            if "proof" not in record and record.get("status") not in tuple(REFUNDED) and not self._is_seated:
                raise ProofPending("the board's proof comes once its last player is out")
            self.referee.exchanges.append((request, page))
        self._newest, self._is_in = newest.get("id"), False
        return self.referee.judge(record, self.client.balance, went_back=self.client.era != self._era)

    async def play(
        self,
        policy: Policy,
        pick: Callable[["SeatedPlayer", int], Awaitable[None]] = pick,
        stays: Callable[[], bool] = lambda: True,
    ) -> bool:
        """Enter, and play the board by a policy; or go on with it, after `come_back`.

        False if the player gave up on it, as `stays` said to.
        """
        if not self._has_entered:
            if self.referee.rules.starts_with_choice():
                self._consult(policy)
            await self.enter()
        turn: Turn = "wait" if self._is_in else "over"
        while turn != "over" and stays():
            if (turn := await self.next_turn()) == "decide":
                await self.decide(bank=not self._consult(policy))
            elif turn == "pick":
                self._consult(policy)
                # Any of the board's policies may speak, so the server gains nothing by choosing the picker.
                # Even where all would bank at once, someone has to pick first.
                offers = self.referee.board.offers[len(self.referee.moves)] or [self.table.eligible]
                await pick(self, random.choice(random.choice(offers)))
        return turn == "over"

    def _consult(self, policy: Policy) -> bool:
        """Ask the policy once in each state, and say whether it plays on."""
        referee, made = self.referee, len(self.referee.moves)
        if made not in self._plays_on:
            if choices := policy.choices(View(referee.rules, referee.state, made)):
                referee.board.offers[made].append(choices)
            self._plays_on[made] = bool(choices)
        return self._plays_on[made]

    async def _catch_up(self) -> None:
        """After a reconnection, a turn that was taken may never have arrived."""
        if self._welcome is not self.client.welcome:
            self._welcome = self.client.welcome
            if self._is_in:
                self.referee.has_gaps = True
                # Once this is answered, the table as it stands is among the events.
                await self.client.fetch_balance()
                self._taken.clear()

    async def _check_clock(self, changed: bool) -> None:
        """Bots never dawdle, so their own table must get on. People get the time that the table shows."""
        table, among_people = self.table, self.referee.board.digests is None
        if (among_people and changed) or self._made < len(table.revealed) <= len(self.referee.board.picks):
            self._made, self._moved_at = len(table.revealed), time.monotonic()
        waited = time.monotonic() - self._moved_at
        if waited > self._timeout + ((table.seconds_left or 0) if among_people else 0):
            self._is_seated = False
            await self.client.close()
            raise TimedOut(f"the table stood still for {waited:.0f} s")

    async def _ask(self, op: str, **fields: object) -> bool:
        try:
            self.referee.exchanges.append(({"op": op, **fields}, await self.client.request(op, **fields)))
        except Refused as refusal:
            if refusal.code in _TOO_LATE:
                return False
            if op == "enter" or refusal.code == "rate_limited":
                raise
            raise self.referee.foul(f"a legal `{op}` was refused: {refusal}") from None
        return True


@contextmanager
def _unless_too_late() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.code not in _TOO_LATE:
            raise


def share_board(players: Sequence[SeatedPlayer], table: Table) -> None:
    """For players who fill a table and have chosen their seeds. They accept no other seed or pick."""
    seeds = {player.client.player.id: player.referee.client_seed or "" for player in players}
    board = SharedBoard([commit(seeds[seat.id]) for seat in table.seats])
    for player in players:
        player.referee.board = board
