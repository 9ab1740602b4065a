"""Showing a visit. All text goes out inert, since a server or another player may have written it."""

import time
from collections.abc import Iterable
from contextlib import suppress

from rich.console import Console
from rich.text import Text

from sapper.commands.play import wording
from sapper.commands.play.visit import Visit
from sapper_engine.errors import inert, quoted
from sapper_engine.rules.money import REFILL_BELOW, format_coins
from sapper_engine.rules.picture import Line
from sapper_engine.rules.round import REFUNDED, Round

_STYLES = {"strong": "bold", "faint": "dim", "safe": "green", "mine": "red"}
_STYLES |= {"hit": "bold reverse red", "win": "bold yellow", "gain": "bold green"}
_PAUSE_SECONDS = 0.5


class Screen:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._news = ""

    def say(self, *lines: str, style: str = "") -> None:
        for line in lines:
            self._console.print(Text(inert(line[:1000]), style))

    def show_wallet(self) -> None:
        visit, balance = self._visit, self._visit.client.balance
        refill = " Type refill for more." if balance < REFILL_BELOW else ""
        table = f", at table {quoted(visit.seat.table.name)}" if visit.seat else ""
        wager = wording.next_round(visit.rules)
        self.say("", f"Balance {format_coins(balance)}.{refill} Next: {wager}{table}.", style="bold")

    def show_table(self) -> None:
        """If it has changed."""
        visit = self._visit
        if visit.seat and (news := wording.news(visit.seat.table, visit.client.player.id)) != self._news:
            self._news = news
            self.say(news, style="dim")

    def show_choice(self) -> None:
        referee, seat = self._visit.referee, self._visit.seat
        if not referee.moves:
            self.say(f"Commitment {referee.commitment}", style="dim")
        self._draw(wording.open_round(referee.rules, referee.state, referee.moves))
        if seat:
            self.say(f"Your turn: you have {seat.table.seconds_left or 0:.0f} s.", style="bold")

    def show_end(self, played: Round | None) -> None:
        referee = self._visit.referee
        if played is None:
            return self.say("The round never began, and cost nothing.")
        if (seat := self._visit.seat) and (own := seat.own_seat) and own.late:
            self.say("Your time ran out.", style="yellow")
        if "proof" in referee.shown and played.status not in REFUNDED:
            # The round is settled already, so Ctrl-C only skips the show.
            with suppress(KeyboardInterrupt):
                self._draw(wording.ended_round(played))
        checked = " Verified against its commitment." if referee.is_proved else " It can't be proved."
        return self._print([wording.result(played), (checked, "faint")])

    def _draw(self, lines: Iterable[Line]) -> None:
        for place, line in enumerate(lines):
            if line and not place:
                self.say("")
            elif place and not line and self._console.is_terminal:
                time.sleep(_PAUSE_SECONDS)
            self._print(line)

    def _print(self, line: Line) -> None:
        spans = [(inert(text[:1000]), _STYLES.get(tone, "")) for text, tone in line]
        self._console.print(Text.assemble(*spans))
