"""Words that put a round on each side of every edge in its rules.

A script is how a round's words begin; random ones follow. They are worked out from the rules, never from
a simulator's tables.
"""

from collections.abc import Iterator, Sequence
from itertools import count

from sapper_engine.games.ladder.game import CLIMB, RAIN_BOUND, TIER_BOUNDS, LadderRules
from sapper_engine.games.mines.cells import mask_of
from sapper_engine.games.mines.pattern import PatternRules
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.draw import WORD, Words
from sapper_engine.rules.rules import Rules
from sapper_engine.simulation.boards import line_of

Beginning = tuple[int, ...]
# The words that lead up to an edge, and the least word on its upper side.
Edge = tuple[Beginning, int]


def around(edges: Sequence[Edge], pairs: int) -> Iterator[Beginning]:
    """The words on either side of every edge, and then further from it, until there are `pairs` pairs."""
    for distance in count():
        for lead, bound in edges:
            if distance and pairs <= 0:
                return
            pairs -= 1
            yield *lead, (bound - 1 - distance) % WORD
            yield *lead, (bound + distance) % WORD


def climb_edges(rules: LadderRules, policies: Sequence[Policy], filler: Words) -> list[Edge]:
    """The threshold, the Rain bound and each tier's bound, on every rung. The driest rungs come first."""
    # The words of each outcome of a success, in the order of `chances`.
    outcomes = [(0, WORD - 1), *((0, 0, bound - 1) for bound in TIER_BOUNDS)]
    leads: dict[object, Beginning] = {rules.start: ()}
    found = [rules.start]
    edges: list[tuple[int, Edge]] = []
    for rung in found:
        lead = leads[rung]
        successes = rules.chances(rung, CLIMB)[1]
        own = [(lead, rules.game.threshold(rung))]
        if len(successes) > 1:
            own += [((*lead, 0), RAIN_BOUND), *(((*lead, 0, 0), bound) for bound in TIER_BOUNDS)]
        edges += [(rung.rain, edge) for edge in own]
        for words, (_, after) in zip(outcomes, successes, strict=False):
            if after not in leads and rules.eligible(after):
                leads[after] = lead + words
                found.append(after)
    return [edge for _, edge in sorted(edges, key=lambda entry: entry[0])]


def listed_edges(rules: PatternRules, policies: Sequence[Policy], filler: Words) -> list[Edge]:
    """Every legal board comes up, and so does every depth that a policy can reach."""
    return _choice_edges((), len(rules.game.boards))


def scattered_edges(rules: Rules, policies: Sequence[Policy], filler: Words) -> list[Edge]:
    """Boards on which each policy gets to each depth, the cap included; then every choice of every mine."""
    cells, mines = rules.cells, rules.options["mines"]
    edges = []
    for line in dict.fromkeys(line_of(rules, policy)[0] for policy in policies):
        order = [*line, *(cell for cell in range(cells) if cell not in line)]
        for depth in range(len(line) + 1):
            *lead, last = _words_for(cells, mask_of(order[depth : depth + mines]))
            edges.append((tuple(lead), last))
    for laid in range(mines):
        edges += _choice_edges(tuple(next(filler) for _ in range(laid)), cells - laid)
    return edges


def _choice_edges(lead: Beginning, n: int) -> list[Edge]:
    """The first word of each result of `below(n)`. Only such a word can be discarded."""
    return [(lead, -(-result * WORD // n)) for result in range(n)]


def _words_for(cells: int, board: int) -> list[int]:
    """Words that deal this board: each in the middle of its result."""
    mines = [cell for cell in range(cells) if board >> cell & 1]
    return [(2 * (cell - laid) + 1) * WORD // (2 * (cells - laid)) for laid, cell in enumerate(mines)]
