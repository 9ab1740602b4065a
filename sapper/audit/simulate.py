"""A run's rows, as simulators; and what one stream makes of them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sapper.rows import Row
from sapper_engine.simulation.kits import KITS
from sapper_engine.simulation.model import Model, Results
from sapper_engine.simulation.plain import Plain
from sapper_engine.simulation.streams import Stream


class Group(NamedTuple):
    """A simulator, and the places of its policies among the rows."""

    model: Model
    places: list[int]

    @property
    def compiled(self) -> bool:
        return not isinstance(self.model, Plain)


def by_options(rows: Sequence[Row]) -> list[list[int]]:
    """The places of the rows that share their options, and so their deals."""
    places: dict[tuple[tuple[str, int], ...], list[int]] = {}
    for place, row in enumerate(rows):
        places.setdefault(tuple(row.rules.options.items()), []).append(place)
    return list(places.values())


def build_groups(rows: Sequence[Row]) -> list[Group]:
    groups = []
    for places in by_options(rows):
        rules = rows[places[0]].rules
        if stateless := [place for place in places if rows[place].policy.stateless]:
            model = KITS[type(rules)].model(rules, [rows[place].policy for place in stateless])
            groups.append(Group(model, stateless))
        groups += [Group(Plain(rules, [rows[at].policy]), [at]) for at in places if at not in stateless]
    return groups


class StreamRun:
    """Every group reads the stream from its start, so a row's figures don't depend on the other rows."""

    def __init__(self, groups: Sequence[Group], seed: str, name: str) -> None:
        self.name = name
        self.rounds = 0
        self.results = [Results() for group in groups for _ in group.places]
        self.events: Counter[str] = Counter()
        # Rounds so far, and what each row had been paid by then.
        self.progress: list[tuple[int, list[int]]] = []
        self._groups = groups
        self._sources = [Stream(seed, name) for _ in groups]
        self._picks = [
            [Stream(seed, f"{name}/{policy.name}") for policy in group.model.policies] for group in groups
        ]

    @property
    def words(self) -> int:
        dealt = max(source.drawn for source in self._sources)
        return dealt + sum(picks.drawn for own in self._picks for picks in own)

    def advance(self, rounds: int) -> None:
        for group, source, picks in zip(self._groups, self._sources, self._picks, strict=True):
            results, events = group.model.run(source, picks, rounds)
            self.events.update(events)
            for place, more in zip(group.places, results, strict=True):
                self.results[place].add(more)
        self.rounds += rounds
        # Points at a fixed ratio stay few, however long the run.
        if not self.progress or self.rounds > 1.05 * self.progress[-1][0]:
            self.progress.append((self.rounds, [results.paid for results in self.results]))
