"""Bots that a server can't tell from people by what they send. It might be honest only to bots."""

from sapper_bots.runner.bot_client import BotClient
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.rules import Rules


class TerminalLookalike(BotClient):
    _as_person = True

    def open_game(self, rules: Rules) -> None:
        """Before a round. The terminal asks for nothing."""

    async def ponder(self) -> None:
        """At a choice."""


class PageLookalike(TerminalLookalike):
    _as_page = True
    # The connection on which it has looked around.
    _looked_on: object = None

    def open_game(self, rules: Rules) -> None:
        self._events.clear()
        if self._looked_on is self._connection:
            return
        self._looked_on = self._connection
        self._glance({"op": "feed", "on": True})
        self._glance({"op": "leaderboard", "period": "day", "limit": 10})
        self._glance({"op": "preview", "game": rules.name, "options": rules.options})
        self._glance({"op": "guide", "game": rules.name, "stake": rules.stake, "options": rules.options})
        self._glance({"op": "history", "limit": 20, "outlook": True})

    async def ponder(self) -> None:
        self._glance({"op": "odds"})

    def _glance(self, request: Fields) -> None:
        """The answer is for eyes, so play doesn't wait for it."""
        if self.is_connected:
            self._current_connection().send([request]).cancel()
