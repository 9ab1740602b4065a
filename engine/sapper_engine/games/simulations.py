"""The games that bring a simulation of their own. It needs numba, so only an audit imports this."""

from sapper_engine.games.cascade.game import Cascade
from sapper_engine.games.cascade.simulation import CascadeSimulation
from sapper_engine.games.ladder.game import Ladder
from sapper_engine.games.ladder.simulation import LadderSimulation
from sapper_engine.games.mines.classic import Classic
from sapper_engine.games.mines.pattern import Pattern
from sapper_engine.games.mines.simulation import ListedBoards, ScatteredBoards
from sapper_engine.rules.contract import Game
from sapper_engine.rules.rules import Rules
from sapper_engine.simulation.simulator import Simulation
from sapper_engine.simulation.walker import Walked

_OWN: dict[type[Game], type[Simulation]] = {
    Pattern: ListedBoards,
    Classic: ScatteredBoards,
    Ladder: LadderSimulation,
    Cascade: CascadeSimulation,
}


def simulation_of(rules: Rules) -> Simulation:
    return next((own for game, own in _OWN.items() if isinstance(rules.game, game)), Walked)(rules)
