"""The three checks of a game that is held against its model. Each gives its part of report.json."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, repeat
from threading import Event

from sapper.commands.audit.lineup import Lineup
from sapper.loading.rows import Row
from sapper.reports import bounds_fields, verdict
from sapper.reports.progress import progress_bar
from sapper_engine.errors import GameError, Refused, SapperError, TooLarge
from sapper_engine.maths.optimal import Bounds, bounds
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.money import COIN
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.spread import MAX_STATES, Budget
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.crosscheck import Case, Difference, Traceable, around, compare
from sapper_engine.simulation.streams import Stream
from sapper_engine.simulation.walker import simulation_of

SCRIPTED_PAIRS = 9_000
RANDOM_ROUNDS = 5_000
CASES_AT_OTHER_STAKES = 500
# The live draw's usual size, which is a second or two of HMAC.
_LIVE_WORDS = 500_000
_LIVE_BATCH = 10_000


def run_checks(lineup: Lineup, seed: str, deals: int, alpha: float, stop: Event) -> dict[str, Fields | None]:
    """A check that `stop` forestalls is None. One that doesn't apply has a verdict of None."""
    with progress_bar("Checking"):
        others = {} if stop.is_set() else at_other_stakes(lineup)
        exact = None if stop.is_set() else exact_check(lineup, others)
        cross = None if stop.is_set() else cross_check(lineup, others, seed)
    return {"exact": exact, "cross_check": cross, "live_draw": live_draw(lineup, deals, seed, alpha, stop)}


def at_other_stakes(lineup: Lineup) -> dict[int, Lineup]:
    """The rows that have an exact return, at four stakes that strain rounding."""
    rules = lineup.rows[0].rules
    game, states = _without_limits(rules), simulation_of(rules).states_at_other_stakes
    step = game.stake_step
    stakes = [s for s in (step, 5 * step, 37 * step, game.max_stake, 10 * COIN) if s != rules.stake][:4]
    solved = [row for row, exact in zip(lineup.rows, lineup.exacts, strict=True) if exact]
    return {stake: Lineup(list(_restaked(solved, game, stake)), states) for stake in stakes}


def _restaked(rows: Sequence[Row], game: Variant, stake: int) -> Iterator[Row]:
    for row in rows:
        try:
            rules = game.rules(row.rules.options, stake)
            yield Row(rules, row.policy_under(rules))
        except GameError:
            raise
        except SapperError:
            continue  # a user's game or policy may have been written for some stakes alone


def exact_check(lineup: Lineup, others: Mapping[int, Lineup]) -> Fields:
    """Forward and backward solvers must agree: each row lies between the worst and the best policy."""
    each_rules = [simulation.rules for simulation in lineup.simulations]
    game, own_stake = _without_limits(each_rules[0]), each_rules[0].stake
    solved = {(own_stake, place): _bounds(rules) for place, rules in enumerate(each_rules)}
    # A search can take seconds, so several sets of options have it at the run's stake only.
    if len(each_rules) == 1 and solved[own_stake, 0]:
        states = simulation_of(each_rules[0]).states_at_other_stakes
        for stake in others:
            with suppress(Refused):
                solved[stake, 0] = _bounds(game.rules(each_rules[0].options, stake), states)
    lineups = dict(sorted({own_stake: lineup, **others}.items()))
    extremes, returns = [], []
    for stake, staked in lineups.items():
        for place, rules in enumerate(each_rules):
            least, most = Fraction(0), Fraction(1)
            if found := solved.get((stake, place)):
                least, most = found.worst.value, found.best.value
                fields = bounds_fields(found) | {"verdict": verdict(most <= 1)}
                extremes.append({"options": rules.options, "stake": stake, **fields})
            for row, exact in zip(staked.rows, staked.exacts, strict=True):
                if exact and row.rules.options == rules.options:
                    # Taking the stake straight back is the one policy that the bounds leave out.
                    passed = least <= exact.rtp <= most or exact.chances == {stake: 1}
                    returns.append(row.label() | {"exact_rtp": float(exact.rtp), "verdict": verdict(passed)})
    return {"stakes": list(lineups), "rows": returns, "bounds": extremes} | _all([*extremes, *returns])


def cross_check(lineup: Lineup, others: Mapping[int, Lineup], seed: str) -> Fields:
    """The very simulators of the run, and then their like at the other stakes."""
    filler, simulators = Stream(seed, "cross-check"), _traceable(lineup)
    found: Fields = {"edges": 0, "scripted": 0, "random": 0, "difference": None}
    try:
        for simulator in simulators:
            edges, in_all = simulator.edges()
            scripted = compare(simulator, around(edges, math.ceil(SCRIPTED_PAIRS / len(simulators))), filler)
            found["scripted"] += scripted
            found["edges"] += (tried := min(len(edges), scripted // 2))
            if tried < in_all:
                found["edges_left_out"] = found.get("edges_left_out", 0) + in_all - tried
            rounds = repeat(Case(), math.ceil(RANDOM_ROUNDS / len(simulators)))
            found["random"] += compare(simulator, rounds, filler)
        for simulator in (each for other in others.values() if simulators for each in _traceable(other)):
            cases = around(simulator.edges()[0], math.ceil(SCRIPTED_PAIRS / len(simulators)))
            found["scripted"] += compare(simulator, islice(cases, CASES_AT_OTHER_STAKES), filler)
    except Difference as difference:
        found["difference"] = str(difference)
    return found | {"verdict": verdict(not found["difference"]) if simulators else None}


def live_draw(lineup: Lineup, deals: int, seed: str, alpha: float, stop: Event) -> Fields | None:
    """An honest draw fails with chance `alpha` at most, over all tests together."""
    seeds, in_all = Stream(seed, "live-draw"), deals * len(lineup.simulations)
    tests: list[Fields] = []
    with progress_bar("Dealing live", in_all) as advance:
        for simulation in lineup.simulations:
            draw = simulation.live_draw(deals)
            for dealt in range(0, deals, _LIVE_BATCH):
                if stop.is_set():
                    return None
                draw.add(seeds, batch := min(_LIVE_BATCH, deals - dealt))
                advance(batch)
            label = {"options": simulation.rules.options, "deals": deals}
            tests += [label | test._asdict() for test in draw.tests()]
    # Half is held back, because the chi-squared and normal laws are only limits.
    least = alpha / 2 / (len(tests) or 1)
    tests = [test | {"verdict": verdict(test["p_value"] >= least)} for test in tests]
    return {"deals": in_all, "p_value_threshold": least, "tests": tests} | _all(tests)


def usual_deals(lineup: Lineup) -> int:
    """The live draw's deals for each set of options: fewer, the more words they take."""
    sample = Stream("", "sample")
    for draw in [simulation.live_draw(1) for simulation in lineup.simulations] * 100:
        draw.deal(sample)
    return max(1_000, round(100 * _LIVE_WORDS // sample.drawn, -3) if sample.drawn else 0)


def _without_limits(rules: Rules) -> Variant:
    """The settings' limits on stakes play no part in the maths."""
    return Variant(type(rules.game), rules.variant.settings, max_stake=None)


def _bounds(rules: Rules, states: int = MAX_STATES) -> Bounds | None:
    with suppress(TooLarge):
        return bounds(rules, Budget(states))
    return None


def _traceable(lineup: Lineup) -> list[Traceable]:
    return [simulator for simulator, _ in lineup.groups if isinstance(simulator, Traceable)]


def _all(parts: list[Fields]) -> Fields:
    return {"verdict": verdict(all(part["verdict"] == "pass" for part in parts)) if parts else None}
