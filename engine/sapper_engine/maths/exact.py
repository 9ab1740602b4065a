"""The exact payout distribution of a policy, from the game's own nodes."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from sapper_engine.errors import SapperError, TooLarge
from sapper_engine.maths.distribution import Distribution as Distribution
from sapper_engine.maths.policy import Policy, choices_in
from sapper_engine.rules.contract import State
from sapper_engine.rules.rules import MAX_MOVES, Chances, Rules
from sapper_engine.rules.spread import Budget, Number, Ratio, spread


def distribution(rules: Rules, policy: Policy, budget: Budget | None = None) -> Distribution:
    """Raises `TooLarge` if the policy reaches more states than the budget allows."""
    paid: defaultdict[int, Fraction] = defaultdict(Fraction)
    for _, banked in layers(rules, policy, Fraction, budget):
        for state, chance in banked.items():
            paid[rules.quote(state)] += chance
    paid[0] += 1 - sum(paid.values())
    return Distribution(
        rules.stake, {(payout, rules.stake): chance for payout, chance in paid.items() if chance}
    )


def layers(
    rules: Rules, policy: Policy, ratio: Ratio[Number], budget: Budget | None = None
) -> Iterator[tuple[dict[State, Number], dict[State, Number]]]:
    """Push probability forward through the states, one move at a time.

    After 0, 1, … moves, this gives the chance of each state reached without a loss, and of those where the
    round ends.
    """
    require_exact(rules)
    if not policy.stateless:
        raise SapperError(f"{policy.name} has no exact return: its moves depend on more than the round")
    budget = budget or Budget()
    reached = spread(rules, {rules.start: ratio(1, 1)}, ratio, budget)
    for steps in range(MAX_MOVES + 1):
        following: dict[State, Number] = {}
        banked: dict[State, Number] = {}
        for state, chance in reached.items():
            moves = choices_in(rules, policy, state, steps) if steps < MAX_MOVES else ()
            if not moves:
                banked[state] = chance
            for move in moves:
                total, successes = _outcomes(rules, state, move, budget)
                for weight, after in successes:
                    merged = rules.canonical(after) if rules.order_free and len(moves) > 1 else after
                    following[merged] = following.get(merged, 0) + chance * ratio(weight, total * len(moves))
        yield reached, banked
        reached = following if rules.has_own_chances else spread(rules, following, ratio, budget)
        if not reached:
            return


def require_exact(rules: Rules) -> None:
    if rules.estimate is not None:
        raise TooLarge(f"{rules.name} has no exact return, only an estimate")


def _outcomes(rules: Rules, state: State, move: int, budget: Budget) -> Chances:
    """Unless the rules look them up, chance is left to be followed from a whole layer at once."""
    if not rules.has_own_chances:
        return 1, ((1, rules.chosen(state, move)),)
    budget.spend()
    return rules.chances(state, move)


def ask_everywhere(rules: Rules, policy: Policy, budget: Budget) -> None:
    """Ask a policy for its moves in each state that it reaches. Raises `TooLarge`."""
    distribution(rules, policy, budget)
