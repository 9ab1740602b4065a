"""What follows play once Redis has it: the figures, the RTP monitor, the feed and the leaderboard."""

from collections import Counter
from dataclasses import dataclass

import msgspec

from sapper_engine.rules.round import Round
from sapper_server.analysis.rtp_monitor import RtpMonitor
from sapper_server.analysis.scoring import Observed
from sapper_server.monitoring.figures import Figures
from sapper_server.play.feed import SAMPLE, Feed
from sapper_server.store.books.compactor import LedgerCompactor
from sapper_server.store.books.leaderboard import Leaderboard
from sapper_server.store.books.ledger import End, Outcome, Stake
from sapper_server.store.books.wallet import Wallet


class News(msgspec.Struct, gc=False):
    """What one write has to tell."""

    observed: list[Observed]
    ended: list[tuple[Stake, End]]
    # The rounds of each series.
    repeated: list[list[Round]]


@dataclass
class Results:
    figures: Figures
    rtp: RtpMonitor
    feed: Feed
    leaderboard: Leaderboard
    compactor: LedgerCompactor

    def publish(self, wallet: Wallet, news: News) -> None:
        if news.observed:
            self.rtp.score(news.observed)
        if not (news.ended or news.repeated):
            return
        for rounds in news.repeated:
            self._count_series(wallet, rounds)
        for stake, end in news.ended:
            staked = stake.amount + end.further
            self.figures.count_round(stake.game, end.status, staked, end.amount)
            if self.feed.has_room:
                self.feed.sample(wallet, stake.game, stake.options, stake.amount, end.outcome)
        if wallet.name and not wallet.hidden:
            self.leaderboard.touch(wallet.id)

    def _count_series(self, wallet: Wallet, rounds: list[Round]) -> None:
        rules = rounds[0].rules
        for played, times in Counter(rounds).items():
            self.figures.count_round(
                rules.name, played.status, times * played.staked, times * played.payout, times
            )
        for played in rounds[:SAMPLE]:
            if self.feed.has_room:
                self.feed.sample(wallet, rules.name, rules.options, rules.stake, Outcome.of(played))
