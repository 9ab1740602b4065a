"""Rounds played by the live engine itself: for a policy with a memory, or with too many states to compile."""

from collections.abc import Sequence

from sapper_engine.maths.policy import play_out
from sapper_engine.rules.round import Round
from sapper_engine.simulation.simulator import Batch, Results, Simulator
from sapper_engine.simulation.streams import Source


class Plain(Simulator):
    """One policy, scored move by move."""

    def run(self, source: Source, picks: Sequence[Source], rounds: int) -> Batch:
        (policy,), (own_picks,), results = self.policies, picks, Results()
        for _ in range(rounds):
            ended = play_out(Round(self.rules, source), policy, own_picks)
            results.score.round(ended, own_picks)
            results.note(self.simulation.ending(ended.state), 1)
            self.rules.skip_rest(ended.state, source)
        return Batch([results])
