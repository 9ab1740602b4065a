"""Reading a person's commands, and answering them."""

import re
import sys
import time
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

from sapper.play import screen
from sapper.play.player import Choice, Player
from sapper_bots.errors import ConnectionLost, Unreachable
from sapper_bots.evidence import save_evidence
from sapper_bots.planner import BANK, reveal_request
from sapper_bots.referee import Foul, Referee
from sapper_engine.errors import SapperError, inert, quoted
from sapper_engine.games.ladder.game import CLIMB
from sapper_engine.rules.money import REFILL_BELOW, format_coins, parse_coins

HELP = """\
Enter           start a round, or take the next step
5               reveal cell 5
bank, b         take the quote
stake 2.50      set the stake, in coins
game ladder     change the game
mines 5         set an option of the game
refill          top up a wallet that holds under 10 coins
history         your last rounds
token [TOKEN]   show the wallet's key, or change to another wallet
quit, q         leave"""
_NUMBER = re.compile(r"[0-9]{1,9}")
_STAGE_SECONDS = 0.5


class Prompt:
    def __init__(self, player: Player) -> None:
        self._player = player
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._cut_off = self._warned = False

    def run(self) -> bool:
        """False if the server was caught in a foul, which ends the game."""
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401 - gives `input` its line editing
        self._say(f"{self._player.arrive()} The coins are play money. Type help for the commands.")
        self._show_wallet()
        try:
            while (line := self._read()) is not None:
                self._attempt(line)
        except Foul as foul:
            self._say(f"The server broke the rules: {foul}.", "bold red")
            self._say(f"Evidence: {save_evidence(foul, Path()) or 'could not be saved'}")
            return False
        if self._player.referee:
            self._say("You left during a round, which forfeits it.")
        return True

    def _read(self) -> str | None:
        """None means leave. With a round open, that must be said twice."""
        while True:
            try:
                line = input(self._hint()).strip()
            except EOFError:
                self._say("")
                return None
            except KeyboardInterrupt:
                self._say("")
                line = "quit"
            except UnicodeDecodeError:
                line = "?"
            warned, self._warned = self._warned, False
            if line.lower() not in ("quit", "q", "exit"):
                return line
            if warned or self._cut_off or not self._player.referee:
                return None
            self._warned = True
            self._say("Leaving now forfeits the round. Finish it, or quit again.", "yellow")

    def _hint(self) -> str:
        referee = self._player.referee
        if self._cut_off:
            return "Enter to reconnect > "
        if referee is None:
            return "Enter to play > "
        move = "cell" if referee.rules.cells else "Enter to go on"
        return f"{move}, or b to bank > " if referee.shown.get("can_bank") else f"{move} > "

    def _attempt(self, line: str) -> None:
        try:
            if self._cut_off:
                self._reconnect()
            else:
                self._obey(line)
        except Foul:
            raise
        except (ConnectionLost, Unreachable, KeyboardInterrupt) as loss:
            self._cut_off = True
            self._say(f"Cut off: {str(loss) or 'you interrupted the request'}.", "yellow")
        except SapperError as error:
            self._say(f"{str(error)[:1].upper()}{str(error)[1:]}.", "yellow")

    def _obey(self, line: str) -> None:
        player, referee = self._player, self._player.referee
        word, argument = (*line.split(maxsplit=1), "", "")[:2]
        match word.lower(), referee:
            case "help" | "h" | "?", _:
                self._console.print(HELP)
            case "" | "start", None:
                self._show_round(player.start())
            case "", Referee() if not referee.rules.cells:
                self._show_round(player.move(reveal_request(referee.rules, CLIMB)))
            case "", Referee():
                self._show_round(referee)
            case "bank" | "b", _:
                self._show_round(player.move(BANK))
            case cell, _ if _NUMBER.fullmatch(cell) and not argument:
                self._show_round(player.move({"op": "reveal", "cell": int(cell)}))
            case "history", _:
                rounds = player.client.request("history", limit=10)["rounds"]
                self._console.print(*map(screen.history_line, rounds), sep="\n", end="\n" * bool(rounds))
                self._say("The latest is first." if rounds else "No round has ended yet.", "dim")
            case "token", _ if not argument:
                self._say(f"Whoever has this has the wallet: {player.client.token}")
            case setting, _:
                self._change(setting, argument)

    def _change(self, setting: str, value: str) -> None:
        player = self._player
        choice = player.choice
        if setting not in ("refill", "token", "stake", "game", *player.rules.game.options):
            raise SapperError(f"{quoted(setting)} is no command in {choice.game}: type help")
        if player.referee:
            raise SapperError("that has to wait until the round has ended")
        if setting == "refill":
            player.client.refill()
        elif setting == "token":
            player.use_wallet(value)
        elif setting == "stake":
            player.choose(choice._replace(stake=parse_coins(value)))
        elif setting == "game":
            player.choose(Choice(value.lower(), {}, choice.stake))
        elif _NUMBER.fullmatch(value):
            player.choose(choice._replace(options={**choice.options, setting: int(value)}))
        else:
            raise SapperError(
                f"{setting} takes a whole number, as in `{setting} {player.rules.options[setting]}`"
            )
        self._show_wallet()

    def _reconnect(self) -> None:
        referee = self._player.recover()
        self._cut_off = False
        self._say("Connected again.")
        if referee:
            self._show_end(referee)
        else:
            self._show_wallet()

    def _show_round(self, referee: Referee) -> None:
        if referee.ended:
            self._show_end(referee)
            return
        if len(referee.exchanges) == 1:
            self._say(f"Commitment {referee.commitment}", "dim")
        self._console.print("", *screen.open_round(referee.rules, *referee.position()), sep="\n")

    def _show_end(self, referee: Referee) -> None:
        rules, ended = referee.rules, referee.shown
        if rules.cells:
            self._console.print("", *screen.ended_board(rules, ended), sep="\n")
        # The round is settled already, so Ctrl-C only skips the show.
        with suppress(KeyboardInterrupt):
            for place, stage in enumerate(screen.stages(rules, ended)):
                time.sleep(_STAGE_SECONDS if place and self._console.is_terminal else 0)
                self._console.print(stage)
        self._console.print(screen.result(ended), Text("Verified against its commitment.", "dim"))
        self._show_wallet()

    def _show_wallet(self) -> None:
        rules, balance = self._player.rules, self._player.client.balance
        refill = " Type refill for more." if balance < REFILL_BELOW else ""
        terms = screen.terms(rules.name, rules.options, rules.stake)
        self._say("")
        self._say(f"Balance {format_coins(balance)}.{refill} Next: {terms}.", "bold")

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(inert(text[:1000]), style))
