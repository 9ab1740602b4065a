"""For each kind of rules: its simulator, the edges to check that on, and the outcomes of its deal."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sapper_engine.games.ladder.game import LadderRules
from sapper_engine.games.mines.classic import ClassicRules
from sapper_engine.games.mines.pattern import PatternRules
from sapper_engine.maths.policy import Policy
from sapper_engine.rules.draw import Words
from sapper_engine.simulation import scripts
from sapper_engine.simulation.boards import ListedBoards, ScatteredBoards
from sapper_engine.simulation.climbs import Climbs
from sapper_engine.simulation.model import Model
from sapper_engine.simulation.outcomes import Heights, ListedOutcomes, Outcomes, ScatteredOutcomes


class Kit(NamedTuple):
    model: Callable[[Any, Sequence[Policy]], Model]
    edges: Callable[[Any, Sequence[Policy], Words], list[scripts.Edge]]
    outcomes: Callable[[Any, int], Outcomes]


KITS: dict[type, Kit] = {
    PatternRules: Kit(ListedBoards, scripts.listed_edges, ListedOutcomes),
    ClassicRules: Kit(ScatteredBoards, scripts.scattered_edges, ScatteredOutcomes),
    LadderRules: Kit(Climbs, scripts.climb_edges, Heights),
}
