"""The bots at one table. They enter each board together, which leaves the server no choice of seeds."""

import asyncio
import math
import secrets
import time
from collections import defaultdict
from contextlib import suppress
from typing import Literal, NamedTuple

from sapper_bots.client.chooser import for_one_player
from sapper_bots.client.seat import ProofPending, SeatedPlayer, share_board
from sapper_bots.client.tasks import together
from sapper_bots.errors import ConnectionLost, Replaced, TimedOut, Unreachable
from sapper_bots.referee.referee import Ruling
from sapper_bots.runner.bot import Bot
from sapper_bots.runner.job import Job
from sapper_bots.runner.scoreboard import Scoreboard
from sapper_engine.errors import SapperError
from sapper_engine.maths.policy import Policy
from sapper_engine.protocol.tables import SEATS
from sapper_engine.rules.rules import Rules

_MAX_MOVES = 20
# How long the bots pause when they are not all looking at the same table.
_PAUSE_SECONDS = 0.02
_PROOF_SECONDS = 0.1


class _Member(NamedTuple):
    bot: Bot
    player: SeatedPlayer
    row: int
    rules: Rules
    policy: Policy


class _WalkedOut(Exception):
    """An interrupted bot has left a board unfinished."""


class Party:
    """Given no table to join, they fill one themselves."""

    def __init__(self, scoreboard: Scoreboard, seats: list[tuple[Bot, int]]) -> None:
        """`seats` has each bot with its row."""
        self._scoreboard, self._job = scoreboard, scoreboard.job
        self._fills_table = self._job.table is None
        self._members = []
        for bot, row in seats:
            (rules, policy), player = self._job.rows[row], SeatedPlayer(bot.client, self._job.timeout)
            self._members.append(_Member(bot, player, row, rules, for_one_player(policy)))
        self._name = _unused_name() if self._job.table is None else self._job.table
        # Since the last board: how often they have changed tables, and how long they have waited at this one.
        self._moves, self._waited = 0, 0.0

    async def play(self) -> None:
        members = self._members
        while any(self._scoreboard.schedule.has_left(member.row) for member in members):
            await together(map(self._take_seat, members))
            if not self._scoreboard.schedule.is_stopped and await self._all_are_ready():
                self._moves, self._waited = 0, 0
                await self._play_board()

    async def _take_seat(self, member: _Member) -> None:
        """Be at the party's table, able to pay, and up with its events."""
        client, player = member.bot.client, member.player
        while True:
            try:
                if not await member.bot.get_ready(member.rules.stake):
                    return
                if not client.is_at_table:
                    await player.sit(self._name, member.rules)
                while await player.follow(0):
                    pass
                return
            except ConnectionLost as loss:
                if isinstance(loss, Replaced) or not self._job.allow_faults:
                    raise
                await client.back_off(loss)

    async def _all_are_ready(self) -> bool:
        tables = [member.player.table for member in self._members]
        sights = {(table.phase, table.commitment, *(seat.id for seat in table.seats)) for table in tables}
        if len(sights) == 1 and self._fills_table:
            ours = sorted(member.bot.client.player.id for member in self._members)
            # Anyone else's seat could be the operator's.
            if sorted(seat.id for seat in tables[0].seats) != ours:
                return await self._move_on("someone else sat down")
        if len(sights) == 1 and tables[0].phase == "staking":
            return True
        await asyncio.sleep(_PAUSE_SECONDS)
        self._waited += _PAUSE_SECONDS
        if self._fills_table and self._waited > self._job.timeout:
            if not self._job.allow_faults:
                raise TimedOut(f"the table stood still for {self._waited:.0f} s")
            await self._move_on("nothing happened")
        return False

    async def _move_on(self, reason: str) -> Literal[False]:
        self._name, self._moves, self._waited = _unused_name(), self._moves + 1, 0
        if self._moves > _MAX_MOVES:
            raise SapperError(f"{reason} at {_MAX_MOVES} of the bots' tables in a row")
        await together(member.bot.client.close() for member in self._members)
        return False

    async def _play_board(self) -> None:
        players = [member.player for member in self._members]
        for member in self._members:
            member.player.new_round(member.rules)
        if self._fills_table:
            share_board(players, players[0].table)
        # Seats on one board share its luck, so a row counts only one of its seats.
        counting = {member.row: member for member in self._members}
        counts = [
            counting[each.row] is each and self._scoreboard.schedule.take_from(each.row)
            for each in self._members
        ]
        await together(map(self._see_through, self._members, counts))

    async def _see_through(self, member: _Member, counts: bool) -> None:
        with suppress(_WalkedOut):
            row = member.row if counts else None
            await member.bot.see_through(row, member.player.referee, self._play_seat(member))

    async def _play_seat(self, member: _Member) -> Ruling:
        player, client = member.player, member.bot.client
        try:
            while True:
                try:
                    if await player.play(member.policy, self._pick, self._stays):
                        return await self._judge(player)
                    await player.stand()
                    client.counted = client.balance
                    raise _WalkedOut
                except ConnectionLost as loss:
                    if isinstance(loss, Replaced) or (
                        isinstance(loss, TimedOut) and not self._job.allow_faults
                    ):
                        raise
                    await client.back_off(loss)
                    self._scoreboard.outcome.resumed += await player.come_back(self._job.patience)
        except Replaced:
            raise
        except (ConnectionLost, Unreachable) as loss:
            raise player.referee.foul(f"a round was cut off, and has not come back: {loss}") from None

    async def _judge(self, player: SeatedPlayer) -> Ruling:
        """A seat that has lost its table must wait for the proof until the others are out."""
        deadline = time.monotonic() + self._job.patience
        while time.monotonic() < deadline:
            with suppress(ProofPending):
                return await player.judge()
            await asyncio.sleep(_PROOF_SECONDS)
        raise player.referee.foul("in the history, the round has no proof")

    async def _pick(self, player: SeatedPlayer, move: int) -> None:
        await asyncio.sleep(self._job.pause)
        await player.pick(move)

    def _stays(self) -> bool:
        """Among people a round can take minutes, so there an interrupted bot doesn't see it out."""
        return self._fills_table or not self._scoreboard.outcome.interrupted


def seating(job: Job) -> list[list[int]]:
    """For each table, the row of each seat. Rows with the same options share tables."""
    groups = defaultdict(list)
    for row, (rules, _) in enumerate(job.rows):
        groups[repr(rules.options)].append(row)
    seats = job.seats or min(len(job.rows), SEATS)
    if job.table is not None:
        if len(groups) > 1 or len(job.rows) > seats:
            raise SapperError(f"{len(job.rows)} rows don't fit {seats} seats on one board")
        return [[seat % len(job.rows) for seat in range(seats)]]
    tables = []
    for rows in groups.values():
        needed = math.ceil(len(rows) / seats)
        for table in range(max(needed, min(job.connections // seats // len(groups), needed * job.rounds))):
            tables.append([rows[(table * seats + seat) % len(rows)] for seat in range(seats)])
    return tables


def _unused_name() -> str:
    return f"bots-{secrets.token_hex(6)}"
