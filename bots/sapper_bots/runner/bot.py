"""One bot: it plays rounds under the referee, and books what came of each."""

import itertools
from collections.abc import Awaitable, Iterator
from contextlib import AsyncExitStack, contextmanager

from sapper_bots.client.chooser import Chooser, Moves
from sapper_bots.client.solo import insist_on, most_staked, new_referee, play_round, repeat_rounds
from sapper_bots.errors import ConnectionLost, Replaced, Unreachable
from sapper_bots.referee.referee import Referee, Ruling
from sapper_bots.replies import as_sent
from sapper_bots.runner.bot_client import BotClient
from sapper_bots.runner.lookalikes import TerminalLookalike
from sapper_bots.runner.schedule import Turn
from sapper_bots.runner.scoreboard import Scoreboard
from sapper_engine.errors import Refused
from sapper_engine.rules.rules import Rules

# A server that still has no wallet for a bot that has waited as it was told, so often, will have none.
_WALLET_ATTEMPTS = 4
_HOUR = 3_600
# Without `allow_faults`, a server has only so long to come back.
_SHORT_PATIENCE = 10


class Bot:
    def __init__(self, scoreboard: Scoreboard, place: int, kind: type[BotClient]) -> None:
        self._scoreboard, self._job = scoreboard, (job := scoreboard.job)
        urls, first = job.urls, place % len(job.urls)
        patience = job.patience if job.allow_faults else min(job.patience, _SHORT_PATIENCE)
        name = f"{job.name} {place + 1}" if place and job.name else job.name
        self.client = kind([*urls[first:], *urls[:first]], job.timeout, patience, name, receipts=job.receipts)
        self.client.is_lasting = job.keep_tokens is not None
        self.client.on_throttle = scoreboard.throttle
        self.client.keys, self.client.notify = scoreboard.outcome.keys, scoreboard.notify

    async def get_ready(self, needed: int) -> bool:
        """Be connected and able to pay, unless the run ends first."""
        schedule = self._scoreboard.schedule
        async with AsyncExitStack() as stack:
            for attempt in itertools.count():
                try:
                    await self.client.get_ready(needed)
                    return not schedule.is_stopped
                except Refused as refusal:
                    wait = refusal.retry_after
                    if attempt == _WALLET_ATTEMPTS or wait is None or not 0 <= wait <= _HOUR:
                        raise
                self._scoreboard.throttle()
                if attempt:
                    await schedule.sleep(wait)
                else:
                    # New wallets are limited by address, so the bots ask for theirs one after another.
                    await stack.enter_async_context(self._scoreboard.wallet_queue)
                if schedule.is_stopped:
                    break
        return False

    async def play(self, turn: Turn, chooser: Chooser) -> None:
        client, scoreboard, row = self.client, self._scoreboard, turn.row
        # A staking plan ends its run before the coins run out.
        needed = chooser.rules.stake if self._job.next_round else most_staked(chooser.rules)
        if not (client.is_ready(needed) or await self.get_ready(needed)):
            return
        rounds = min(turn.rounds, client.counted // needed)
        scoreboard.schedule.give_back(row, turn.rounds - rounds)
        counts = scoreboard.outcome.rows[row]
        frames, is_clean = counts.stepwise if turn.is_stepwise else counts.frames, False
        try:
            if rounds > 1 and (moves := chooser.fixed_moves) is not None:
                is_clean = await self._repeat(row, chooser.rules, moves, rounds)
            else:
                referee = new_referee(client, chooser.rules)
                is_clean = await self.see_through(row, referee, self._play_alone(referee, chooser, turn))
        finally:
            frames.departed += not is_clean
            frames.clean += is_clean and (turn.is_stepwise or rounds == self._job.frame_size(row))

    async def see_through(self, row: int | None, referee: Referee, playing: Awaitable[Ruling]) -> bool:
        """Book a round however it ends, and say whether no fault took it. With no row, it doesn't count."""
        client, scoreboard = self.client, self._scoreboard
        with client.vouching():
            played, fault, _ = await playing
            if played:
                client.settled(played.payout - played.staked, referee.shown)
                scoreboard.passed(client, row, referee)
            if fault and not self._job.allow_faults and not (fault == "unstarted" and self._job.at_tables):
                raise referee.foul(f"a round was {fault} against the bot's will")
        scoreboard.book(row, played, fault, referee.shown)
        return await self._go_on(fault)

    async def _play_alone(self, referee: Referee, chooser: Chooser, turn: Turn) -> Ruling:
        client, ponder = self.client, None
        if isinstance(client, TerminalLookalike):
            client.open_game(chooser.rules)
            ponder = client.ponder
        try:
            with self._resuming(referee):
                ruling = await play_round(
                    client, referee, chooser, stepwise=turn.is_stepwise, at_choice=ponder
                )
        except Refused as refusal:
            if refusal.code != "store_full" or not self._job.allow_faults:
                raise
            return Ruling(None, "unstarted")
        insist_on(ruling, referee)
        return ruling

    async def _repeat(self, row: int, rules: Rules, moves: Moves, rounds: int) -> bool:
        """The server has seen the seed of any round that a dropped line takes, so that is a departure."""
        client, scoreboard = self.client, self._scoreboard
        await client.hold_links(rounds)
        referee = new_referee(client, rules)
        with client.vouching(), self._resuming(referee):
            repeated = await repeat_rounds(client, referee, moves, rounds)
        if played := len(repeated.played):
            scoreboard.passed_many(client, row, referee, repeated)
            last = as_sent(next(repeated.rounds(played - 1)))
            client.settled(repeated.paid - repeated.staked, last, after_unseen=True)
        for _ in range(played, rounds):
            scoreboard.book(row, None, "unstarted", {})
        return await self._go_on("unstarted" if played < rounds else None)

    async def _go_on(self, fault: str | None) -> bool:
        if fault:
            await self.client.back_off(f"its round was {fault}")
        else:
            self.client.cuts = 0
        return not fault

    @contextmanager
    def _resuming(self, referee: Referee) -> Iterator[None]:
        before = self.client.resumed
        try:
            yield
        except Replaced:
            raise
        except (ConnectionLost, Unreachable) as loss:
            raise referee.foul(f"a round was cut off, and has not come back: {loss}") from None
        self._scoreboard.outcome.resumed += self.client.resumed > before
