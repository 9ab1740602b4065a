"""Which files are entries."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sapper.loading.python.program import Program, names_file
from sapper.loading.text_files import attempting
from sapper_engine.errors import SapperError

MAX_ENTRIES = 1_000


class Entry(NamedTuple):
    name: str
    # As `--policy` and `--plan` would be given it.
    file: str
    # Whether an entry or the game imports it. Then it need not be an entry itself.
    is_imported: bool


def find_entries(paths: Sequence[Path], game: str) -> list[Entry]:
    """Files, and those in folders. One is named by its file, or by its path where two have one name."""
    games = [Program(game)] if names_file(game) else []
    found = [file for path in paths for file in _files_in(path.expanduser())]
    by_place = {os.path.realpath(file): file for file in found}
    files = [
        file
        for place, file in by_place.items()
        if all(place != os.path.realpath(each.main.path) for each in games)
    ]
    if not 0 < len(files) <= MAX_ENTRIES:
        raise SapperError(f"rank takes 1 to {MAX_ENTRIES:,} Python files, and found {len(files):,}")
    programs = games
    for file in files:
        # One that can't be read gets its error in its own row.
        with suppress(SapperError):
            programs.append(Program(str(file)))
    imported = {source.path for program in programs for source in program.found.values() if source}
    names = [file.name for file in files]
    return [
        Entry(
            file.name if names.count(file.name) == 1 else str(file),
            str(file),
            os.path.realpath(file) in imported,
        )
        for file in files
    ]


def _files_in(path: Path) -> list[Path]:
    with attempting(f"read {path}"):
        if path.suffix.lower() == ".py" and not path.is_dir():
            path.stat()
            return [path]
        if path.is_file():
            raise SapperError(f"{path} is neither a folder nor a Python file")
        listed = [each for each in sorted(path.iterdir()) if each.suffix.lower() == ".py" and each.is_file()]
    return [each for each in listed if not each.name.startswith((".", "__"))]
