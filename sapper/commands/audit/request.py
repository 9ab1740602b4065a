"""What a user has asked to be audited, and the game that it names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sapper.loading.config import read_config
from sapper.loading.games import Games
from sapper.loading.options import TypedOptions
from sapper.loading.rows import load_solvable
from sapper.loading.text_files import read_text
from sapper_engine.errors import SapperError, quoted
from sapper_engine.games.catalogue import SHIPPED, recorded
from sapper_engine.games.simulations import simulation_of
from sapper_engine.rules.contract import Fields
from sapper_engine.rules.table import MAX_STATES
from sapper_engine.rules.variant import Variant
from sapper_engine.simulation.lineup import Method
from sapper_engine.simulation.simulator import Simulation

SEED, MAX_SEED = "sapper", 200
STREAMS, MAX_STREAMS = 3, 100


@dataclass(frozen=True)
class Request:
    """None leaves a size to the audit."""

    options: TypedOptions = field(default_factory=dict)
    stake: str = "1"
    policies: Sequence[str] = ()
    seed: str = SEED
    streams: int = STREAMS
    rounds: int | None = None
    deals: int | None = None
    method: Method = field(default_factory=Method)
    # What the user gave as `--game` and `--config`, for the command that the report shows.
    game: str | None = None
    config: Path | None = None
    # For `--check`: how far each stream got, which is less than `rounds` if the run was interrupted.
    done: Sequence[int] | None = None

    def __post_init__(self) -> None:
        if not (0 < len(self.seed) <= MAX_SEED and self.seed.isprintable()):
            raise SapperError(f"--seed takes 1 to {MAX_SEED} printable characters, not {quoted(self.seed)}")


def load_audited(game: str, config: Path | None, states: int | None = None) -> tuple[Variant, int]:
    """What `--game` and `--config` name, and the budget of states."""
    variant = _redesigned(game, config)
    return (variant, MAX_STATES) if variant else load_solvable(game, config, states)


def load_recorded(
    name: str, settings: Fields, source: str | None, file: str | None, config: Path | None
) -> Variant:
    """The game of a report, from among those that are shipped and those that the user has named."""
    if source is not None:
        return Games(read_config(config), [file] if file else []).catalogue.recorded(name, settings, source)
    if file is not None:
        raise SapperError("the report is of a game that Sapper ships, so --check takes no --game")
    if variant := _redesigned(name, config):
        if variant.settings != settings:
            raise SapperError(f"{config} is not the file that the report was made with: its SHA-256 differs")
        return variant
    try:
        return recorded(name, settings)
    except SapperError as error:
        if _with_designs(name):
            raise SapperError(f"{error}. If the report is of your own, give its file with --config") from None
        raise


def _with_designs(name: str) -> Simulation | None:
    simulation = simulation_of(Variant(SHIPPED[name]).usual) if name in SHIPPED else None
    return simulation if simulation and simulation.design_mark else None


def _redesigned(name: str, path: Path | None) -> Variant | None:
    """For some games, `--config` may hold a whole design, such as a paytable, in place of settings."""
    if path is None or (simulation := _with_designs(name)) is None:
        return None
    text = read_text(path)
    # A pipe can be read only once, so it is taken for a design. So is an empty file, or the shipped one
    # would be audited in place of a design that was never saved.
    is_design = (
        not path.is_file() or not text.strip() or re.search(simulation.design_mark, text, re.MULTILINE)
    )
    return simulation.redesigned(text, str(path)) if is_design else None
