"""What a policy takes and pays, exactly, from the table of the states that it reaches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from sapper_engine.errors import SapperError
from sapper_engine.maths.distribution import Distribution as Distribution
from sapper_engine.maths.merges import check_policy_merges, check_strategy_merges
from sapper_engine.maths.policy import Policy, Simple
from sapper_engine.maths.stated import stated_chances
from sapper_engine.maths.strategy import Strategy, require_exact
from sapper_engine.rules.contract import Multiplier, State
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.spread import PastAllChoice, spread
from sapper_engine.rules.table import Budget, Merge, MovesMatter, Table, tabulate
from sapper_engine.rules.view import View

# The chance of each multiplier, together with the further micros that were staked for it.
Endings = Mapping[tuple[Multiplier, int], Fraction]


def distribution(rules: Rules, policy: Policy, budget: Budget | None = None) -> Distribution:
    """Raises `TooLarge` if the policy reaches more states than the budget allows."""
    return rounded(rules, endings(rules, policy, budget))


def endings(rules: Rules, policy: Policy, budget: Budget | None = None) -> Endings:
    require_exact(rules)
    if stated := stated_chances(rules):
        return {(multiplier, 0): chance for multiplier, chance in stated.items()}
    if isinstance(policy, Strategy) and policy.rules is rules and policy.treats_twins_alike:
        check_strategy_merges(policy)
        return endings_in(policy.table, policy.edges)
    check_policy_merges(table := policy_table(rules, policy, budget), policy)
    return endings_in(table)


def endings_in(table: Table, taken: Callable[[int], Sequence[int]] | None = None) -> Endings:
    # Integers are added first, which leaves few fractions.
    ways: Counter[tuple[int, int, int]] = Counter()
    for visit in spread(table, taken):
        if not visit.edges:
            ways[table.prizes[visit.number], visit.further, visit.out_of] += visit.ways
    chances: defaultdict[tuple[Multiplier, int], Fraction] = defaultdict(Fraction)
    for (prize, further, out_of), count in ways.items():
        chances[table.multipliers[prize], further] += Fraction(count, out_of)
    return chances


def rounded(rules: Rules, found: Endings) -> Distribution:
    outcomes: defaultdict[tuple[int, int], Fraction] = defaultdict(Fraction)
    for (multiplier, further), chance in found.items():
        outcomes[rules.micros(multiplier), rules.stake + further] += chance
    return Distribution(rules.stake, dict(sorted(outcomes.items())))


def policy_table(
    rules: Rules,
    policy: Policy,
    budget: Budget | None = None,
    *,
    merges: bool = True,
    counts_moves: bool = False,
) -> Table:
    """The states that a policy reaches, with its moves alone. Raises `TooLarge`."""
    require_exact(rules)
    if not policy.stateless:
        raise SapperError(f"{policy.name} has no exact return: its moves depend on more than the round")
    allowed = budget or Budget()

    def build(counts: bool) -> Table:
        def choose(state: State, steps: int) -> Sequence[int]:
            moves = policy.choices(view := _WatchedView(rules, state, steps))
            if view.has_shown_steps and not counts:
                raise MovesMatter("the policy counts its moves")
            return moves

        merge = _sound_merge(rules, policy, allowed) if merges else _itself
        return Table(rules, allowed, rules.start, merge, choose, counts)

    return build(True) if counts_moves else tabulate(allowed, build)


def _sound_merge(rules: Rules, policy: Policy, budget: Budget) -> Merge:
    """All that `canonical` merges, if the policy plays such states alike."""
    game = rules.game
    if (
        game.canonical_looks_alike
        or (game.canonical_is_symmetry and isinstance(policy, Simple) and policy.picker == "random")
        or (isinstance(policy, Strategy) and policy.treats_twins_alike)
    ):
        return rules.canonical
    return PastAllChoice(rules, budget)


def _itself(state: State) -> State:
    return state


class _WatchedView(View):
    __slots__ = ("_steps", "has_shown_steps")

    @property
    def steps(self) -> int:
        self.has_shown_steps = True
        return self._steps

    @steps.setter
    def steps(self, steps: int) -> None:
        self._steps, self.has_shown_steps = steps, False
