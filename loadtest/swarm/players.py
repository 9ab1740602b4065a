"""How each scenario plays a round. Every round is derived again from its seeds, and compared."""

import copy
import random
import secrets
import threading
import time
from collections.abc import Hashable, Sequence

from loadtest.boards import SEATS, has_ended, shows_reveal
from loadtest.swarm.line import Report, Wallet
from loadtest.swarm.results import Results
from sapper.rows import Row
from sapper_bots.client import fresh_seed
from sapper_bots.job import LUCK
from sapper_bots.planner import BANK, reveal_request
from sapper_bots.referee import Referee
from sapper_engine.errors import SapperError
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.draw import commit, table_seed, words
from sapper_engine.rules.round import Round, Status
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.view import View, after_success


class Player:
    """Plays as fast as the server answers, on one wallet for as long as its coins last."""

    scenario: str

    def __init__(self, url: str, rows: Sequence[Row], think: float, report: Report, results: Results) -> None:
        self._url = url
        self._think = think
        self._report = report
        self._results = results
        # A policy with a memory remembers this user's rounds, and no other's.
        self._rows = [
            row if row.policy.stateless else row._replace(policy=copy.copy(row.policy)) for row in rows
        ]
        self._wallets: list[Wallet] = []
        # Once set, the round in hand is played out without pauses.
        self.hurry = threading.Event()

    def play(self) -> None:
        if any(wallet.balance < self._rows[0].rules.stake for wallet in self._wallets):
            self.leave()
        if not self._wallets:
            self._arrive()
            self._due = time.perf_counter()
        self._play_round()

    def leave(self) -> None:
        """Read each wallet back on a new connection, which takes it from the store."""
        for wallet in self._wallets:
            wallet.close()
            wallet.open()
            wallet.close()
            self._results.wallets += 1
        self._wallets = []

    def give_up(self) -> None:
        """After a failure, nothing is known of the wallets."""
        for wallet in self._wallets:
            wallet.drop()
        self._wallets = []

    def _arrive(self) -> None:
        self._open_wallet()

    def _open_wallet(self) -> Wallet:
        self._wallets.append(wallet := Wallet(self._url, self._report))
        wallet.open()
        return wallet

    def _play_round(self) -> None:
        place, wallet = random.randrange(len(self._rows)), self._wallets[0]
        row = self._rows[place]
        referee = Referee(row.rules, wallet.commitment, wallet.balance)
        request = referee.start()
        while True:
            reply = wallet.ask(request, self._pause())
            referee.hear(request, reply)
            if referee.ended:
                break
            self._look(wallet)
            request = _choose(row, *referee.position())
        played = referee.judge()
        wallet.balance += played.payout - row.rules.stake
        wallet.commitment = reply["commitment"]
        self._tally(place, played)

    def _look(self, wallet: Wallet) -> None:
        """What is asked before each move."""

    def _pause(self) -> float | None:
        """Wait until the next move is due, and say when that was."""
        return None

    def _pause_for(self, seconds: float) -> float:
        # The schedule never slips, so the requests that a stall held up are counted as late.
        self._due += seconds
        self.hurry.wait(max(0, self._due - time.perf_counter()))
        return self._due

    def _tally(self, place: int, played: Round) -> None:
        tally = self._results.tallies[self.scenario][place]
        tally.payouts[played.payout] += 1
        tally.score.round(played, LUCK)


class Hot(Player):
    scenario = "hot"

    def _look(self, wallet: Wallet) -> None:
        wallet.ask({"op": "odds"})


class Mix(Player):
    scenario = "mix"

    def _pause(self) -> float:
        return self._pause_for(self._think * random.uniform(0.5, 1.5))


class Churn(Player):
    """A connection for each round. One visit in ten vanishes in mid-round, and one in ten is a last."""

    scenario = "churn"

    def _play_round(self) -> None:
        wallet, luck = self._wallets[0], random.randrange(10)
        if luck == 0:
            rules = self._rows[0].rules
            started = wallet.ask(Referee(rules, wallet.commitment, wallet.balance).start())["round"]
            # The stake is forfeited, unless the game has no moves and has already paid.
            wallet.balance += started.get("payout", 0) - rules.stake
            wallet.drop()
        else:
            super()._play_round()
            wallet.close()
        if luck == 1:
            self.leave()
        else:
            wallet.open()


class Table(Player):
    """Four seats that all follow one policy, so that a board returns what a solo round of it would."""

    scenario = "tables"

    def _arrive(self) -> None:
        self._place = random.randrange(len(self._rows))
        rules, name = self._rows[self._place].rules, f"load {secrets.token_hex(8)}"
        for _ in range(SEATS):
            self._open_wallet().ask(
                {"op": "sit", "table": name, "game": rules.name, "options": rules.options}
            )

    def _play_round(self) -> None:
        row, seats = self._rows[self._place], self._wallets
        rules, last = row.rules, seats[-1]
        commitment, seeds = last.table["commitment"], [fresh_seed() for _ in seats]
        for seat, seed in zip(seats, seeds, strict=True):
            seat.balance -= rules.stake
            entry = {"op": "enter", "stake": rules.stake, "client_seed": seed, "commitment": commitment}
            seat.expect(seat.ask(entry)["balance"])
        moves = self._play_board(row, commitment)
        board = last.table["last"]
        played = _replay(row.rules, board, commitment, table_seed(seeds), moves)
        for seat in seats:
            seat.balance += played.payout
        self._tally(self._place, played)

    def _play_board(self, row: Row, commitment: str) -> list[int]:
        moves: list[int] = []
        state, last = row.rules.start, self._wallets[-1]
        if (request := _choose(row, state, 0)) is BANK:
            raise SapperError(f"policy {row.policy.name} banks at once, but a table needs a reveal first")
        while request is not BANK:
            moves.append(request["cell"])
            self._reveal(request, commitment, len(moves))
            if has_ended(last.table, commitment):
                break
            state = after_success(row.rules, state, moves[-1])
            request = _choose(row, state, len(moves))
            for seat in self._wallets:
                seat.ask(BANK if request is BANK else {"op": "stay"})
        return moves

    def _reveal(self, request: Fields, commitment: str, number: int) -> None:
        seats = {seat.id: seat for seat in self._wallets}
        last, due = self._wallets[-1], self._pause_for(self._think)
        with last.timed("reveal to all seats", due):
            seats[last.table["picker"]].ask(request, due)
            for seat in seats.values():
                while not shows_reveal(seat.table, commitment, number):
                    seat.receive()


def _choose(row: Row, state: Hashable, steps: int) -> Fields:
    choices = row.policy.choices(View(row.rules, state, steps))
    return reveal_request(row.rules, random.choice(choices)) if choices else BANK


def _replay(rules: Rules, board: Fields, commitment: str, client_seed: str, moves: list[int]) -> Round:
    """A table's ended board as its seeds give it, which must be what every seat was paid for."""
    seed = board["proof"]["server_seed"]
    played = Round(rules, words(seed, client_seed))
    played.replay(moves, Status.BANKED)
    payouts = [seat["payout"] for seat in board["seats"]]
    if commit(seed) != commitment or played.moves != moves or payouts != [played.payout] * SEATS:
        raise SapperError("a table's board did not go as its seeds say")
    return played
