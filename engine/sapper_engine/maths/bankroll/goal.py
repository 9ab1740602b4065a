"""The highest chance of reaching a goal with a flat stake, by backward induction over rounds and balances."""

import numpy as np

from sapper_engine.errors import TooLarge
from sapper_engine.maths.bankroll.terms import GOING, Ending, Floats, Staking
from sapper_engine.maths.staking import Integers
from sapper_engine.rules.table import CHANCE, NO_PRIZE, Table

# Over all rounds, the states that are solved and their edges × the balances; and the values held at once.
_MOST_STATES, _MOST_WORK, _MOST_HELD = 300_000, 1_000_000_000, 20_000_000


def best_chance_of_goal(staking: Staking, table: Table) -> float:
    """Of a player who sees the balance, and takes any further stake that it covers. Raises `TooLarge`.

    The table has every move. The plan is not asked.
    """
    rules, spent = table.rules, _further_stakes(table)
    states = sum(map(len, spent.values()))
    if states * staking.rounds > _MOST_STATES:
        raise TooLarge("it has too many states for so many rounds")
    stops = [number for number in spent if table.prizes[number] != NO_PRIZE or not table.edges(number)]
    profits = {
        rules.micros(table.multiplier(number)) - rules.stake - more
        for number in stops
        for more in spent[number]
    }
    reached = _balances(staking, np.array(sorted(profits)), states + len(table.following))
    chances = (_endings(staking, reached[-1], len(reached) - 1) == Ending.STOP_WIN).astype(float)
    for played in reversed(range(len(reached) - 1)):
        endings = _endings(staking, reached[played], played)
        following, chances = chances, (endings == Ending.STOP_WIN).astype(float)
        going = endings == GOING
        chances[going] = _one_round(table, spent, reached[played][going], reached[played + 1], following)
    return float(chances[0])


def _further_stakes(table: Table) -> dict[int, set[int]]:
    """For each state, what a round can have taken beyond its stake on the way there. Causes come first."""
    spent: dict[int, set[int]] = {0: {0}}
    for number in (number for number in reversed(table.order) if number in spent):
        for after, cost in zip(table.row(number)[0], _costs(table, number), strict=True):
            spent.setdefault(after, set()).update(more + cost for more in spent[number])
    return {number: spent[number] for number in reversed(table.order) if number in spent}


def _costs(table: Table, number: int) -> list[int]:
    if table.kinds[number] == CHANCE:
        return [0] * len(table.row(number)[0])
    return [table.rules.micros(table.costs.get(edge, 0)) for edge in table.edges(number)]


def _balances(staking: Staking, profits: Integers, size: int) -> list[Integers]:
    """All that there can be after 0, 1, … rounds, ascending."""
    reached, work = [np.array([staking.bankroll])], 0
    while len(going := reached[-1][_endings(staking, reached[-1], len(reached) - 1) == GOING]):
        work += len(going) * (size + 50 * len(profits))
        if work > _MOST_WORK or len(going) * size > _MOST_HELD:
            raise TooLarge("a run can reach too many balances")
        reached.append(np.unique(going[:, None] + profits))
    return reached


def _endings(staking: Staking, balances: Integers, played: int) -> np.ndarray:
    return staking.endings(balances, np.full(len(balances), staking.stake), played)


def _one_round(
    table: Table, spent: dict[int, set[int]], balances: Integers, afterwards: Integers, chances: Floats
) -> Floats:
    """The chance from each balance, given the `chances` from the balances `afterwards`."""
    rules, values = table.rules, dict[tuple[int, int], Floats]()
    for number in reversed(spent):
        following, weights = table.row(number)
        for more in spent[number]:
            left = balances - rules.stake - more
            if table.kinds[number] == CHANCE:
                total = sum(weights)
                shares = np.array([weight / total for weight in weights])
                values[number, more] = shares @ np.array([values[after, more] for after in following])
                continue
            ways = [
                values[after, more + cost] * (left >= cost)
                for after, cost in zip(following, _costs(table, number), strict=True)
            ]
            if table.prizes[number] != NO_PRIZE or not ways:
                ways.append(
                    chances[np.searchsorted(afterwards, left + rules.micros(table.multiplier(number)))]
                )
            values[number, more] = np.max(ways, axis=0)
    return values[0, 0]
