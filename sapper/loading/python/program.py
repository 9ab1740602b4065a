"""A user's Python file and the neighbours that it imports, as they were when they were read."""

import ast
import codecs
import hashlib
import os
import re
import site
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from sapper.loading.text_files import attempting
from sapper_engine.errors import SapperError, quoted

MAX_BYTES = 64 << 20

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w+))?", re.IGNORECASE | re.DOTALL)
_DATA = re.compile(r"[^\0\n]{1,200}\.(csv|json|npy|npz|toml|tsv|txt|yaml|yml)", re.IGNORECASE)
_OURS = ("sapper", "sapper_engine", "sapper_bots", "sapper_server")


def names_file(text: str) -> bool:
    return _FILE.fullmatch(text.strip()) is not None


@contextmanager
def suggesting_file(text: str) -> Iterator[None]:
    """Around looking up a built-in name, which may be that of a file without its ending."""
    try:
        yield
    except SapperError:
        stem, colon, name = text.strip().partition(":")
        if os.path.isfile(os.path.expanduser(f"{stem}.py")):  # noqa: PTH111, PTH113 - these never raise
            raise SapperError(f"there is no {quoted(text)}: did you mean {stem}.py{colon}{name}?") from None
        raise


class Source(NamedTuple):
    path: str
    # With plain line ends and no byte order mark. Python itself reads any coding line.
    code: bytes
    # Where a package keeps its modules.
    folders: Sequence[str] | None = None

    @classmethod
    def read(cls, path: Path, folders: Sequence[str] | None = None) -> "Source":
        with attempting(f"read {path}"), path.open("rb") as file:
            if len(code := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise SapperError(f"{path} is larger than {MAX_BYTES >> 20} MiB")
        if code.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            code = code.decode("utf-16", "replace").encode()
        return cls(
            str(path.absolute()), re.sub(rb"\r\n?", b"\n", code.removeprefix(codecs.BOM_UTF8)), folders
        )

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.code).hexdigest()


class Program:
    """`FILE.py` or `FILE.py:Class`. A pickle carries the texts, so a later edit changes nothing."""

    def __init__(self, typed: str) -> None:
        if (named := _FILE.fullmatch(typed.strip())) is None:
            raise SapperError(f"{quoted(typed)} names no Python file")
        self.typed = typed.strip()
        self.class_name: str | None = named["name"]
        self.main = Source.read(Path(named["path"]).expanduser())
        # As for a script, this is where the file really lies, behind any link.
        self.folders = [str(Path(self.main.path).resolve().parent)]
        # By the name under which they are imported. None stands for a name that is no neighbour's.
        self.found: dict[str, Source | None] = {}
        # The SHA-256 of each data file beside the code that the code names, by that name.
        self._data: dict[str, str] = {}
        self._read_neighbours(self.main, "")

    @property
    def fingerprint(self) -> str:
        """The file's SHA-256 or, if it has neighbours, that of a list of the file's and theirs."""
        lines = [f"{each.fingerprint}  {name}\n" for name, each in sorted(self.found.items()) if each]
        lines += [f"{digest}  {name}\n" for name, digest in sorted(self._data.items())]
        listed = "".join([f"{self.main.fingerprint}\n", *lines])
        return hashlib.sha256(listed.encode(errors="replace")).hexdigest() if lines else self.main.fingerprint

    def neighbour(self, name: str) -> Source | None:
        if name not in self.found:
            self.found[name] = found = self._look_for(name)
            if found:
                self._read_neighbours(found, name if found.folders else name.rpartition(".")[0])
        return self.found[name]

    def look_in(self, folders: Sequence[str]) -> None:
        """What the file has added to `sys.path` holds neighbours too."""
        if new := [folder for folder in map(str, folders) if folder not in self.folders]:
            self.folders += new
            missed = [name for name, found in self.found.items() if not found]
            self.found = {name: found for name, found in self.found.items() if found}
            for name in missed:
                self.neighbour(name)

    def _look_for(self, name: str) -> Source | None:
        package, _, last = name.rpartition(".")
        home = Path(self.folders[0])
        if package:
            folders = parent.folders if (parent := self.neighbour(package)) else None
        elif name in _OURS or name in sys.stdlib_module_names:
            return None
        elif name == home.name and (home / "__init__.py").is_file():
            folders = [str(home.parent)]
        else:
            # A neighbour never hides an installed module.
            installed = PathFinder.find_spec(name, [*site.getsitepackages(), site.getusersitepackages()])
            folders = None if installed else self.folders
        if not folders or (spec := PathFinder.find_spec(last, folders)) is None:
            return None
        if spec.origin is None:
            # A bare folder is a package only where no module has its name.
            bare = [str(Path(folder, last)) for folder in folders if Path(folder, last).is_dir()]
            return Source(bare[0], b"", bare) if package or not _is_module(name) else None
        inner = spec.submodule_search_locations
        return Source.read(Path(spec.origin), inner) if spec.origin.endswith(".py") else None

    def _read_neighbours(self, source: Source, package: str) -> None:
        """Now, since an import inside a function may not run until a round is being played."""
        # A file that can't be parsed says so when it is run.
        with suppress(SyntaxError, ValueError, RecursionError):
            for node in live_nodes(ast.parse(source.code)):
                if isinstance(node, ast.Import):
                    for alias in node.names:
                        self.neighbour(alias.name)
                elif isinstance(node, ast.ImportFrom):
                    module = absolute_name(node.module or "", package, node.level)
                    for alias in node.names:
                        self.neighbour(f"{module}.{alias.name}".lstrip("."))
                elif (
                    isinstance(node, ast.Constant)
                    and isinstance(node.value, str)
                    and _DATA.fullmatch(node.value)
                ):
                    self._read_data(Path(source.path).resolve().parent, node.value)

    def _read_data(self, folder: Path, name: str) -> None:
        with suppress(OSError, SapperError):
            if (path := folder / name.lstrip("/")).is_file():
                self._data[name] = Source.read(path).fingerprint


def absolute_name(name: str, package: str, level: int) -> str:
    """What an import with so many leading dots means. The file's own folder is the package without a name."""
    above = package.split(".")[: 1 - level or None] if level else []
    return ".".join(filter(None, [*above, name]))


def live_nodes(tree: ast.Module) -> Iterator[ast.AST]:
    """All nodes, but for those that only run when the file is a script."""
    for statement in tree.body:
        is_script = isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"
        for part in statement.orelse if is_script and isinstance(statement, ast.If) else [statement]:
            yield from ast.walk(part)


def _is_module(name: str) -> bool:
    try:
        return (spec := find_spec(name)) is not None and spec.origin is not None
    except ValueError:  # it is loaded, and has no spec
        return True
