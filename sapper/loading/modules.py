"""Running a user's Python file, and finding the class in it that is meant."""

import re
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sapper.loading.text_files import read_text
from sapper_engine.errors import SapperError, quoted

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w+))?", re.IGNORECASE | re.DOTALL)


def names_file(text: str) -> bool:
    return _FILE.fullmatch(text.strip()) is not None


class UserFile(NamedTuple):
    """`FILE.py` or `FILE.py:Class`, as it was when it was read."""

    typed: str
    path: str
    class_name: str | None
    source: str

    @classmethod
    def read(cls, text: str) -> "UserFile":
        if (named := _FILE.fullmatch(text.strip())) is None:
            raise SapperError(f"{quoted(text)} names no Python file")
        path = Path(named["path"]).expanduser()
        return cls(text.strip(), str(path.absolute()), named["name"], read_text(path))

    def run(self, name: str) -> types.ModuleType:
        """Run it as a module, which is in `sys.modules` under this name if it succeeds."""
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = self.path
        # As for a script, the file's neighbours can be imported; but they never hide an installed module.
        if (folder := str(Path(self.path).parent)) not in sys.path:
            sys.path.append(folder)
        try:
            exec(compile(self.source, self.path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        return module

    def find_class(self, module: types.ModuleType, fits: Callable[[type], bool], kind: str) -> type:
        """The one that is named, or else the file's own that no other derives from."""
        found = {
            name: value for name, value in vars(module).items() if isinstance(value, type) and fits(value)
        }
        if self.class_name:
            found = {name: value for name, value in found.items() if name == self.class_name}
        own = {value for value in found.values() if value.__module__ == module.__name__} or {*found.values()}
        leaves = [value for value in own if not any(value in other.__mro__[1:] for other in own)]
        if not leaves:
            raise SapperError(
                f"{self.typed} needs a class {f'{self.class_name} ' * bool(self.class_name)}{kind}"
            )
        if len(leaves) > 1:
            names = sorted(leaf.__name__ for leaf in leaves)
            raise SapperError(
                f"{self.typed} holds {', '.join(names)}: choose one, as in {self.typed}:{names[0]}"
            )
        return leaves[0]


def fault(error: BaseException, path: str) -> str:
    """What the code in a file raised, and where."""
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"raised {type(error).__name__}({message[:300]!r}){line_of(error, path)}"


def line_of(error: BaseException, path: str) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    if isinstance(error, SyntaxError) and error.filename == path:
        lines.append(error.lineno)
    return f" on line {lines[-1]}" if lines else ""
