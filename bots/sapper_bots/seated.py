"""A bot at a table. It acts on the table's events, and is refereed once the board's seed is out."""

import asyncio
import math
import random
import time

from msgspec.structs import replace

from sapper_bots.errors import ConnectionLost, TimedOut, excerpt
from sapper_bots.faults import Incident
from sapper_bots.job import Scoreboard
from sapper_bots.party import Party
from sapper_bots.planner import Planner
from sapper_bots.seat_referee import SeatReferee
from sapper_bots.wallet import Wallet
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.protocol.shapes import Table
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.view import View

# How often a bot that is waiting looks whether the run was interrupted.
_LOOK_SECONDS = 0.25
# The table has moved on, and its next event says how.
_TOO_LATE = ("not_your_turn", "stale_commitment", "no_table")
_NEED_NO_PROOF = (*REFUNDED, Status.FORFEITED)


class SeatedBot:
    def __init__(
        self, scoreboard: Scoreboard, wallet: Wallet, party: Party, row: int, planner: Planner
    ) -> None:
        self._scoreboard = scoreboard
        self._wallet = wallet
        self._party = party
        self._row = row
        self._rules, self._policy = planner.rules, planner.policy
        self._referee: SeatReferee | None = None
        self._counts = False
        self._picked_after, self._reveals_seen = -1, 0
        # The wallet's newest round before the one in play.
        self._newest: object = None
        self._moved_at = time.monotonic()
        party.players[self] = wallet.player.id

    async def play(self) -> None:
        while True:
            try:
                return await self._play_seated()
            except ConnectionLost as loss:
                await self._recover(loss)

    async def _sit(self) -> Table:
        rules, wallet = self._rules, self._wallet
        if wallet.is_at_table:
            await self._ask("stand")
        wallet.forget_events()
        self._party.players[self], self._moved_at = wallet.player.id, time.monotonic()
        table = await wallet.sit(self._party.table, rules.name, **rules.options)
        if (table.game, table.options, table.settings) != (
            rules.name,
            rules.options,
            rules.variant.settings,
        ):
            raise SapperError(f"table {quoted(table.name)} plays {excerpt((table.game, table.options))}")
        return table

    async def _play_seated(self) -> None:
        party, table = self._party, await self._sit()
        # Among people a round can take minutes, so there an interrupted bot doesn't see it out.
        while party.fills_table or not self._scoreboard.outcome.interrupted:
            if self._referee and table.commitment != self._referee.commitment:
                await self._conclude(self._referee)
            if self._referee:
                await self._move(self._referee, table)
                table = await self._next_table(table, _LOOK_SECONDS)
            elif party.plays():
                table = await self._enter_when_ready(table)
            else:
                break
        # Standing up banks an open round, where hanging up would forfeit it.
        in_round, self._referee = self._referee, None
        await self._ask("stand")
        if in_round:
            self._wallet.counted = self._wallet.balance

    async def _next_table(self, table: Table, seconds: float) -> Table:
        """The table after its next change, or as it was if none comes in this time."""
        self._check_clock(table)
        event = await self._wallet.next_event(seconds)
        if event is None:
            return table
        if event.event == "table_closed":
            raise ConnectionLost("the table has closed")
        if event.round and event.round.id != self._newest and self._referee:
            self._referee.shown = event.fields["round"]
        if not self._party.fills_table:
            self._moved_at = time.monotonic()
        return event.table or replace(table)

    def _check_clock(self, table: Table) -> None:
        """Bots never dawdle, so their own table must get on. People get the time that the table shows."""
        waited, allowed = time.monotonic() - self._moved_at, self._scoreboard.job.timeout
        if not self._party.fills_table:
            allowed += (table.seconds_left or 0) if self._referee else math.inf
        if waited > allowed:
            raise TimedOut(f"the table stood still for {waited:.0f} s")

    async def _enter_when_ready(self, table: Table) -> Table:
        wallet, party = self._wallet, self._party
        while (newer := await self._next_table(table, 0)) is not table:
            table = newer
        party.avoid_strangers(table)
        if party.fills_table and table.name != party.table:
            return await self._sit()
        if table.phase != "staking":
            return await self._next_table(table, _LOOK_SECONDS)
        if not wallet.can_pay(self._rules.stake):
            await wallet.top_up(self._rules.stake)
            return table if wallet.is_at_table else await self._sit()
        referee = SeatReferee(self._rules, table, wallet.player.id, wallet.balance)
        if board := await party.meet(wallet.player.id, table, referee.client_seed, _LOOK_SECONDS):
            referee.board = board
            await self._enter(referee)
        return table

    async def _enter(self, referee: SeatReferee) -> None:
        self._referee, self._counts = referee, self._party.counts(self._row)
        self._picked_after, self._reveals_seen, self._moved_at = -1, 0, time.monotonic()
        self._offer(referee)
        seeds = {"client_seed": referee.client_seed, "commitment": referee.commitment}
        if not await self._ask("enter", stake=self._rules.stake, **seeds):
            referee.judge_unproved(None, self._wallet.balance)
            # An entry that came too late may be in the history, as withdrawn.
            self._newest = (await self._wallet.newest_round() or {}).get("id")
            self._finish(None, "unstarted")
            await self._wallet.back_off(ConnectionLost("its entry was refused"))

    def _offer(self, referee: SeatReferee) -> bool:
        """Ask the policy, and say whether it plays on."""
        choices = self._policy.choices(View(self._rules, referee.state, len(referee.revealed)))
        if choices:
            referee.board.offers[len(referee.revealed)].append(choices)
        return bool(choices)

    async def _move(self, referee: SeatReferee, table: Table) -> None:
        referee.witness(table)
        me = self._wallet.player.id
        seat = next((seat for seat in table.seats if seat.id == me), None)
        if self._reveals_seen < len(table.revealed) <= len(self._rules.names):
            self._reveals_seen, self._moved_at = len(table.revealed), time.monotonic()
        if seat is None or seat.status != "open" or table.phase == "staking":
            return
        referee.follow(table, seat.quote)
        reveals, board = len(referee.revealed), referee.board
        if table.phase == "deciding" and reveals not in referee.banks:
            bank = referee.banks[reveals] = not self._offer(referee)
            await self._ask("bank" if bank else "stay")
        elif table.picker == me and reveals > self._picked_after:
            # Any of the board's policies may speak, so the server gains nothing by choosing the picker.
            # Even where all would bank at once, someone has to pick first.
            choices = random.choice(board.offers[reveals] or [table.eligible])
            self._picked_after, cell = reveals, board.picks.setdefault(reveals, random.choice(choices))
            await asyncio.sleep(self._scoreboard.job.pause)
            await self._ask("reveal", cell=cell)

    async def _ask(self, op: str, **fields: object) -> bool:
        while True:
            try:
                await self._wallet.request(op, **fields)
            except Refused as refusal:
                # Once its table has closed, a move is taken for a solo one, and finds no round.
                if refusal.code in _TOO_LATE or (refusal.code == "no_round" and not self._wallet.is_at_table):
                    return False
                if self._referee and op != "enter" and refusal.code != "rate_limited":
                    raise self._referee.foul(f"a legal `{op}` was refused: {refusal}") from None
                await self._wallet.wait_out(refusal)
            else:
                return True

    async def _conclude(self, referee: SeatReferee) -> None:
        record = await self._wallet.newest_round()
        if record is None or record.get("id") == self._newest:
            raise referee.foul("a round that the bot entered is not in its history")
        played, fault = self._judge(referee, record)
        self._wallet.cuts = 0
        if fault and not self._scoreboard.job.allow_faults:
            raise referee.foul(f"a round was {fault} against the bot's will")
        self._finish(played, fault)

    def _judge(self, referee: SeatReferee, record: Fields) -> tuple[Round | None, str | None]:
        """The round, and what became of it if the policy did not play it out on the board that was due."""
        status, balance = record.get("status"), self._wallet.balance
        if "proof" not in record and status in _NEED_NO_PROOF:
            played = referee.judge_unproved(record, balance)
        else:
            played = referee.judge(record, balance)
        self._newest = record.get("id")
        self._wallet.settled(record, balance)
        if played is None or not referee.was_played_out(played):
            return played, status
        return played, "redrawn" if referee.lacks_a_seed else None

    def _finish(self, played: Round | None, fault: str | None, incident: Incident | None = None) -> None:
        scoreboard, referee, self._referee = self._scoreboard, self._referee, None
        self._moved_at = time.monotonic()
        if fault or incident:
            scoreboard.outcome.faults[fault or str(played and played.status)] += 1
        if referee and played and not fault:
            scoreboard.outcome.unproved += referee.board.client_seed is None
            if self._counts:
                scoreboard.count(self._row, played)
        elif self._counts:
            scoreboard.drop(self._row, played, incident)

    async def _recover(self, loss: ConnectionLost) -> None:
        job, wallet, referee = self._scoreboard.job, self._wallet, self._referee
        if not job.allow_faults:
            raise referee.foul(f"a round was cut off: {loss}") if referee else loss
        incident = self._scoreboard.cut_off(self)
        await wallet.back_off(loss)
        if referee is None:
            await wallet.resume()
            return None
        deadline = time.monotonic() + job.patience
        # The others may still be playing the board, whose seed is secret until they have done.
        while (record := await wallet.recover(job.patience)) and record.get("id") != self._newest:
            if "proof" in record or record.get("status") in _NEED_NO_PROOF or time.monotonic() > deadline:
                return self._finish(*self._judge(referee, record), incident)
            await asyncio.sleep(_LOOK_SECONDS)
        referee.judge_unproved(None, wallet.balance)
        return self._finish(None, "unstarted", incident)
