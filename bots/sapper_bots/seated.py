"""A bot at a table. It acts on the table's events, and is refereed once the board's seed is out."""

import asyncio
import random
import time
from collections.abc import Hashable

from sapper_bots.errors import ConnectionLost, TimedOut, excerpt
from sapper_bots.job import Scoreboard
from sapper_bots.party import Party
from sapper_bots.planner import Planner
from sapper_bots.replies import Table
from sapper_bots.seat_referee import SeatReferee
from sapper_bots.wallet import Wallet
from sapper_engine.errors import Refused, SapperError, quoted
from sapper_engine.game import Fields
from sapper_engine.round import REFUNDED, Round, Status
from sapper_engine.view import View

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
        self._table: Table | None = None
        self._referee: SeatReferee | None = None
        self._counts = False
        self._choices: dict[Hashable, tuple[int, ...]] = {}
        # The wallet's newest round before the one in play.
        self._newest: object = None

    async def play(self) -> None:
        while True:
            try:
                return await self._play_seated()
            except ConnectionLost as loss:
                await self._recover(loss)

    async def sit(self) -> Table:
        rules = self._rules
        self._wallet.forget_events()
        table = self._table = await self._wallet.sit(self._party.table, rules.game.name, **rules.options)
        if (table.game, table.options, table.settings) != (
            rules.game.name,
            rules.options,
            rules.game.settings,
        ):
            raise SapperError(f"table {quoted(table.name)} plays {excerpt((table.game, table.options))}")
        return table

    async def _play_seated(self) -> None:
        table: Table | None = self._table or await self.sit()
        while table is not None:
            if self._referee and table.commitment != self._referee.commitment:
                await self._conclude(self._referee)
            if self._referee:
                await self._move(self._referee, table)
            elif table.phase == "staking":
                if not self._party.plays(table.commitment):
                    break
                if not self._wallet.can_pay(self._rules.stake):
                    table = await self._top_up(table)
                    continue
                await self._enter(table)
            table = await self._next_table(table)
        # Standing up banks an open round, where hanging up would forfeit it.
        self._referee = None
        await self._ask("stand")

    async def _next_table(self, table: Table) -> Table | None:
        """None once the run is interrupted. A table whose clock is running must move on in time."""
        waited, allowed = 0.0, self._scoreboard.job.timeout + (table.seconds_left or 0)
        while not self._scoreboard.outcome.interrupted:
            event = await self._wallet.next_event(_LOOK_SECONDS)
            if event is None:
                waited += _LOOK_SECONDS
                if self._referee and waited > allowed:
                    raise TimedOut(f"the table stood still for {waited:g} s")
            elif event.table:
                return event.table
            elif event.event == "table_closed":
                raise ConnectionLost("the table has closed")
            elif event.round and event.round.id != self._newest and self._referee:
                self._referee.shown = event.fields["round"]
        return None

    async def _top_up(self, table: Table) -> Table:
        wallet = self._wallet
        await wallet.top_up(self._rules.stake)
        return table if wallet.is_at_table else await self.sit()

    async def _enter(self, table: Table) -> None:
        referee = self._referee = SeatReferee(self._rules, table.commitment, self._wallet.balance)
        self._counts, self._choices = self._party.counts(self._row), {}
        seeds = {"client_seed": referee.client_seed, "commitment": referee.commitment}
        if not await self._ask("enter", stake=self._rules.stake, **seeds):
            referee.judge_unproved(None, self._wallet.balance)
            # An entry that came too late may be in the history, as withdrawn.
            self._newest = (await self._wallet.newest_round() or {}).get("id")
            self._finish(None)

    async def _move(self, referee: SeatReferee, table: Table) -> None:
        me = self._wallet.player.id
        seat = next((seat for seat in table.seats if seat.id == me and seat.status == "open"), None)
        if seat is None or table.phase == "staking":
            return
        referee.follow(table, seat.quote)
        state, reveals = referee.state, len(referee.revealed)
        if state not in self._choices:
            self._choices[state] = self._policy.choices(View(self._rules, state))
        if table.phase == "deciding" and reveals not in referee.banks:
            bank = referee.banks[reveals] = not self._choices[state]
            await self._ask("bank" if bank else "stay")
        elif table.picker == me and reveals not in referee.picks:
            # Even a policy that would bank at once has to take its turn first.
            cell = referee.picks[reveals] = random.choice(self._choices[state] or table.eligible)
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
        played = self._judge(referee, record)
        self._wallet.cuts = 0
        if played is None:
            if not self._scoreboard.job.allow_faults:
                raise referee.foul(f"a round was {record['status']} against the bot's will")
            self._scoreboard.outcome.faults[record["status"]] += 1
        self._finish(played)

    def _judge(self, referee: SeatReferee, record: Fields) -> Round | None:
        """The round, if the policy played it out."""
        played = None
        if "proof" not in record and record.get("status") in _NEED_NO_PROOF:
            referee.judge_unproved(record, self._wallet.balance)
        else:
            played = referee.judge(record, self._wallet.balance)
        self._newest, self._wallet.counted = record.get("id"), self._wallet.balance
        self._scoreboard.receipt(self._wallet.player.id, record)
        return played if played and referee.was_played_out(played) else None

    def _finish(self, played: Round | None) -> None:
        if self._counts and self._referee and played:
            self._scoreboard.count(self._row, played, scored_from=self._referee.shown["proof"])
        elif self._counts:
            self._scoreboard.give_back(self._row)
        self._referee = None

    async def _recover(self, loss: ConnectionLost) -> None:
        job, wallet, referee = self._scoreboard.job, self._wallet, self._referee
        self._table = None
        if not job.allow_faults:
            raise referee.foul(f"a round was cut off: {loss}") if referee else loss
        await wallet.back_off(loss)
        if referee is None:
            return await wallet.resume()
        deadline = time.monotonic() + job.patience
        # The others may still be playing the board, whose seed is secret until they have done.
        while (record := await wallet.recover(job.patience)) and record.get("id") != self._newest:
            if "proof" in record or record.get("status") in _NEED_NO_PROOF or time.monotonic() > deadline:
                played = self._judge(referee, record)
                self._scoreboard.outcome.faults[record["status"]] += 1
                return self._finish(played)
            await asyncio.sleep(_LOOK_SECONDS)
        referee.judge_unproved(None, wallet.balance)
        self._scoreboard.outcome.faults["unstarted"] += 1
        return self._finish(None)
