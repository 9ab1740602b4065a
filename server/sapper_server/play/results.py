"""What follows play once Redis has it: the figures, the RTP monitor, the feed and the leaderboard."""

from dataclasses import dataclass

from sapper_server.analysis.rtp_monitor import RtpMonitor
from sapper_server.monitoring.figures import Figures
from sapper_server.play.feed import SAMPLE, Feed
from sapper_server.store.books.compactor import LedgerCompactor
from sapper_server.store.books.leaderboard import Leaderboard
from sapper_server.store.books.ledger import End, Series, Stake
from sapper_server.store.books.wallet import Wallet

# One round, or all those of a `repeat`.
Ended = tuple[Stake, End] | Series


@dataclass
class Results:
    figures: Figures
    rtp: RtpMonitor
    feed: Feed
    leaderboard: Leaderboard
    compactor: LedgerCompactor

    def publish(self, wallet: Wallet, ended: list[Ended]) -> None:
        for each in ended:
            if not isinstance(each, tuple):
                self._count_series(wallet, each)
                continue
            stake, end = each
            staked = stake.amount + end.further
            self.figures.count_round(stake.game, end.status, staked, end.amount)
            if self.feed.has_room:
                self.feed.sample(wallet, stake, end.outcome)
        if wallet.name and not wallet.hidden:
            self.leaderboard.touch(wallet.id)

    def _count_series(self, wallet: Wallet, series: Series) -> None:
        for (status, payout, _, staked), times in series.tally():
            self.figures.count_round(series.game, status, times * staked, times * payout, times)
        for place in range(min(SAMPLE, len(series.rounds))):
            if self.feed.has_room:
                self.feed.sample(wallet, series, series.outcome(place))
