"""The loop that plays at a table, for bots, load tests and people alike. It acts on the table's events."""

import random
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from sapper_bots.client.asynchronous import Client
from sapper_bots.client.session import read_history
from sapper_bots.errors import ConnectionLost, TimedOut, Unseated, excerpt
from sapper_bots.referee.referee import Referee, Ruling
from sapper_bots.referee.table import SeatNotes, SharedBoard
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.maths.policy import Policy
from sapper_engine.protocol.shapes import Seat, Table
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import View

# What a seat that has entered is to do next. `over` means that its board has ended.
Turn = Literal["wait", "pick", "decide", "over"]

# How long one look for news lasts.
LOOK_SECONDS = 0.25
# The table has moved on or closed, and its next event says how.
_TOO_LATE = ("not_your_turn", "stale_commitment", "no_table", "no_round")


class SeatedPlayer:
    """After `sit`, each round is: `new_round`, `enter`, `next_turn` until it is over, and `judge`."""

    table: Table
    referee: Referee
    _notes: SeatNotes

    def __init__(self, client: Client, timeout: float) -> None:
        """`timeout` is how long a table may stand still."""
        self.client = client
        self._timeout = timeout
        self._newest: object = None
        self._is_in = False

    async def sit(self, name: str, rules: Rules) -> None:
        """At a table that has these rules, or is opened with them."""
        while await self.client.next_event(0):
            pass
        await self._read_newest()
        self.table = table = await self.client.sit(name, rules.name, **rules.options)
        self._is_in = False
        if (table.game, table.options, table.settings) != (rules.name, rules.options, rules.variant.settings):
            await self.stand()
            raise SapperError(f"table {quoted(table.name)} plays {excerpt((table.game, table.options))}")

    async def stand(self) -> None:
        """This banks an open round, where hanging up would forfeit it."""
        self._is_in = False
        with _unless_too_late():
            await self.client.stand()

    async def follow(self, seconds: float = LOOK_SECONDS) -> bool:
        """Take in the table's next event, if one comes in this time."""
        if (event := await self.client.next_event(seconds)) is None:
            return False
        if event.event == "table_closed":
            if event.fields.get("reason") == "idle":
                raise Unseated("you let two rounds pass, and a newcomer has taken your seat")
            raise ConnectionLost("the table has closed")
        if self._is_in and event.round and event.round.id != self._newest:
            self.referee.shown = event.fields["round"]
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

    def new_round(self, rules: Rules) -> Referee:
        """Choose a seed for the board that the table shows."""
        self._notes = SeatNotes(self.client.player.id, [seat.id for seat in self.table.seats], self._newest)
        self.referee = Referee(rules, self.table.commitment, self.client.balance, self._notes)
        self._picked_after, self._reveals, self._moved_at = -1, 0, time.monotonic()
        return self.referee

    async def enter(self) -> bool:
        """False if it came too late."""
        # Until we hear otherwise: a caller who stops waiting for the reply may still be in.
        self._is_in = True
        self._is_in = await self._ask(**self.referee.opening())
        return self._is_in

    async def next_turn(self) -> Turn:
        """Wait a little for the table to change."""
        changed, table, notes = await self.follow(), self.table, self._notes
        if table.commitment != self.referee.commitment:
            return "over"
        self._check_clock(changed)
        # The end of the player's round is told before the table shows it.
        if not self.referee.watch(table) or self.referee.shown:
            return "wait"
        made = len(self.referee.moves)
        if table.phase == "deciding":
            return "wait" if made in notes.banks else "decide"
        return "pick" if table.picker == notes.player and made > self._picked_after else "wait"

    async def pick(self, cell: int) -> None:
        self._picked_after = len(self.referee.moves)
        # A pick that one of the board's bots has made stands, even if the server asks another.
        await self._ask("reveal", cell=self._notes.board.picks.setdefault(self._picked_after, cell))

    async def decide(self, *, bank: bool) -> None:
        self._notes.banks[len(self.referee.moves)] = bank
        await self._ask("bank" if bank else "stay")

    async def judge(self) -> Ruling:
        """The history has the board's proof. An entry that came too late may be there too, as withdrawn."""
        history, was_in, self._is_in = await self._read_newest(), self._is_in, False
        return self.referee.judge_record(history if was_in else [], self.client.balance)

    async def play(
        self,
        policy: Policy,
        pick: Callable[["SeatedPlayer", int], Awaitable[None]] = pick,
        stays: Callable[[], bool] = lambda: True,
    ) -> bool:
        """Enter, and play the board by a policy. False if the player gave up on it, as `stays` said to."""
        self._offer(policy)
        turn: Turn = "wait" if await self.enter() else "over"
        while turn != "over" and stays():
            if (turn := await self.next_turn()) == "decide":
                await self.decide(bank=not self._offer(policy))
            elif turn == "pick":
                # Any of the board's policies may speak, so the server gains nothing by choosing the picker.
                # Even where all would bank at once, someone has to pick first.
                offers = self._notes.board.offers[len(self.referee.moves)] or [self.table.eligible]
                await pick(self, random.choice(random.choice(offers)))
        return turn == "over"

    def _offer(self, policy: Policy) -> bool:
        """Ask the policy, and say whether it plays on."""
        referee, made = self.referee, len(self.referee.moves)
        if choices := policy.choices(View(referee.rules, referee.state, made)):
            self._notes.board.offers[made].append(choices)
        return bool(choices)

    def _check_clock(self, changed: bool) -> None:
        """Bots never dawdle, so their own table must get on. People get the time that the table shows."""
        table, among_people = self.table, self._notes.board.digests is None
        if (among_people and changed) or self._reveals < len(table.revealed) <= len(self.referee.rules.names):
            self._reveals, self._moved_at = len(table.revealed), time.monotonic()
        waited = time.monotonic() - self._moved_at
        if waited > self._timeout + ((table.seconds_left or 0) if among_people else 0):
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

    async def _read_newest(self) -> list[Fields]:
        history = await read_history(self.client)
        self._newest = history[0].get("id") if history else None
        return history


@contextmanager
def _unless_too_late() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.code not in _TOO_LATE:
            raise


def share_board(players: Sequence[SeatedPlayer], table: Table) -> None:
    """For players who fill a table and have chosen their seeds. They accept no other seed or pick."""
    seeds = {player.client.player.id: player.referee.client_seed for player in players}
    board = SharedBoard([commit(seeds[seat.id]) for seat in table.seats])
    for player in players:
        player._notes.board = board
