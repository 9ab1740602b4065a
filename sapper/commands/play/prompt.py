"""Reading a person's commands, and answering them."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sapper.commands.play import wording
from sapper.commands.play.screen import Screen, say, warn
from sapper.commands.play.visit import Visit, Wager
from sapper_bots.client.blocking import block_on
from sapper_bots.errors import ConnectionLost, Unreachable
from sapper_bots.referee.foul import Foul
from sapper_bots.referee.referee import Ruling
from sapper_engine.errors import OtherVersion, SapperError, quoted
from sapper_engine.protocol.shapes import Round
from sapper_engine.rules.money import parse_coins

HELP = """\
Enter               start a round, or make its only move
5, higher           make a move, by its number or its name
bank, b             end the round, and take what it is worth
rules               how this game is played
stake 2             set the stake, in coins
game ladder         change the game, by its name or its FILE.py
mines 5             set an option of the game
tables              list the open tables
sit NAME, stand     take a seat, or give it up. At a table, s stays in the round
leaderboard [day]   the named players with the most profit
refill              top up a wallet that holds under 10 coins
history             your last rounds
receipts            where the server's signed statements are kept
token [TOKEN]       show the wallet's key, or change to another wallet
quit, q             leave, which forfeits a round. Ctrl-D leaves it waiting

A move shows its chance of not losing, and what banking would pay after it.
A commitment fixes each round's draw before you play, and is checked afterwards."""
_NUMBER = re.compile(r"[0-9]{1,9}")


class Prompt:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._screen = Screen(visit)
        # What has cut the connection off, until it is back.
        self._loss: BaseException | None = None
        # Whether the player has said to leave, which the end of the input does not say.
        self.has_quit = self._warned = False

    def run(self) -> bool:
        """False if the server was caught in a foul, which ends the game."""
        if sys.stdin.isatty():
            with suppress(ImportError):
                import readline  # noqa: F401 - gives `input` its line editing
        visit = self._visit
        try:
            say(f"{block_on(visit.arrive())} The coins are play money. Type help for the commands.")
            self._attempt(self._begin)
            while (line := self._read()) is not None:
                self._attempt(partial(self._answer, line))
        except Foul as foul:
            say(f"The server broke the rules: {foul}.", style="bold red")
            say(f"Evidence: {visit.client.vouch(foul).save(Path()) or 'could not be saved'}")
            return False
        if visit.in_round and visit.seat:
            say("You left the table during a round. Next time, history will show how it ended.")
        elif visit.in_round and self.has_quit and not self._loss:
            say("You left during a round, which forfeits it.")
        elif visit.in_round:
            say("Your round waits for a while. Come back to go on with it.")
        say(f"Your receipts are in {visit.receipts.path}", style="dim")
        return True

    def _begin(self) -> None:
        try:
            found = block_on(self._visit.take_stock())
        except OtherVersion as error:
            found = None
            warn(f"a round is waiting, and starting another will end it. To go on with it: {error}")
        say("", *wording.about(self._visit.rules))
        self._show_found(found)

    def _show_found(self, found: Round | None) -> None:
        if found and found.is_open:
            say("", f"Your round of {wording.next_round(self._visit.rules)} goes on.", style="bold")
            return self._screen.show_choice()
        if found:
            say("", f"While you were away: {wording.past_round(found)}.")
            say(*filter(None, [wording.why_ended(found.reason)]))
        return self._show_next()

    def _show_next(self) -> None:
        """A round that was found waiting may have been of another game than the one that was asked for."""
        visit, last = self._visit, self._visit.rules.name
        visit.choose(visit.wager)
        if visit.rules.name != last:
            say("", *wording.about(visit.rules))
        self._screen.show_wallet()

    def _read(self) -> str | None:
        """None means leave. Where that would forfeit a round, it must be said twice."""
        while True:
            try:
                line = input(f"{self._hint()} > ").strip()
            except EOFError:
                say("")
                return None
            except KeyboardInterrupt:
                say("")
                line = None
            except UnicodeDecodeError:
                line = "?"
            warned, self._warned = self._warned, False
            if line is not None and (
                line.lower() not in ("quit", "q", "exit") or self._named(line) is not None
            ):
                return line
            if warned or self._loss or not self._would_forfeit():
                self.has_quit = not self._loss
                return None
            self._warned = True
            later = "" if self._visit.seat else " Ctrl-D leaves it waiting instead."
            say(f"Leaving now forfeits the round. Finish it, or quit again.{later}", style="yellow")

    def _would_forfeit(self) -> bool:
        visit = self._visit
        if not visit.in_round or not visit.seat:
            return visit.in_round
        shared = visit.seat.table.round
        return bool(shared and shared.draws and not shared.can_bank)

    def _hint(self) -> str:
        visit = self._visit
        if self._loss:
            return "Enter to reconnect"
        if not visit.in_round:
            return "Enter to play"
        rules = visit.rules
        if visit.seat:
            return {"pick": rules.game.move_noun, "decide": "b to bank, or s to stay"}.get(
                visit.turn, "Enter to wait"
            )
        move = "Enter to go on" if len(rules.names) == 1 else rules.game.move_noun
        return f"{move}, or b to bank" if rules.can_bank(visit.referee.state) else move

    def _named(self, line: str) -> int | None:
        """The move that a line names. In a round, a game's own words come before ours."""
        names = self._visit.rules.names if self._visit.in_round else ()
        alike = [move for move, name in enumerate(names) if str(name).casefold() == line.casefold()]
        if _NUMBER.fullmatch(line) and not alike:
            return int(line)
        return names.index(line) if line in names else next(iter(alike), None)

    def _answer(self, line: str) -> None:
        if self._loss:
            self._reconnect(self._loss)
        elif (move := self._named(line)) is not None:
            self._go_on(block_on(self._visit.move(move)))
        else:
            word, argument = (*line.split(maxsplit=1), "", "")[:2]
            self._obey(word.lower(), argument)

    def _attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Foul:
            raise
        except (ConnectionLost, Unreachable, KeyboardInterrupt) as loss:
            self._loss = loss
            say(f"Cut off: {str(loss) or 'you interrupted the request'}.", style="yellow")
        except SapperError as error:
            warn(str(error))

    def _obey(self, word: str, argument: str) -> None:
        visit, client = self._visit, self._visit.client
        match word:
            case _ if argument and word in visit.rules.game.options:
                self._change(word, argument)
            case "help" | "h" | "?":
                say(*HELP.splitlines())
            case "rules":
                say(*wording.about(visit.rules))
            case "" | "start" if not (visit.in_round or visit.seat):
                self._go_on(block_on(visit.start()))
            case "" if visit.in_round and len(visit.rules.names) == 1:
                self._go_on(block_on(visit.move(0)))
            case "" | "start":
                # At a table, the turn may have run out while the prompt waited.
                visit.turn = "wait"
                self._go_on()
            case "bank" | "b":
                self._go_on(block_on(visit.move(None)))
            case "stay" | "s" if visit.seat:
                block_on(visit.stay())
                self._go_on()
            case "history":
                rounds = block_on(client.history(10))
                say(*map(wording.past_round, rounds))
                say("The latest is first." if rounds else "No round has ended yet.", style="dim")
            case "leaderboard":
                rows = block_on(visit.leaders("day" if argument.lower() == "day" else "all", 10))
                say(*(wording.leader(rank, row, client.player.id) for rank, row in rows))
                say("It ranks those who gave a name, as with --name.", style="dim")
            case "tables":
                say(*map(wording.listed_table, block_on(client.tables())))
                say("Type sit and a name, to join that table or open it.", style="dim")
            case "receipts":
                say(f"All that the server has signed in this sitting is in {visit.receipts.path}")
                say(f"`sapper verify` checks that file. The server's key is {client.key}.")
            case "token" if not argument:
                say(f"Whoever has this has the wallet: {client.token}")
            case _:
                self._change(word, argument)

    def _change(self, setting: str, value: str) -> None:
        visit, wager = self._visit, self._visit.wager
        if setting not in ("refill", "stake", "stand", "sit", "token", "game", *visit.rules.game.options):
            raise SapperError(f"{quoted(setting)} is no command or move in {visit.rules.name}: type help")
        if visit.in_round:
            raise SapperError("that has to wait until the round has ended")
        if visit.seat and setting not in ("refill", "stake", "stand"):
            raise SapperError("that has to wait until you have left the table: type stand")
        match setting:
            case _ if value and setting in visit.rules.game.options:
                visit.choose(wager._replace(options={**wager.options, setting: value}))
            case "refill":
                block_on(visit.client.refill())
            case "stand":
                block_on(visit.stand())
            case _ if not value:
                raise SapperError(f"{setting} needs a value after it: type help")
            case "stake":
                visit.choose(wager._replace(stake=parse_coins(value)))
            case "token":
                block_on(visit.use_wallet(value))
                return self._begin()
            case "sit":
                block_on(visit.sit(value))
                say(*wording.TABLE_RULES)
                self._screen.show_table()
            case "game":
                visit.choose(Wager(visit.games.load(value).lower(), {}, wager.stake))
        if visit.wager.game != wager.game:
            say(*wording.about(visit.rules))
        return self._screen.show_wallet()

    def _reconnect(self, loss: BaseException) -> None:
        self._loss = None
        found = block_on(self._visit.recover(loss))
        say("Connected again.")
        if isinstance(found, Ruling) or (found is None and self._visit.in_round):
            self._go_on(found)
        else:
            self._show_found(found)

    def _go_on(self, ruling: Ruling | None = None) -> None:
        """Show the round's next choice, or its end. At a table that means waiting, unless Ctrl-C stops it."""
        visit = self._visit
        with suppress(KeyboardInterrupt):
            while visit.is_waiting and not (ruling := block_on(visit.wait())):
                self._screen.show_table()
        if ruling:
            self._screen.show_end(ruling)
            self._show_next()
        elif not visit.is_waiting:
            self._screen.show_choice()
