"""An audit's rows, each with its exact return if it has one, and the simulators that play them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sapper.loading.rows import Row
from sapper_engine.errors import TooLarge
from sapper_engine.rules.spread import MAX_STATES, Budget
from sapper_engine.simulation.plain import Plain
from sapper_engine.simulation.simulator import MeasuredSimulation, Simulation, Simulator
from sapper_engine.simulation.walker import simulation_of

# For all rows together. A state takes some 500 bytes.
_TABLED_STATES = 1_000_000


class Group(NamedTuple):
    """A simulator, and the places of its policies among the rows."""

    simulator: Simulator
    places: list[int]


class Lineup:
    def __init__(self, rows: Sequence[Row], states: int = MAX_STATES) -> None:
        """`states` is each row's budget, to be solved and to be tabulated."""
        self.rows = rows
        self._states = states
        self._all_tables = Budget(_TABLED_STATES)
        by_options: dict[tuple[tuple[str, int], ...], list[int]] = {}
        for place, row in enumerate(rows):
            by_options.setdefault(tuple(row.rules.options.items()), []).append(place)
        # One for each set of options, with the places of its rows.
        self.simulations = {simulation_of(rows[places[0]].rules): places for places in by_options.values()}
        self.measured = next(
            (each for each in self.simulations if isinstance(each, MeasuredSimulation)), None
        )
        self.exacts = [None if self.measured else row.exact(Budget(states)) for row in rows]

    @cached_property
    def groups(self) -> list[Group]:
        return [group for each, places in self.simulations.items() for group in self._groups(each, places)]

    @property
    def is_compiled(self) -> bool:
        return not any(isinstance(group.simulator, Plain) for group in self.groups)

    def _groups(self, simulation: Simulation, places: list[int]) -> Iterator[Group]:
        """A row without an exact return is judged by its score, which only the plain engine keeps."""
        known = [place for place in places if self.measured or self.exacts[place]]
        plain = [place for place in places if place not in known]
        for together in [known] if known and simulation.shares_rounds else [[place] for place in known]:
            policies = [self.rows[place].policy for place in together]
            try:
                yield Group(
                    simulation.simulator(policies, Budget(self._states, self._all_tables.spend)), together
                )
            except TooLarge:
                plain += together
        yield from (Group(Plain(simulation, [self.rows[place].policy]), [place]) for place in plain)
