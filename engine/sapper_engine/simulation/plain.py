"""Rounds played by the live engine itself, for a policy that no table can hold."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from sapper_engine.games.ladder.game import CLIMB
from sapper_engine.games.mines.board import BoardRules
from sapper_engine.maths.policy import choices_in
from sapper_engine.rules.draw import Words, below
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules
from sapper_engine.simulation.model import Batch, Model, Results, Transcript
from sapper_engine.simulation.streams import Source


def play(round_: Round, choose: Callable[[Hashable, int], tuple[int, ...]], picks: Words) -> Round:
    """Play a round to its end."""
    while round_.is_open:
        if choices := choose(round_.state, len(round_.moves)):
            round_.play(choices[below(picks, len(choices)) if len(choices) > 1 else 0])
        else:
            round_.bank()
    return round_


def deal(rules: Rules, source: Words) -> Any:
    """All that chance decides in a round: the mines, or the rungs of a climb that is never banked."""
    if isinstance(rules, BoardRules):
        return rules.deal(source)
    climb = play(Round(rules, source), lambda *_: (CLIMB,), source)
    return climb.path[1 : len(climb.path) - (not climb.payout)]


class Plain(Model):
    """One policy with memory or chance of its own, scored reveal by reveal."""

    def run(
        self, source: Source, picks: Sequence[Source], rounds: int, log: list[Transcript] | None = None
    ) -> Batch:
        (policy,) = self.policies
        choose = partial(choices_in, self.rules, policy)
        results = Results()
        for _ in range(rounds):
            ended = play(Round(self.rules, source), choose, picks[0])
            results.score.round(ended, picks[0])
            if ended.payout:
                results.pay(self.rules, ended.state, 1)
            else:
                results.lose(1)
            self.rules.skip_rest(ended.state, source)
        return Batch([results], Counter())
