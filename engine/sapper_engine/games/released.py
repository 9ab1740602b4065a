"""What the games of the first release share: their rounds show fields of their own, and no draws."""

from collections.abc import Sequence
from fractions import Fraction

from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.draw import Draws
from sapper_engine.rules.rules import NOWHERE, Rules


class FlatRules(Rules):
    keeps_its_edge = has_own_chances = True

    def describe(self, state: State, moves: list[int], draws: Draws, eligible: Sequence[int]) -> Fields:
        return self.show(state)

    def show(self, state: State) -> Fields:
        return dict(self.game.show(state))

    def follow(self, state: State, move: int | None, shown: Fields, before: Fields) -> State:
        if move is None:
            return state if self.starts_with_choice() else NOWHERE
        successes = self.chances(state, move)[1]
        return next((after for _, after in successes if self.show(after).items() <= shown.items()), NOWHERE)


def check_share(name: str, share: Fraction, *, too_high: str, too_low: str) -> None:
    """Refuse a setting that is not from 0 to 1."""
    value = float(share)
    if not 0 <= share <= 1:
        raise ValueError(f"{name} = {value:.10g} {too_high if value > 1 else too_low}")
