"""A bot that plays rounds of its own, each under the referee."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from sapper_bots.errors import ConnectionLost
from sapper_bots.job import Scoreboard
from sapper_bots.planner import Planner
from sapper_bots.referee import Foul, Referee
from sapper_bots.replies import accepted
from sapper_bots.wallet import Wallet
from sapper_engine.errors import Refused, SapperError
from sapper_engine.protocol import MAX_BATCH
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.round import Round, Status

# Refusals of `start` that say nothing against the server.
_DECLINED = {"bad_stake", "bad_option", "unknown_game", "store_full", "rate_limited"}


class SoloBot:
    def __init__(self, scoreboard: Scoreboard, wallet: Wallet, planners: Sequence[Planner]) -> None:
        self._scoreboard = scoreboard
        self._wallet = wallet
        self._planners = planners
        self._unanswered: list[Fields] = []
        self._strayed = False
        self._frame_size = MAX_BATCH

    async def play(self) -> None:
        scoreboard, wallet = self._scoreboard, self._wallet
        while (row := scoreboard.take()) is not None:
            planner = self._planners[row]
            if not wallet.is_connected:
                await wallet.resume()
            while not wallet.can_pay(planner.rules.stake):
                await wallet.top_up(planner.rules.stake)
            referee = Referee(planner.rules, wallet.commitment, wallet.balance)
            try:
                await self._play_round(referee, planner)
            except ConnectionLost as loss:
                incident = scoreboard.cut_off(self)
                played = await self._recover(referee, loss)
                if played is None or self._strayed or not self._played_out(referee, played):
                    scoreboard.drop(row, played, incident)
                    continue
            else:
                played = referee.judge()
                wallet.settled(referee.shown, referee.exchanges[-1][1]["balance"])
                wallet.cuts = 0
                if self._strayed:
                    scoreboard.outcome.faults["skipped"] += 1
                    scoreboard.drop(row, played)
                    continue
            scoreboard.count(row, played)

    async def _play_round(self, referee: Referee, planner: Planner) -> None:
        self._strayed = False
        self._unanswered = [referee.start(), *planner.plan(planner.rules.start, None)]
        while True:
            requests = self._unanswered[: self._frame_size]
            refusal = self._hear(referee, requests, await self._wallet.batch(requests))
            if referee.ended:
                return
            # What was refused is sent again as it was, seed and all, so that refusing gains nothing.
            if refusal is not None:
                await self._wait_out(referee, refusal)
            self._unanswered = self._unanswered or planner.plan(*referee.position())

    def _hear(self, referee: Referee, requests: list[Fields], replies: list[Fields]) -> Fields | None:
        """Pass on what was accepted, and return the first refusal that came before the round's end."""
        refusal, answered = None, 0
        for request, reply in zip(requests, replies, strict=True):
            if reply.get("ok") is True:
                referee.hear(request, reply)
                answered += 1
                if refusal is not None:
                    self._stray(referee, refusal)
            elif refusal is None and not referee.ended:
                refusal = reply
        self._unanswered = self._unanswered[answered:]
        return refusal

    def _stray(self, referee: Referee, refusal: Fields) -> None:
        """A rate limit can lift in mid-frame, and so skip a move. The round is then not the policy's."""
        if not isinstance(error := refusal.get("error"), dict) or error.get("code") != "rate_limited":
            raise referee.foul("the server skipped one of the bot's moves and made the next")
        self._strayed, self._unanswered = True, []
        # So that it can't happen twice.
        self._frame_size = 1

    async def _wait_out(self, referee: Referee, reply: Fields) -> None:
        try:
            accepted(reply)
        except Refused as refusal:
            if refusal.code != "rate_limited" and (referee.exchanges or refusal.code not in _DECLINED):
                raise referee.foul(f"a legal request was refused: {refusal}") from None
            if refusal.code == "store_full" and self._scoreboard.job.allow_faults:
                raise ConnectionLost(refusal.message) from None
            await self._wallet.wait_out(refusal)

    async def _recover(self, referee: Referee, loss: ConnectionLost) -> Round | None:
        """Find out what became of a round that was cut off. None means that it never began."""
        scoreboard, wallet = self._scoreboard, self._wallet
        if not scoreboard.job.allow_faults:
            raise await self._cut_off(referee, loss)
        await wallet.back_off(loss)
        newest = await wallet.recover(scoreboard.job.patience)
        played = referee.judge_cut(newest, wallet.balance, self._unanswered)
        scoreboard.outcome.faults["unstarted" if played is None else played.status.value] += 1
        if played is not None:
            wallet.settled(referee.shown, wallet.balance)
        return played

    def _played_out(self, referee: Referee, played: Round) -> bool:
        if played.status is not Status.BANKED:
            return played.status is Status.LOST
        # A server that shuts down banks for the player, sooner than the policy would have.
        sent = [request["op"] for request in (*(pair[0] for pair in referee.exchanges), *self._unanswered)]
        asked = sent[-1] == "bank" and sent.count("reveal") == len(played.moves)
        return asked or not played.rules.eligible(played.state)

    async def _cut_off(self, referee: Referee, loss: ConnectionLost) -> Foul:
        self._scoreboard.stopping = True
        # The history's record makes better evidence, if it can still be had.
        with suppress(SapperError, TimeoutError):
            async with asyncio.timeout(2):
                newest = await self._wallet.recover(0)
            referee.judge_cut(newest, self._wallet.balance, self._unanswered)
        return referee.foul(f"a round was cut off: {loss}")
