"""Rounds played by the live engine itself, for a policy that no table can hold."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from sapper_engine.chance import Words, below
from sapper_engine.round import Round
from sapper_engine.score import Score
from sapper_engine.simulation.model import Model, Results, Tally, Transcript, choices_in
from sapper_engine.simulation.streams import Source


def play(
    round_: Round, choose: Callable[[Hashable], tuple[int, ...]], picks: Words, score: Score | None = None
) -> Round:
    """Play a round to its end."""
    while round_.is_open:
        state = round_.state
        choices = choose(state)
        if not choices:
            round_.bank()
            break
        move = choices[below(picks, len(choices)) if len(choices) > 1 else 0]
        round_.reveal(move)
        if score is not None:
            quote = 0 if round_.state == state else round_.rules.quote(round_.state)
            score.reveal(round_.rules, state, move, quote)
    return round_


class Plain(Model):
    """One policy with memory or chance of its own, scored reveal by reveal."""

    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Tally:
        (policy,) = self.policies
        choose = partial(choices_in, self.rules, policy)
        results = Results()
        for _ in range(rounds):
            ended = play(Round(self.rules, source), choose, picks[0], results.score)
            if ended.payout:
                results.pay(self.rules, ended.state, 1)
            else:
                results.lose(1)
        return Tally([results], Counter())
