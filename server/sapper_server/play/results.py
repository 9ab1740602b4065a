"""What follows play once Redis has it: the figures, the feed, the leaderboard and the ledger's length."""

import random
from dataclasses import dataclass

from sapper_engine.errors import GameError
from sapper_engine.rules.draw import luck
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_server.monitoring import log
from sapper_server.monitoring.figures import Figures
from sapper_server.play.feed import Feed
from sapper_server.store.compactor import LedgerCompactor
from sapper_server.store.leaderboard import Leaderboard
from sapper_server.store.ledger import Outcome
from sapper_server.store.wallets import Wallet

_LUCK = luck(random.SystemRandom())


@dataclass
class Results:
    figures: Figures
    feed: Feed
    leaderboard: Leaderboard
    compactor: LedgerCompactor

    def score(self, played: Round, steps: range) -> None:
        try:
            score = self.figures.games[played.rules.name].score
            for made in steps:
                score.step(played, made, _LUCK)
        except GameError as error:
            log.seldom("a game has a mistake", detail=str(error))

    def publish(self, wallet: Wallet, rules: Rules, outcome: Outcome) -> None:
        self.figures.count_round(rules.name, outcome.status, rules.stake, outcome.payout)
        self.feed.sample(wallet.name, rules, outcome)
        self.compactor.check(wallet)
        if wallet.name:
            self.leaderboard.touch(wallet.id)
