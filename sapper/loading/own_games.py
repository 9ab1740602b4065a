"""Loading games from a user's files and installed packages. Only the user's own words may name one."""

import hashlib
import inspect
import sys
from contextlib import AbstractContextManager, redirect_stdout
from functools import lru_cache
from importlib.metadata import entry_points
from pathlib import Path

from sapper.loading.modules import UserFile, fault
from sapper.loading.text_files import read_text
from sapper_engine.errors import GameError, SapperError, inert
from sapper_engine.games.catalogue import SHIPPED
from sapper_engine.rules.contract import Game
from sapper_engine.rules.definition import check_definition


def quiet() -> AbstractContextManager[object]:
    """While a user's code runs, so that what it prints doesn't end up in a command's JSON."""
    return redirect_stdout(sys.stderr)


def load_game(text: str, name: str | None = None) -> type[Game]:
    """`FILE.py` or `FILE.py:Class`. A `name` picks the class that has it."""
    file = UserFile.read(text)
    source = _fingerprint(file.source)
    # One module for each text, so that its classes can be pickled.
    module = sys.modules.get(module_name := f"sapper_game_{_fingerprint(file.path + source)[:16]}")
    try:
        with quiet():
            module = module or file.run(module_name)
    except (Exception, SystemExit) as error:
        raise GameError(inert(f"{file.typed} {fault(error, file.path)} while loading")) from error

    def fits(found: type) -> bool:
        return _is_game(found) and name in (None, getattr(found, "name", None))

    kind = "that derives from sapper.Game" + f", with the name {name}" * bool(name)
    return _stamped(file.find_class(module, fits, kind), source)


def installed_games() -> list[type[Game]]:
    """Those that packages offer in the entry-point group `sapper.games`."""
    games = []
    for entry in entry_points(group="sapper.games"):
        try:
            with quiet():
                game = entry.load()
            if not _is_game(game):
                raise TypeError("it does not derive from sapper.Game")
            source = _source_of(game)
        except Exception as error:
            raise GameError(inert(f"the installed game {entry.value} can't be loaded: {error}")) from error
        games.append(_stamped(game, source))
    return games


@lru_cache(maxsize=64)
def as_served(game: type[Game]) -> type[Game]:
    """A class that a program has imported, with the hash by which a server that plays its file knows it."""
    if "_source" in vars(game) or game in SHIPPED.values():
        return game
    try:
        source = _source_of(game)
    except (TypeError, OSError):
        raise SapperError(f"{game.__name__} is in no file: give the file that the server plays") from None
    return _stamped(type(game.__name__, (game,), {}), source)


def _source_of(game: type[Game]) -> str:
    return _fingerprint(read_text(Path(inspect.getfile(game))))


def _is_game(found: object) -> bool:
    return isinstance(found, type) and issubclass(found, Game) and found is not Game


def _stamped(game: type[Game], source: str) -> type[Game]:
    check_definition(game)
    game._source = source
    return game


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
