"""Loading games from a user's files and installed packages. Only the user's own words may name one."""

import copyreg
import hashlib
import inspect
from collections.abc import Callable
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

from sapper.loading.python.deadline import within
from sapper.loading.python.modules import LOAD_SECONDS, Modules, fault, find_class, line_of, quiet
from sapper.loading.python.program import Program
from sapper_engine.errors import GameError, Overdue, SapperError, inert
from sapper_engine.rules.contract import Game
from sapper_engine.rules.definition import check_definition

# A game's file runs once in a process, so that it is one class, and its states are of one kind.
_modules: dict[str, tuple[ModuleType, Program]] = {}
_stamps: dict[tuple[type, str], type[Game]] = {}


def load_game(text: str, name: str | None = None) -> type[Game]:
    """`FILE.py` or `FILE.py:Class`. A `name` picks the class that has it.

    The class can be pickled, and is then the same game in any process, whatever becomes of its files.
    """
    program = Program(text)
    place = hashlib.sha256(f"{program.main.path!a} {program.fingerprint}".encode()).hexdigest()
    return _game_in(program, f"sapper_game_{place[:16]}", name)


def installed_games() -> list[type[Game]]:
    """Those that packages offer in the entry-point group `sapper.games`."""
    from importlib.metadata import entry_points

    games = []
    for entry in entry_points(group="sapper.games"):
        try:
            with quiet():
                game = entry.load()
            if not _is_game(game):
                raise TypeError("it does not derive from sapper.Game")
        except Exception as error:
            raise GameError(inert(f"the installed game {entry.value} can't be loaded: {error}")) from error
        games.append(as_served(game))
    return games


@lru_cache(maxsize=64)
def as_served(game: type[Game]) -> type[Game]:
    """A class that a program has imported, with the hash by which a server that plays its file knows it."""
    if "_source" in vars(game) or game.__module__.startswith("sapper_engine."):
        return game
    try:
        program = Program(inspect.getfile(game))
    except (TypeError, OSError, SapperError):
        raise SapperError(f"{game.__name__} is in no file: give the file that the server plays") from None
    return _stamped(game, program, as_served, game)


def _game_in(program: Program, module_name: str, name: str | None) -> type[Game]:
    if module_name not in _modules:
        _modules[module_name] = _run(program, module_name), program
    module, ran = _modules[module_name]
    # Running a file can bring neighbours to light that reading it did not.
    program.found = ran.found

    def fits(found: type) -> bool:
        return _is_game(found) and name in (None, getattr(found, "name", None))

    kind = "that derives from sapper.Game" + f", with the name {name}" * bool(name)
    return _stamped(find_class(program, module, fits, kind), program, _game_in, program, module_name, name)


def _run(program: Program, module_name: str) -> ModuleType:
    modules, path = Modules(program, module_name), program.main.path
    try:
        with quiet(), modules.loading():
            return within(LOAD_SECONDS, modules.run)
    except Overdue as error:
        raise GameError(
            f"{program.typed} is still loading after {LOAD_SECONDS:g} s{line_of(error, path)}"
        ) from None
    except (Exception, SystemExit) as error:
        raise GameError(inert(f"{program.typed} {fault(error, path)} while loading")) from error


def _is_game(found: object) -> bool:
    return isinstance(found, type) and issubclass(found, Game) and found is not Game


def _stamped(
    game: type[Game], program: Program, load: Callable[..., type[Game]], *given: object
) -> type[Game]:
    """A subclass that has the program's hash, and that is pickled as a call of `load`."""
    if (key := (game, program.fingerprint)) not in _stamps:
        check_definition(game)
        stamped = _stamps[key] = _derived(game, program.fingerprint, (load, given))
        if program.fingerprint != program.main.fingerprint:
            # Stored rounds may name it by its file alone.
            stamped._file_only = _derived(game, program.main.fingerprint, (getattr, (stamped, "_file_only")))
    return _stamps[key]


def _derived(game: type[Game], source: str, recipe: object) -> Any:
    members = {"__doc__": game.__doc__, "__module__": game.__module__, "_source": source, "_recipe": recipe}
    metaclass: type = type(game)
    return _pickled_by_recipe(metaclass)(game.__name__, (game,), members)


@cache
def _pickled_by_recipe(metaclass: type) -> Any:
    """Pickle asks how to save a class only if it has a metaclass of its own."""
    derived = type("LoadedGame", (metaclass,), {})
    copyreg.pickle(derived, lambda game: game._recipe)
    return derived
