"""The checks of a game that is held against its model. Each gives its part of a report's JSON."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, repeat

from sapper_engine.errors import GameError, Refused, TooLarge
from sapper_engine.formats import verdict
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.optimal import Bounds, bounds
from sapper_engine.maths.policy import parse_policy, play_out
from sapper_engine.maths.sampling import shows_edge
from sapper_engine.maths.strategy import Strategy, whole_table
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules, Terms
from sapper_engine.rules.table import Budget
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.crosscheck import Case, Difference, Traceable, around, compare
from sapper_engine.simulation.lineup import Lineup
from sapper_engine.simulation.simulator import Simulation
from sapper_engine.simulation.streams import Stream
from sapper_engine.statistics.rows import bounds_fields, label, option_fields
from sapper_engine.statistics.tally import Tally
from sapper_engine.statistics.verdict import FALSE_ALARMS

# How the false alarms are shared out. The other checks are exact, and raise none.
RETURNS_ALPHA, DRAW_ALPHA = 0.8 * FALSE_ALARMS, 0.2 * FALSE_ALARMS
SCRIPTED_PAIRS = 9_000
RANDOM_ROUNDS = 5_000
CASES_AT_OTHER_STAKES = 500
# The live draw's usual size in words, or in outcomes that the game has to list, which takes a second or two.
_LIVE_WORK = 500_000
_LIVE_BATCH = 10_000


def other_stakes(rules: Rules) -> list[int]:
    """Four that strain rounding."""
    step, largest = rules.variant.stake_step, _without_limits(rules.variant).max_stake
    return [stake for stake in (step, 5 * step, 37 * step, largest, 10 * COIN) if stake != rules.stake][:4]


def restaked(rules: Rules, stake: int) -> Rules:
    """Raises `Refused` if the game won't have that stake."""
    return _without_limits(rules.variant).rules(rules.options, stake)


def exact_check(lineup: Lineup, others: Mapping[int, Lineup]) -> Fields:
    """No policy may have an edge, and each row's must lie between the worst and the best policy's."""
    own_stake = lineup.rows[0][0].stake
    # A search can take seconds, so several sets of options have it at the run's stake only.
    stakes = list(others) if len(lineup.simulations) == 1 else []
    solved = [_bounds(lineup, simulation, stakes) for simulation in lineup.simulations]
    lineups = dict(sorted({own_stake: lineup, **others}.items()))
    extremes, returns = [], []
    for stake, staked in lineups.items():
        for place, own in enumerate(each.rules for each in lineup.simulations):
            if found := solved[place].get(stake):
                fields = bounds_fields(found) | {"verdict": verdict(found.best.house_edge >= 0)}
                extremes.append(option_fields(own) | {"stake": stake} | fields)
            for (rules, policy), exact in zip(staked.rows, staked.exacts, strict=True):
                if exact and rules.options == own.options:
                    fields = {"exact_rtp": float(exact.rtp), "verdict": verdict(_fits(exact, found))}
                    returns.append(label(rules, policy) | fields)
    return {"stakes": list(lineups), "rows": returns, "bounds": extremes} | _all([*extremes, *returns])


def edge_check(lineup: Lineup, tallies: Sequence[Tally]) -> Fields | None:
    """For the rows that can't be solved: do their rounds prove a return over 100%? None if there are none."""
    rows = [
        label(*row) | {"verdict": verdict(not shows_edge(row[0], tally.outcomes))}
        for row, exact, tally in zip(lineup.rows, lineup.exacts, tallies, strict=True)
        if exact is None
    ]
    return {"rows": rows} | _all(rows) if rows else None


def cross_check(lineup: Lineup, others: Iterable[Lineup], seed: str) -> Fields:
    """The very simulators of the run, and then their like at the other stakes."""
    filler, simulators = Stream(seed, "cross-check"), _traceable(lineup)
    found: Fields = {"edges": 0, "scripted": 0, "random": 0, "difference": None}
    pairs, rounds = (math.ceil(total / (len(simulators) or 1)) for total in (SCRIPTED_PAIRS, RANDOM_ROUNDS))
    try:
        for simulator in simulators:
            edges, in_all = simulator.edges()
            scripted = compare(simulator, around(edges, pairs), filler)
            found["scripted"] += scripted
            found["edges"] += (tried := min(len(edges), scripted // 2))
            if tried < in_all:
                found["edges_left_out"] = found.get("edges_left_out", 0) + in_all - tried
            found["random"] += compare(simulator, repeat(Case(), rounds), filler)
            _check_merges(simulator)
        for simulator in (each for other in others if simulators for each in _traceable(other)):
            cases = islice(around(simulator.edges()[0], pairs), CASES_AT_OTHER_STAKES)
            found["scripted"] += compare(simulator, cases, filler)
    except Difference as difference:
        found["difference"] = str(difference)
    return found | {"verdict": verdict(not found["difference"]) if simulators else None}


def live_draw(lineup: Lineup, deals: int, seed: str, goes_on: Callable[[int], bool]) -> Fields | None:
    """`goes_on` is told of each batch of deals before it is dealt. If it says no, there is no result."""
    seeds = Stream(seed, "live-draw")
    tests: list[Fields] = []
    for simulation in lineup.simulations:
        draw = simulation.live_draw(deals)
        for dealt in range(0, deals, _LIVE_BATCH):
            if not goes_on(batch := min(_LIVE_BATCH, deals - dealt)):
                return None
            draw.add(seeds, batch)
        tests += [
            option_fields(simulation.rules) | {"deals": deals} | test._asdict() for test in draw.tests()
        ]
    # Half is held back, because the chi-squared and normal laws are only limits.
    least = DRAW_ALPHA / 2 / (len(tests) or 1)
    tests = [test | {"verdict": verdict(test["p_value"] >= least)} for test in tests]
    return {"deals": deals * len(lineup.simulations), "p_value_threshold": least, "tests": tests} | _all(
        tests
    )


def usual_deals(lineup: Lineup) -> int:
    """The live draw's deals for each set of options: fewer, the more words and new nodes they take."""
    sample = Stream("", "sample")
    for draw in [simulation.live_draw(1) for simulation in lineup.simulations] * 100:
        draw.deal(sample)
    work = max(sample.drawn, sum(_new_outcomes(simulation.rules) for simulation in lineup.simulations))
    return max(1_000, round(100 * _LIVE_WORK // work, -3) if work else 0)


def audit_verdict(parts: Sequence[Fields | None]) -> str:
    """Of rows and checks together. A check that was not run is None."""
    if any(part and part["verdict"] == "fail" for part in parts):
        return "fail"
    return "pass" if all(parts) else "incomplete"


@lru_cache(maxsize=1)
def _without_limits(terms: Terms) -> Variant:
    """The settings' limits on stakes play no part in the maths."""
    return Variant(type(terms.usual.game), terms.settings, max_stake=None)


def _new_outcomes(rules: Rules) -> int:
    """Of the nodes that 100 rounds are the first to meet, after 200 rounds have met the common ones."""
    if rules.deals_ahead:
        return 0
    source, policy = Stream("", "sample"), parse_policy("random:end")
    trails = [play_out(Round(rules, source), policy, source).trail for _ in range(300)]
    new = set().union(*trails[200:]).difference(*trails[:200])
    return sum(len(rules.node(state).following) for state in new)


def _fits(exact: Distribution, found: Bounds | None) -> bool:
    least, most = (found.best.house_edge, found.worst.house_edge) if found else (0, exact.mean_staked)
    # Taking the stake straight back is the one policy that the bounds leave out.
    return least <= exact.house_edge <= most or exact.chances == {exact.stake: 1}


def _bounds(lineup: Lineup, simulation: Simulation, other_stakes: Sequence[int]) -> dict[int, Bounds]:
    """By stake, as far as they can be solved."""
    rules, states = simulation.rules, lineup.method.states
    found: dict[int, Bounds] = {}
    policies = (lineup.rows[place][1] for place in lineup.simulations[simulation])
    table = next((policy.table for policy in policies if isinstance(policy, Strategy)), None)
    for stake in (rules.stake, *other_stakes):
        with suppress(TooLarge, Refused):
            staked, budget = restaked(rules, stake) if found else rules, Budget(states)
            table = whole_table(staked, budget, table) if rules.names else None
            found[stake] = bounds(staked, budget, table)
        if not found:
            break
        states = min(states, simulation.states_at_other_stakes)
    return found


def _check_merges(simulator: Traceable) -> None:
    try:
        simulator.check_merges()
    except GameError as error:
        raise Difference(str(error)) from None


def _traceable(lineup: Lineup) -> list[Traceable]:
    return [simulator for simulator, _ in lineup.groups if isinstance(simulator, Traceable)]


def _all(parts: list[Fields]) -> Fields:
    return {"verdict": verdict(all(part["verdict"] == "pass" for part in parts)) if parts else None}
