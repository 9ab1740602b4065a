"""Can a player beat a game? Every answer is the same each time, and bounded by work."""

from collections import Counter
from contextlib import suppress
from enum import StrEnum
from fractions import Fraction
from itertools import count, islice
from typing import NamedTuple

from sapper_engine.errors import TooLarge
from sapper_engine.maths.merges import check_strategy_merges
from sapper_engine.maths.optimal import extreme
from sapper_engine.maths.panel import panel, solved
from sapper_engine.maths.policy import Policy
from sapper_engine.maths.sampling import returned, sample, shows_edge, standard_error
from sapper_engine.maths.stated import stated_chances
from sapper_engine.maths.strategy import Goal, Strategy
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import MAX_STATES, Budget

_LISTED = 5
# In rounds, moves and draws: a policy's first sample, its largest, and all samples together.
_FIRST_WORK, _MOST_WORK, _ALL_WORK = 2_000, 20_000, 600_000
# A policy is given up once it has had so many rounds, and they are far from breaking even.
_FEW_ROUNDS = 5_000


class Edge(StrEnum):
    NONE = "no edge"
    FOUND = "edge"
    UNKNOWN = "can't tell"


class EdgeCheck(NamedTuple):
    verdict: Edge
    # For the operator. It follows the game's name, as in "returns 125% to the best policy".
    reason: str
    # Whether the verdict holds for these options at every stake.
    every_stake: bool = False


def check_edge(rules: Rules, states: int = MAX_STATES) -> EdgeCheck:
    """Solve the game, or else try policies on it. A mistake in the game raises `GameError`."""
    with suppress(TooLarge):
        return solve_edge(rules, states)
    stated = stated_chances(rules)
    rtp = sum(multiplier * chance for multiplier, chance in stated.items()) if stated else None
    if rtp is not None and rtp > 1:
        verdict, reason = Edge.FOUND, f"returns {_percent(rtp)}"
    elif shown := _shown_edge(rules, _ALL_WORK if rtp is None else _MOST_WORK):
        verdict, reason = Edge.FOUND, shown
    elif rtp is not None:
        verdict, reason = Edge.NONE, f"returns {_percent(rtp)} by its distribution()"
    else:
        verdict, reason = Edge.UNKNOWN, "is too large to solve, and no policy that was tried showed an edge"
    return EdgeCheck(verdict, reason, every_stake=not rules.reads_stake)


def solve_edge(rules: Rules, states: int = MAX_STATES) -> EdgeCheck:
    """Raises `TooLarge` in place of sampling."""
    if estimate := rules.estimate:
        found = f"returns an estimated {estimate.rtp:.2%} ± {100 * estimate.uncertainty:.2f} points"
        if estimate.rtp + estimate.uncertainty > 1:
            return EdgeCheck(Edge.FOUND, f"{found}, which may be over 100%", every_stake=True)
        return EdgeCheck(Edge.NONE, found, every_stake=True)
    best = Strategy(rules, Budget(states), refunds=True)
    check_strategy_merges(best)
    rtp, house_edge = extreme(best)
    reason = f"returns {_percent(rtp)} to the best policy"
    if house_edge < 0:
        # Rounding takes less than a micro from a payout.
        survives = -house_edge * rules.variant.stake_step >= 2
        return EdgeCheck(Edge.FOUND, f"{reason} ({_example(best)})", survives and _scales(best))
    return EdgeCheck(Edge.NONE, reason, _scales(best) and not _gains_unrounded(best))


def _scales(best: Strategy) -> bool:
    """Whether only the rounding of payouts differs between stakes."""
    step = best.rules.variant.stake_step
    return not (best.rules.reads_stake or any(cost * step % 1 for cost in set(best.table.costs.values())))


def _gains_unrounded(best: Strategy) -> bool:
    rules = best.rules
    if best.value + 1 <= rules.stake:
        return False
    return Strategy(rules, goal=Goal(is_rounded=False), refunds=True, table=best.table).value > rules.stake


def _shown_edge(rules: Rules, left: int) -> str | None:
    """A policy that reaches few states is solved. The others are sampled, the most hopeful longest."""
    samples: dict[Policy, Counter[tuple[int, int]]] = {}
    for policy in panel(rules):
        if not (exact := solved(rules, policy)):
            samples[policy] = Counter()
        elif exact.house_edge < 0:
            return f"returns {_percent(exact.rtp)}{_to(rules, policy)}"
    work = _FIRST_WORK
    for turn in count():
        if not samples or not (work := min(work, left // len(samples))):
            break
        for policy, outcomes in samples.items():
            outcomes += sample(rules, policy, f"{turn}/{policy.name}", work)
            if shows_edge(rules, outcomes):
                seen = f"{returned(outcomes):.1%} of the stakes of {outcomes.total():,} sampled rounds"
                return f"returns over 100%{_to(rules, policy)}: it paid {seen}, which luck can't explain"
        left, work = left - work * len(samples), min(2 * work, _MOST_WORK)
        hopes = {policy: returned(each) + 4 * standard_error(each) for policy, each in samples.items()}
        kept = sorted(samples, key=hopes.__getitem__, reverse=True)[: (len(samples) + 1) // 2]
        samples = {
            each: samples[each] for each in kept if hopes[each] > 1 or samples[each].total() < _FEW_ROUNDS
        }
    return None


def _to(rules: Rules, policy: Policy) -> str:
    return f" to the policy {policy.name}" if rules.names else ""


def _example(best: Strategy) -> str:
    if not (names := best.rules.names):
        return "it has no choices"
    route = [str(names[move]) for move in islice(best.route(), _LISTED + 1)]
    moves = ", ".join([*route[:_LISTED], "…"] if len(route) > _LISTED else [*route, "bank"])
    return f"`--policy best`, which plays for instance {moves}"


def _percent(share: Fraction | int) -> str:
    return f"{float(100 * share):.9g}%"
