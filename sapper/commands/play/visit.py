"""A person's wallet, rounds and seat, under the same referee as the bots. It prints nothing."""

from contextlib import suppress
from typing import NamedTuple

from sapper.commands.play import tokens
from sapper.loading.options import TypedOptions, read_options
from sapper.loading.server_games import ServedGames, find_table
from sapper_bots.client.asynchronous import Client
from sapper_bots.client.planner import BANK, reveal_request
from sapper_bots.client.seat import SeatedPlayer, Turn
from sapper_bots.client.session import has_unread_events, read_history
from sapper_bots.errors import ConnectionLost, Unseated
from sapper_bots.referee.referee import Referee, Ruling
from sapper_bots.replies import typed
from sapper_engine.errors import Refused, SapperError
from sapper_engine.protocol.replies import LeaderboardReply
from sapper_engine.protocol.shapes import Leader
from sapper_engine.rules.contract import Fields

# How long a person waits for a server to come back, before being told that it hasn't.
_PATIENCE = 5
_TIMEOUT = 30


class Wager(NamedTuple):
    """What the next round is played for."""

    game: str
    options: TypedOptions
    stake: int


class Visit:
    """A method that can end a round returns its ruling if it does. `referee` is then still that round's."""

    referee: Referee

    def __init__(self, url: str, name: str | None, games: ServedGames, wager: Wager) -> None:
        self._url, self._name, self.games = url, name, games
        self.client = Client(url)
        self.choose(wager)
        self.seat: SeatedPlayer | None = None
        self.turn: Turn = "wait"
        # It stays set for a round that was cut off, until its end has been found out.
        self.in_round = False

    def choose(self, wager: Wager) -> None:
        variant = self.games.variant(wager.game)
        self.rules = variant.rules(read_options(variant, wager.options), wager.stake)
        self.wager = wager

    async def arrive(self) -> str:
        """Find the wallet that is remembered for this server, or open one. Says which it was."""
        known = tokens.remembered(self._url)
        for token in known:
            try:
                await self.use_wallet(token)
                return "Welcome back."
            except Refused as refusal:
                if refusal.code != "unknown_token":
                    raise
        await self.use_wallet(None)
        return f"{'The server no longer knows your wallet. ' * bool(known)}Here is a new wallet."

    async def use_wallet(self, token: str | None) -> None:
        client = Client(
            self._url, token=token, name=self._name, timeout=_TIMEOUT, patience=_PATIENCE, on_drop="bank"
        )
        await client.connect()
        await self.client.close()
        self.client = client
        tokens.remember(self._url, client.token or "")

    async def leave(self) -> None:
        with suppress(SapperError):
            await self.stand()
        await self.client.close()

    async def start(self) -> Ruling | None:
        await self._refresh(self.wager)
        self.referee = Referee(self.rules, self.client.commitment, self.client.balance)
        return await self._send(self.referee.opening())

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
        if not self.seat:
            return await self._send(BANK if move is None else reveal_request(rules, move))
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
        table = await find_table(self.client, name)
        await self._refresh(Wager(table.game, {**table.options}, self.wager.stake) if table else self.wager)
        await (seat := SeatedPlayer(self.client, _TIMEOUT)).sit(name, self.rules)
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
                self.turn = "wait" if turn != "over" and has_unread_events(self.client) else turn
            else:
                await self._try_to_enter(seat)
        except Unseated as loss:
            self.seat, self.in_round = None, False
            raise SapperError(str(loss)) from None
        return self._end(await seat.judge()) if self.turn == "over" else None

    async def recover(self) -> Ruling | None:
        """Reconnect, and find out from the history how a round that was cut off has ended."""
        self.seat, self.turn = None, "wait"
        await self.client.connect(_PATIENCE)
        if not self.in_round:
            return None
        if self.referee.awaits_proof(history := await read_history(self.client)):
            raise ConnectionLost("others are still playing your board, so its proof is not out yet")
        return self._end(self.referee.judge_record(history, self.client.balance))

    async def _try_to_enter(self, seat: SeatedPlayer) -> None:
        # What happened while the prompt waited is no longer news.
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

    async def _refresh(self, wager: Wager) -> None:
        """This reconnects if need be, so the commitment is current. The server may have been restarted."""
        self.games.offered = {game.name: game for game in await self.client.games()}
        self.choose(wager)

    async def _send(self, request: Fields) -> Ruling | None:
        referee = self.referee
        referee.pending, self.in_round = [request], True
        try:
            referee.hear(await self.client.batch(referee.pending))
        except Refused:
            referee.pending, self.in_round = [], bool(referee.exchanges)
            raise
        if not referee.ended:
            referee.follow()
            return None
        self.in_round = False
        return referee.judge()

    def _end(self, ruling: Ruling) -> Ruling:
        self.in_round, self.turn = False, "wait"
        return ruling
