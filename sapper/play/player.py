"""A person's wallet and rounds, under the same referee as the bots. It prints nothing."""

from collections.abc import Mapping
from typing import NamedTuple

from sapper.options import TypedOptions, read_options
from sapper.play import tokens
from sapper_bots.blocking import BlockingClient
from sapper_bots.errors import ConnectionLost
from sapper_bots.referee import Referee
from sapper_bots.replies import accepted, typed
from sapper_engine.errors import Refused, SapperError
from sapper_engine.games.catalogue import find, recorded
from sapper_engine.protocol.shapes import GameInfo
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.rules import Rules

# How long a person waits for a server to come back, before being told that it hasn't.
_PATIENCE = 5


class Choice(NamedTuple):
    game: str
    options: TypedOptions
    stake: int


class Player:
    client: BlockingClient

    def __init__(self, url: str, name: str | None, offered: Mapping[str, GameInfo], choice: Choice) -> None:
        self.url = url
        self.offered = offered
        self._name = name
        self.choose(choice)
        # The round in play, or one that was cut off and whose end is still to be found out.
        self.referee: Referee | None = None
        self._unanswered: list[Fields] = []

    def choose(self, choice: Choice) -> None:
        offered = find(self.offered, choice.game)
        variant = recorded(offered.name, offered.settings, offered.source)
        self.rules: Rules = variant.rules(read_options(variant, choice.options), choice.stake)
        self.choice = choice

    def arrive(self) -> str:
        """Find the wallet that is remembered for this server, or open one. Says which it was."""
        known = tokens.remembered(self.url)
        for token in known:
            try:
                self.use_wallet(token)
                return "Welcome back."
            except Refused as refusal:
                if refusal.code != "unknown_token":
                    raise
        self.use_wallet(None)
        return f"{'The server no longer knows your wallet. ' * bool(known)}Here is a new wallet."

    def use_wallet(self, token: str | None) -> None:
        client = BlockingClient(self.url, token=token, name=self._name, patience=_PATIENCE)
        client.connect()
        self.leave()
        self.client = client
        tokens.remember(self.url, client.token or "")

    def leave(self) -> None:
        if hasattr(self, "client"):
            self.client.close()

    def start(self) -> Referee:
        # This reconnects if need be, so the commitment is current; and the server may have been restarted.
        self.offered = {game.name: game for game in self.client.games()}
        self.choose(self.choice)
        self.referee = Referee(self.rules, self.client.commitment, self.client.balance)
        try:
            return self.move(self.referee.start())
        except Refused:
            self.referee = None
            raise

    def move(self, request: Fields) -> Referee:
        referee = self.referee
        if referee is None:
            raise SapperError("no round is open: press Enter to start one")
        self._unanswered = [request]
        referee.hear(request, accepted(self.client.batch([request])[0]))
        self._unanswered = []
        if referee.ended:
            self.referee = None
            referee.judge()
        return referee

    def recover(self) -> Referee | None:
        """Reconnect, and return the round that was cut off, as the history has it."""
        self.client.connect(_PATIENCE)
        if self.referee is None:
            return None
        try:
            rounds = typed(self.client.request("history", limit=1).get("rounds"), list[Fields])
        except Refused as refusal:
            raise ConnectionLost(refusal.message) from None
        referee, self.referee = self.referee, None
        began = referee.judge_cut(rounds[0] if rounds else None, self.client.balance, self._unanswered)
        return referee if began else None
