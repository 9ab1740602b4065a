"""A strategy as a player learns it: the best move in each situation, and what a policy's mistakes cost."""

import re
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

from sapper_engine.formats import multiplier, plain
from sapper_engine.maths.exact import policy_table
from sapper_engine.maths.policy import Policy
from sapper_engine.maths.strategy import Strategy
from sapper_engine.rules.contract import Fields, State
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.spread import spread
from sapper_engine.rules.table import CHOICE, Budget

Move = str | int
BANK = "bank"


class Advice(NamedTuple):
    situation: str
    shown: Fields
    # The row and the column of the game's chart, if the situation is on it.
    cell: tuple[str, str] | None
    best: Move
    # The next best way on, and how much less it gains on average, in stakes.
    second: Move | None
    margin: Fraction | None


class Mistake(NamedTuple):
    situation: str
    played: Move
    best: Move
    # How many times a round it is made on average, and what that loses a round, in stakes.
    frequency: Fraction
    cost: Fraction


def advice(strategy: Strategy) -> list[Advice]:
    """For every choice, those after a mistake too. States that look alike and play alike are listed once."""
    rules, table = strategy.rules, strategy.table
    found: dict[tuple[str, Move], Advice] = {}
    for number, state in enumerate(table.states):
        if table.kinds[number] == CHOICE and table.edges(number):
            options = strategy.options(state, table.steps[number])
            best, *others = sorted(options, key=options.__getitem__, reverse=True)
            if (key := (describe(rules, state), _name(rules, best))) not in found:
                second = _name(rules, others[0]) if others else None
                margin = (options[best] - options[others[0]]) / rules.stake if others else None
                cell = situation if isinstance(situation := rules.situation(state), tuple) else None
                found[key] = Advice(key[0], rules.show(state), cell, key[1], second, margin)
    return list(found.values())


def chart(advised: list[Advice]) -> dict[str, dict[str, str]]:
    """The best move by row and column, for a game that has a method `situation`."""
    cells: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for each in advised:
        if each.cell:
            cells[each.cell].append(str(each.best))
    rows, columns = (sorted({cell[side] for cell in cells}, key=_natural) for side in range(2))
    return {
        row: {column: "/".join(cells[row, column]) for column in columns if (row, column) in cells}
        for row in rows
    }


def mistakes(strategy: Strategy, policy: Policy, budget: Budget) -> list[Mistake]:
    """Dearest first. Raises `TooLarge`.

    Each is priced as if the best play followed, and weighed by how often the policy gets there. Along a round
    those prices telescope, so the costs add up to the gap between the two mean profits exactly.
    """
    rules = strategy.rules
    table = policy_table(rules, policy, budget, counts_moves=strategy.table.counts_moves)
    totals: defaultdict[tuple[str, Move, Move], list[Fraction]] = defaultdict(lambda: [Fraction(0)] * 2)
    for visit in spread(table):
        if table.kinds[visit.number] != CHOICE:
            continue
        state, steps = table.states[visit.number], table.steps[visit.number]
        options = strategy.options(state, steps)
        best = max(options, key=options.__getitem__)
        played: list[tuple[int, ...]] = [(table.labels[edge],) for edge in visit.edges] or [()]
        share = Fraction(visit.ways, visit.out_of * len(played))
        for moves in played:
            # Taking the stake straight back is no option of the strategy's, and can beat it.
            if loss := options[best] - options.get(moves, rules.quote(state)):
                total = totals[describe(rules, state), _name(rules, moves), _name(rules, best)]
                total[0] += share
                total[1] += share * loss / rules.stake
    return sorted((Mistake(*key, *total) for key, total in totals.items()), key=lambda each: -each.cost)


def describe(rules: Rules, state: State) -> str:
    """A choice as its player sees it."""
    if situation := rules.situation(state):
        return " v ".join(situation) if isinstance(situation, tuple) else situation
    seen = rules.show(state) | ({"revealed": list(rules.revealed(state))} if rules.is_board else {})
    if rules.can_bank(state):
        seen["bank"] = multiplier(rules.quote(state) / rules.stake)
    return plain(seen) or f"state {state!r}"[:200]


def _name(rules: Rules, moves: tuple[int, ...]) -> Move:
    return rules.names[moves[0]] if moves else BANK


def _natural(name: str) -> list[tuple[bool, int, str]]:
    """Numbers in their order, and before words: 9, 10, A."""
    parts = re.findall(r"[0-9]+|[^\s0-9]+", name)
    return [(False, int(part), "") if part.isdecimal() else (True, 0, part) for part in parts]
