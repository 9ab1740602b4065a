"""Making simulators, and holding them against the live engine."""

from itertools import repeat

from sapper.loading.rows import load_policy
from sapper_engine.games.simulations import simulation_of
from sapper_engine.maths.exact import policy_table
from sapper_engine.rules.table import Budget
from sapper_engine.simulation.crosscheck import Case, around, compare
from sapper_engine.simulation.streams import Stream


def simulator_of(rules, *policies):
    loaded = [load_policy(policy, rules) if isinstance(policy, str) else policy for policy in policies]
    return simulation_of(rules).simulator(loaded, [policy_table(rules, each) for each in loaded], Budget())


def cases_of(simulator):
    return list(around(simulator.edges()[0], 0))


def check(simulator, most=None, random=100):
    filler, cases = Stream("test", "filler"), cases_of(simulator)
    cases = cases[:: len(cases) // most + 1] if most else cases
    assert compare(simulator, cases, filler) == len(cases)
    assert compare(simulator, repeat(Case(), random), filler) == random


def run(simulator, *slices):
    source, picks = Stream("test", "deals"), [Stream("test", policy.name) for policy in simulator.policies]
    total = simulator.empty_batch()
    for rounds in slices:
        total.add(simulator.run(source, picks, rounds))
    return [(tally.outcomes, tally.capped) for tally in total.tallies], source.drawn
