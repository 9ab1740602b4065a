"""An audit's rows, each with its exact return if it has one, and the simulators that play them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from sapper_engine.errors import TooLarge
from sapper_engine.maths.distribution import Distribution
from sapper_engine.maths.exact import distribution, endings_in, policy_table, rounded
from sapper_engine.maths.policy import Policy
from sapper_engine.maths.stated import stated_chances
from sapper_engine.maths.strategy import Strategy
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import MAX_STATES, Budget, Table
from sapper_engine.simulation.plain import Plain
from sapper_engine.simulation.simulator import Simulation, Simulator

# The tables of all rows together hold so many times the budget of one.
TABLES_IN_ALL = 5


class Method(NamedTuple):
    """How rows are solved and played. Figures can be had again only by the same method."""

    # Each row's budget.
    states: int = MAX_STATES
    # Whether the walker merges states. If not, it plays the very rounds that the engine would on its words.
    merges: bool = True
    # The places of rows that are to be scored even if they can be solved.
    scored: Collection[int] = ()


class Group(NamedTuple):
    """A simulator, and the places of its policies among the rows."""

    simulator: Simulator
    places: list[int]


class Lineup:
    def __init__(
        self,
        rows: Sequence[tuple[Rules, Policy]],
        simulation_of: Callable[[Rules], Simulation],
        method: Method,
    ) -> None:
        self.rows = rows
        self.method = method
        by_options: dict[tuple[tuple[str, int], ...], list[int]] = {}
        for place, (rules, _) in enumerate(rows):
            by_options.setdefault(tuple(rules.options.items()), []).append(place)
        # One for each set of options, with the places of its rows.
        self.simulations = {simulation_of(rows[places[0]][0]): places for places in by_options.values()}
        self.has_model = all(simulation.has_model for simulation in self.simulations)
        self._tables: dict[int, Table] = {}
        self._room = TABLES_IN_ALL * method.states
        self.exacts = [self._solve(place) if self.has_model else None for place in range(len(rows))]

    @cached_property
    def groups(self) -> list[Group]:
        return [group for each, places in self.simulations.items() for group in self._groups(each, places)]

    @property
    def is_compiled(self) -> bool:
        return not any(isinstance(group.simulator, Plain) for group in self.groups)

    def _solve(self, place: int) -> Distribution | None:
        """One table serves a row's exact return and its simulator."""
        (rules, policy), (states, merges, scored) = self.rows[place], self.method
        if not policy.stateless or place in scored:
            return None
        exact = None
        with suppress(TooLarge):
            if stated_chances(rules) or isinstance(policy, Strategy):
                exact = distribution(rules, policy, Budget(states))
            table = policy_table(rules, policy, Budget(states))
            exact = exact or rounded(rules, endings_in(table))
            if table.has_merged and not (merges or rules.deals_ahead):
                table = policy_table(rules, policy, Budget(states), merges=False)
            if len(table) <= self._room:
                self._tables[place], self._room = table, self._room - len(table)
        return exact

    def _groups(self, simulation: Simulation, places: list[int]) -> Iterator[Group]:
        """A row without an exact return is judged by its score, which only the plain engine keeps."""
        tabled = [place for place in places if place in self._tables or not self.has_model]
        plain = [place for place in places if place not in tabled]
        waiting = [tabled] if tabled and simulation.shares_rounds else [[place] for place in tabled]
        for together in waiting:
            policies = [self.rows[place][1] for place in together]
            tables = [self._tables[place] for place in together if self.has_model]
            try:
                yield Group(simulation.simulator(policies, tables, Budget(self.method.states)), together)
            except TooLarge:
                plain += together
        yield from (Group(Plain(simulation, [self.rows[place][1]]), [place]) for place in plain)
