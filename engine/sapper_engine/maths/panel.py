"""Ways of playing to try on a game that is too large to solve."""

from contextlib import suppress
from fractions import Fraction

from sapper_engine.errors import TooLarge
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.exact import distribution
from sapper_engine.maths.policy import Policy, parse_policy
from sapper_engine.maths.sampling import returned, sample, standard_error
from sapper_engine.maths.sheet import ALIKE
from sapper_engine.rules.odds import chances
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget
from sapper_engine.rules.view import View

# Looking ahead is tried on so much play, and kept if no move there has more outcomes than this.
_TRIAL_WORK, _MOST_OUTCOMES = 200, 100
# For each policy: the states to solve, or else the play to sample.
_STATES, _WORK = 2_000, 5_000
_FEW_MOVES = 8


class Greedy:
    """It makes the move after which the prize is highest on average, unless banking pays more."""

    name, stateless = "greedy", True

    def __init__(self, is_on_trial: bool = False) -> None:
        self._is_on_trial = is_on_trial

    def choices(self, view: View) -> tuple[int, ...]:
        gains = {move: self._gain(view, move) for move in view.eligible}
        move = max(gains, key=gains.__getitem__)
        return () if view.can_bank and view.quote >= gains[move] else (move,)

    def _gain(self, view: View, move: int) -> Fraction:
        rules, state = view._rules, view._state
        try:
            total, successes = chances(rules, state, move)
            if self._is_on_trial and len(successes) > _MOST_OUTCOMES:
                raise TooLarge("a move has too many outcomes to look ahead")
        except TooLarge:
            if self._is_on_trial:
                raise
            return Fraction(0)
        paid = sum(weight * rules.quote(after) for weight, after in successes)
        return Fraction(paid, total) - rules.cost(state, move)


def panel(rules: Rules) -> list[Policy]:
    """The plainest come first. Those that look ahead are left out where that would take too long."""
    if not rules.names:
        return [parse_policy("end")]
    # Each of a few moves, whenever it is on offer; or of many moves, the last.
    favoured = range(1, len(rules.names)) if len(rules.names) <= _FEW_MOVES else [len(rules.names) - 1]
    pickers, policies = ["first", "random", *(f"order={move}" for move in favoured)], list[Policy]()
    with suppress(TooLarge):
        sample(rules, Greedy(is_on_trial=True), work=_TRIAL_WORK)
        pickers, policies = [*pickers, "safest", "riskiest"], [Greedy()]
    return [
        *(parse_policy(f"{picker}:{stop}") for stop in ("1", "3", "end") for picker in pickers),
        *policies,
    ]


def solved(rules: Rules, policy: Policy) -> Distribution | None:
    """If the policy reaches only a small part of the game."""
    with suppress(TooLarge):
        return distribution(rules, policy, Budget(_STATES)) if rules.names else None
    return None


def strongest(rules: Rules) -> Policy:
    """The one of the panel that surely returns most, or a plainer one as good."""
    policies = panel(rules)
    if len(policies) == 1:
        return policies[0]
    returns = [_least_return(rules, policy) for policy in policies]
    return next(each for each, rtp in zip(policies, returns, strict=True) if rtp >= max(returns) - ALIKE)


def _least_return(rules: Rules, policy: Policy) -> float:
    """A sample is marked down by three standard errors, or one lucky prize would pick the policy."""
    if exact := solved(rules, policy):
        return float(exact.rtp)
    outcomes = sample(rules, policy, "trial", _WORK)
    return returned(outcomes) - 3 * standard_error(outcomes)
