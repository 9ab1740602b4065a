"""Rounds played by the live engine itself: for a policy with a memory, or with too many states to compile."""

from collections.abc import Sequence

from sapper_engine.maths.policy import play_out
from sapper_engine.rules.round import Round
from sapper_engine.simulation.simulator import Batch, Simulator
from sapper_engine.simulation.streams import Source
from sapper_engine.statistics.tally import Tally


class Plain(Simulator):
    """One policy, scored move by move."""

    def run(self, source: Source, picks: Sequence[Source], rounds: int) -> Batch:
        (policy,), (own_picks,), tally = self.policies, picks, Tally()
        for _ in range(rounds):
            ended = play_out(Round(self.rules, source), policy, own_picks)
            tally.score.round(ended, own_picks)
            tally.count(ended.payout, ended.staked)
            tally.capped += self.simulation.is_capped(ended.state)
            self.simulation.finish_round(ended.state, source)
        return Batch([tally])
