"""A person's wallet, rounds and seat, under the same referee as the bots. It prints nothing."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from sapper.commands.known_servers import KnownServer
from sapper.commands.play.client import PATIENCE, TIMEOUT, ReceiptFile, TerminalClient
from sapper.loading.options import TypedOptions, read_options
from sapper.loading.server_games import ServedGames, find_table
from sapper_bots.client import solo
from sapper_bots.client.chooser import BANK, move_request
from sapper_bots.client.menu import read_menu
from sapper_bots.client.seat import SeatedPlayer, Turn
from sapper_bots.errors import PlayedElsewhere, Replaced, Unseated
from sapper_bots.referee.referee import Referee, Ruling
from sapper_bots.replies import typed
from sapper_engine.errors import Refused, SapperError
from sapper_engine.protocol.replies import LeaderboardReply
from sapper_engine.protocol.shapes import Leader, Round
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import format_coins


class Wager(NamedTuple):
    """What the next round is played for."""

    game: str
    options: TypedOptions
    stake: int


class Visit:
    """A method that can end a round returns its ruling if it does. `referee` is then still that round's."""

    referee: Referee

    def __init__(
        self, url: str, name: str | None, games: ServedGames, wager: Wager, notify: Callable[[str], None]
    ) -> None:
        self._url, self._name, self.games, self._notify = url, name, games, notify
        self._server = KnownServer(url)
        self.receipts = ReceiptFile(self._server.receipts_folder(), notify)
        self.client = self._new_client(None)
        self.choose(wager)
        self.seat: SeatedPlayer | None = None
        self.turn: Turn = "wait"
        # It stays set for a round that was cut off, until its end has been found out.
        self.in_round = False
        # The request of a solo round whose answer has not come.
        self._unanswered: Fields | None = None
        # The making of that request. Ctrl-C stops only the wait for it, so that the referee misses no reply.
        self._stepping: asyncio.Task[Ruling | None] | None = None

    def choose(self, wager: Wager) -> None:
        variant = self.games.variant(wager.game)
        self.rules = variant.rules(read_options(variant, wager.options), wager.stake)
        self.wager = wager

    async def arrive(self) -> str:
        """Find the wallet that is remembered for this server, or open one. Says which it was."""
        known = self._server.tokens()
        for token in known:
            try:
                await self.use_wallet(token)
                return "Welcome back."
            except Refused as refusal:
                if refusal.code != "unknown_token":
                    raise
        await self.use_wallet(None)
        return f"{'The server does not know your wallet. ' * bool(known)}Here is a new wallet."

    async def use_wallet(self, token: str | None) -> None:
        await (client := self._new_client(token)).connect()
        await self.client.close(keep_round=True)
        self.client = client

    async def take_stock(self) -> Round | None:
        """Go on with a round that `hello` found waiting. Gives that round, which may also have ended."""
        client, self.in_round, self._unanswered = self.client, False, None
        if client.is_at_table:
            # Its board's first moments were not seen, so it can't be refereed.
            await client.stand()
        if "round" not in client.welcome:
            return None
        if (found := typed(client.welcome["round"], Round)).is_open:
            wanted = self.wager
            self._refresh(Wager(found.game, {**found.options}, found.stake))
            # That is for this round alone.
            self.wager = wanted
            self.referee, self.in_round = Referee.taking_over(self.rules, client.welcome), True
        return found

    async def leave(self, *, on_purpose: bool) -> None:
        is_solo = not self.seat
        with suppress(SapperError):
            if self._stepping and not self._stepping.cancel():
                self._stepping.exception()
            await self.stand()
            if on_purpose and self.in_round and is_solo:
                await self.client.forfeit()
        await self.client.close(keep_round=not on_purpose)

    async def start(self) -> Ruling | None:
        await self.client.clear_the_way()
        self._refresh(self.wager)
        self.referee = solo.new_referee(self.client, self.rules)
        return await self._step(self.referee.opening())

    async def move(self, move: int | None) -> Ruling | None:
        """None banks. A slip of the finger is caught here, since the referee would blame its refusal."""
        if not self.in_round:
            raise SapperError("no round is open: press Enter to start one")
        rules, state = self.referee.rules, self.referee.state
        if self.seat and self.turn != ("decide" if move is None else "pick"):
            raise SapperError("it is not your turn for that")
        if move is None and not rules.can_bank(state):
            raise SapperError("there is nothing to bank yet: make a move first")
        if move is not None and move not in rules.eligible(state):
            raise SapperError(f"{rules.name_of(move)} {rules.why_not(state, move)}")
        if move is not None and (cost := rules.cost(state, move)) > self.client.balance:
            raise SapperError(
                f"{rules.name_of(move)} costs {format_coins(cost)}, which is more than you have"
            )
        if not self.seat:
            return await self._step(BANK if move is None else move_request(move))
        self.turn = "wait"
        await (self.seat.decide(bank=True) if move is None else self.seat.pick(move))
        return None

    async def leaders(self, period: str, most: int) -> list[tuple[int, Leader]]:
        """The best by rank, and then the player, if they are further down."""
        reply = typed(await self.client.request("leaderboard", period=period, limit=most), LeaderboardReply)
        own = [(reply.you.rank, reply.you)] if reply.you and reply.you.rank > most else []
        return [*enumerate(reply.leaders, 1), *own]

    async def stay(self) -> None:
        if not self.seat or self.turn != "decide":
            raise SapperError("it is not your turn for that")
        self.turn = "wait"
        await self.seat.decide(bank=False)

    async def sit(self, name: str) -> None:
        """A table that is open already has its game and its options."""
        await self.client.clear_the_way()
        table = await find_table(self.client, name)
        self._refresh(Wager(table.game, {**table.options}, self.wager.stake) if table else self.wager)
        await (seat := SeatedPlayer(self.client, TIMEOUT)).sit(name, self.rules)
        self.seat = seat

    async def stand(self) -> None:
        seat, self.seat = self.seat, None
        if seat:
            await seat.stand()

    @property
    def is_waiting(self) -> bool:
        return self.seat is not None and self.turn not in ("pick", "decide")

    async def wait(self) -> Ruling | None:
        """Follow the table for a moment. Between rounds, enter the next as soon as it takes stakes."""
        seat = self.seat
        assert seat
        try:
            if self.in_round:
                turn = await seat.next_turn()
                # A turn is offered only as the table stands now.
                self.turn = "wait" if turn != "over" and self.client.has_unread_events else turn
            else:
                await self._try_to_enter(seat)
        except Unseated as loss:
            self.seat, self.in_round = None, False
            raise SapperError(str(loss)) from None
        return self._end(await seat.judge()) if self.turn == "over" else None

    async def recover(self, loss: BaseException) -> Ruling | Round | None:
        """After a lost connection, go on where play stood. Gives a round that was found instead of ours."""
        if isinstance(loss, Replaced | PlayedElsewhere):
            self.seat, self.turn = None, "wait"
            await self.client.connect(PATIENCE)
            return await self.take_stock()
        if seat := self.seat:
            self.turn = "wait"
            if await seat.come_back(PATIENCE):
                return None
            ruling = self._end(await seat.judge()) if self.in_round else None
            self.seat = None
            return ruling
        if self._stepping:
            return await self._finish_step()
        if self._unanswered:
            return await self._step(self._unanswered)
        await self.client.reconnect(PATIENCE)
        return await self.take_stock()

    async def _try_to_enter(self, seat: SeatedPlayer) -> None:
        # What happened while the prompt waited is stale.
        while await seat.follow(0):
            pass
        if seat.table.phase != "staking":
            await seat.ask_to_be_waited_for()
            await seat.follow()
            return
        self.referee, self.in_round = seat.new_round(self.rules), True
        try:
            self.turn = "wait" if await seat.enter() else "over"
        except Refused:
            self.in_round = False
            raise

    def _new_client(self, token: str | None) -> TerminalClient:
        client = TerminalClient(self._url, token, self._name, self.receipts)
        client.notify = self._notify
        return client

    def _refresh(self, wager: Wager) -> None:
        """The server may have been restarted with other settings."""
        self.games.offered = read_menu(self.client.menu).games
        self.choose(wager)

    async def _step(self, request: Fields) -> Ruling | None:
        self._stepping = asyncio.create_task(self._make(request))
        return await self._finish_step()

    async def _finish_step(self) -> Ruling | None:
        assert self._stepping
        await asyncio.wait([stepping := self._stepping])
        self._stepping = None
        return stepping.result()

    async def _make(self, request: Fields) -> Ruling | None:
        self._unanswered, self.in_round = request, True
        try:
            ruling = await self.client.patiently(lambda: solo.step(self.client, self.referee, request))
        except Refused:
            self._unanswered, self.in_round = None, self.client.open_round is not None
            raise
        self._unanswered = None
        return ruling and self._end(ruling)

    def _end(self, ruling: Ruling) -> Ruling:
        self.in_round, self.turn = False, "wait"
        return ruling
