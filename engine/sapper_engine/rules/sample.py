"""What a fair sample of a game's states shows about it, without reading its source."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain, islice

from sapper_engine.errors import GameError, Refused
from sapper_engine.rules.contract import State
from sapper_engine.rules.draw import luck
from sapper_engine.rules.mistakes import brief
from sapper_engine.rules.nodes import Node
from sapper_engine.rules.odds import rough_chances, rough_prospect
from sapper_engine.rules.round import Round
from sapper_engine.rules.rules import Rules

# Each state's text, and a digest of what happens in it.
Fingerprint = Sequence[Sequence[str]]
# A move, and what is measured of it.
_Figure = tuple[int | None, str]

_NEAREST, _WALKED, _DEALT, _WALKED_FOR_TABLES = 300, 700, 100, 60
# A sample also ends once it has met so many outcomes and moves, since a game may take long to list them.
_MOST_BRANCHES = 100_000
_DEALS = 3_000
# A fair deal strays so many standard errors from its nodes about once in thirty million.
_STRAY = 6


def fingerprint(rules: Rules) -> Iterator[tuple[str, str]]:
    """The states nearest to the start, and those of some rounds. A sound game's digests never vary.

    A state is known by the way to it, and by what happens in it, since its text may differ between processes.
    """
    known = {}
    dealt = (state for played in _rounds(rules) for state in played.path) if rules.deals_ahead else ()
    for state in chain(
        islice(_nearest(rules), _NEAREST), islice(_walk(rules), _WALKED), islice(dealt, _DEALT)
    ):
        if state not in known:
            node = rules.node(state)
            seen = rules.scene(state), None if node.weights else sorted(rules.show(state).items())
            digest = sha256(repr((_course(node), node.costs, node.ratio, seen)).encode()).hexdigest()
            known[state] = brief(state), digest[:16]
        yield known[state]


def first_difference(ours: Fingerprint, theirs: Fingerprint) -> str | None:
    """Where the fingerprints of one game from two processes part, and the likely cause."""
    for (state, digest), (other, other_digest) in zip(ours, theirs, strict=False):
        if digest == other_digest:
            continue
        if state == other:
            return (
                f"in state {state} it answers differently in another process. The likely cause is `random`, "
                "the clock, or the order of a set: leave all chance to `Chance`, and sort what is in a set"
            )
        return (
            f"the same draws and moves lead to state {state} in one process, and to {other} in another. "
            "The likely cause is a set, whose order differs between processes, or `random`: "
            "list a Chance's outcomes in a fixed order"
        )
    return None if len(ours) == len(theirs) else "it has other states in another process"


def why_unshareable(rules: Rules) -> str | None:
    """The players at a table make the same moves on the same draws, each with a stake of their own."""
    if rules.has_costs:
        return "it has further stakes"
    if rules.deals_ahead:
        return None
    terms = rules.variant
    try:
        course = _course_at(rules)
        if not rules.reads_stake:
            return None
        step, low, high = terms.stake_step, terms.min_stake, terms.max_stake
        stakes = {low, high, *(min(high, low + step * 7**power) for power in range(8))}
        if all(_course_at(terms.rules(rules.options, stake)) == course for stake in sorted(stakes)):
            return None
    except GameError:
        return "it has a mistake"
    except Refused:
        return "it takes only some stakes"
    return "its course depends on the stake"


def check_deal(rules: Rules) -> None:
    """The maths goes by a game's nodes, so what it deals ahead must fit them. Raises `GameError`."""
    if not rules.deals_ahead or rules.estimate:
        return
    # A deal can be fair on the whole and still spare one cell, so each move is judged by itself.
    surplus, variance = defaultdict[_Figure, float](float), defaultdict[_Figure, float](float)
    for played in islice(_rounds(rules), _DEALS):
        steps = zip([rules.start, *played.path], [None, *played.moves], played.path, strict=False)
        for state, move, after in steps:
            (_, successes), is_exact = rough_chances(rules, state, move)
            if not is_exact:
                return
            is_won = not rules.is_lost(after)
            if is_won and rules.canonical(after) not in {rules.canonical(each) for _, each in successes}:
                raise rules.mistake(state, f"its deal leads to {brief(after)}, which its nodes don't")
            chance, (mean, spread, top) = rough_prospect(rules, state, move)
            surplus[move, "wins"] += is_won - chance
            variance[move, "wins"] += chance * (1 - chance)
            surplus[move, "pays"] += (rules.quote(after) - mean) / (top or 1)
            variance[move, "pays"] += spread / (top or 1) ** 2
    for (move, verb), found in surplus.items():
        # Bernstein's bound, which holds for rare wins too.
        if found**2 > _STRAY**2 * (variance[move, verb] + abs(found) / 3):
            what = "the opening" if move is None else rules.name_of(move)
            more = "more" if found > 0 else "less"
            raise rules.mistake(rules.start, f"by its deal, {what} {verb} {more} than by its nodes")


def _nearest(rules: Rules) -> Iterator[State]:
    found, known, branches = [rules.start], {rules.start}, 0
    for state in found:
        yield state
        following = rules.node(state).following
        if (branches := branches + len(following)) > _MOST_BRANCHES:
            return
        found += (new := [after for after in dict.fromkeys(following) if after not in known])
        known.update(new)


def _rounds(rules: Rules) -> Iterator[Round]:
    """The same rounds each time, played at random to their ends."""
    generator = random.Random(0)
    while True:
        played = Round(rules, luck(generator))
        while played.is_open:
            played.play(generator.choice(played.eligible))
        yield played


def _walk(rules: Rules) -> Iterator[State]:
    """Round after round by the nodes alone, with the same luck and the same random moves each time."""
    generator, known, branches = random.Random(0), set(), 0
    state = rules.start
    while branches <= _MOST_BRANCHES:
        yield state
        node = rules.node(state)
        if state not in known:
            known.add(state)
            branches += len(node.following)
        if not node.following:
            state = rules.start
        else:
            (state,) = generator.choices(node.following, cum_weights=node.sums or None)


def _course_at(rules: Rules) -> list[object]:
    return [_course(rules.node(state)) for state in islice(_walk(rules), _WALKED_FOR_TABLES)]


def _course(node: Node) -> object:
    """All of a node but its amounts."""
    return node.weights, node.eligible, node.can_bank, node.is_lost
