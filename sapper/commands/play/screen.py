"""Showing a visit. All text goes out inert, since a server or another player may have written it."""

import time
from collections.abc import Iterable
from contextlib import suppress

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from sapper.commands.play import wording
from sapper.commands.play.visit import Visit
from sapper_bots.referee.referee import Ruling
from sapper_engine.errors import inert, quoted
from sapper_engine.rules.money import REFILL_BELOW, format_coins
from sapper_engine.rules.round import REFUNDED, Round, Status
from sapper_engine.rules.scene_text import Line, lines

_STYLES = {"good": "bold green", "bad": "bold red", "chosen": "bold", "dim": "dim", None: ""}
# How long a scene that chance passes through is shown, and all of them together.
_PAUSE_SECONDS, _LEAD_UP_SECONDS = 0.5, 4

_console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)


def say(*texts: str, style: str = "") -> None:
    for text in texts:
        _console.print(Text(inert(text[:1000]), style))


def warn(sentence: str) -> None:
    say(f"{sentence[:1].upper()}{sentence[1:]}{'.' * (sentence[-1:] != '?')}", style="yellow")


class Screen:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._news = ""

    def show_wallet(self) -> None:
        visit, balance = self._visit, self._visit.client.balance
        refill = " Type refill for more." if balance < REFILL_BELOW else ""
        table = f", at table {quoted(visit.seat.table.name)}" if visit.seat else ""
        wager = wording.next_round(visit.rules)
        say("", f"Balance {format_coins(balance)}.{refill} Next: {wager}{table}.", style="bold")

    def show_table(self) -> None:
        """If it has changed."""
        visit = self._visit
        if visit.seat and (news := wording.news(visit.seat.table, visit.client.player.id)) != self._news:
            self._news = news
            say(news, style="dim")

    def show_choice(self) -> None:
        referee, seat = self._visit.referee, self._visit.seat
        if not referee.moves:
            say(f"Commitment {referee.commitment}", style="dim")
        _console.print("", _drawn(wording.choice(referee.rules, referee.state)), sep="\n")
        if seat:
            say(f"Your turn: you have {seat.table.seconds_left or 0:.0f} s.", style="bold")

    def show_end(self, ruling: Ruling) -> None:
        played, referee = ruling.played, self._visit.referee
        if played is None:
            redrawn = (
                "" if self._visit.seat else " The server has changed its commitment, so it gets a fresh draw."
            )
            return say(f"The round never began, and cost nothing.{redrawn}", style="yellow")
        if (seat := self._visit.seat) and (own := seat.own_seat) and own.late:
            warn("your time ran out")
        elif reason := wording.why_ended(referee.shown.get("reason")):
            warn(reason)
        if played.status in REFUNDED:
            if played.status is Status.VOIDED and referee.moves and referee.rules.can_bank(referee.state):
                say(f"Banking would have paid {format_coins(referee.rules.quote(referee.state))}.")
            return _console.print(_drawn([[wording.result(played)]]))
        self._show_last_scenes(played)
        return _console.print(
            _drawn([[wording.result(played), (" Verified against its commitment.", "dim")]])
        )

    def _show_last_scenes(self, played: Round) -> None:
        say("")
        if _console.is_terminal and (scenes := played.lead_up()):
            # The round is settled already, so Ctrl-C only skips the show.
            with (
                suppress(KeyboardInterrupt),
                Live(console=_console, transient=True, auto_refresh=False) as live,
            ):
                for scene in scenes:
                    live.update(_drawn(lines(scene)), refresh=True)
                    time.sleep(min(_PAUSE_SECONDS, _LEAD_UP_SECONDS / len(scenes)))
        _console.print(_drawn(lines(played.scene())))


def _drawn(scene: Iterable[Line]) -> Group:
    texts = [Text.assemble(*((inert(text[:1000]), _STYLES[tone]) for text, tone in line)) for line in scene]
    for text in texts:
        text.rstrip()
    return Group(*texts)
