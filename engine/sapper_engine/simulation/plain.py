"""Rounds played by the live engine itself, for a policy that no table can hold."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from sapper_engine.chance import Words, below
from sapper_engine.game import STEP
from sapper_engine.policy import choices_in
from sapper_engine.round import Round
from sapper_engine.simulation.model import Batch, Model, Results, Transcript
from sapper_engine.simulation.streams import Source
from sapper_engine.tally import Tally


def play(
    round_: Round, choose: Callable[[Hashable], tuple[int, ...]], picks: Words, tally: Tally | None = None
) -> Round:
    """Play a round to its end. Given a tally, each reveal is scored."""
    reveal = Round.reveal if tally is None else tally.reveal
    while round_.is_open:
        if choices := choose(round_.state):
            reveal(round_, choices[below(picks, len(choices)) if len(choices) > 1 else 0])
        else:
            round_.bank()
    return round_


class Plain(Model):
    """One policy with memory or chance of its own, scored reveal by reveal."""

    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Batch:
        (policy,) = self.policies
        choose = partial(choices_in, self.rules, policy)
        results = Results()
        for _ in range(rounds):
            ended = play(Round(self.rules, source), choose, picks[0], results)
            if ended.payout:
                results.pay(self.rules, ended.state, 1)
            else:
                results.lose(1)
            # A climb takes all its words wherever it is banked, as in the compiled simulator.
            state = ended.state if ended.payout and not self.rules.cells else None
            while state and self.rules.eligible(state):
                state = self.rules.reveal(state, STEP, source)
        return Batch([results], Counter())
