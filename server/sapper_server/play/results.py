"""What follows play once Redis has it: the figures, the feed, the leaderboard and the ledger's length."""

from dataclasses import dataclass

from sapper_engine.rules.rules import Rules
from sapper_engine.statistics.score import Steps
from sapper_server.monitoring.monitor import Monitor
from sapper_server.play.feed import Feed
from sapper_server.store.books.compactor import LedgerCompactor
from sapper_server.store.books.leaderboard import Leaderboard
from sapper_server.store.books.ledger import Outcome
from sapper_server.store.books.wallets import Wallet

Ended = tuple[Rules, Outcome]


@dataclass
class Results:
    monitor: Monitor
    feed: Feed
    leaderboard: Leaderboard
    compactor: LedgerCompactor

    def publish(self, wallet: Wallet, steps: list[Steps], ended: list[Ended]) -> None:
        self.monitor.score(steps)
        if ended:
            for rules, outcome in ended:
                self.monitor.own.count_round(rules.name, outcome.status, rules.stake, outcome.payout)
            if not wallet.hidden:
                self.feed.sample(wallet, ended)
            self.compactor.check(wallet)
            if wallet.public_name:
                self.leaderboard.touch(wallet.id)
