"""Running a user's program in modules of its own, so that no two files or runs disturb each other."""

import builtins
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from functools import lru_cache
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from sapper.loading.python.program import Program, Source, absolute_name
from sapper_engine.errors import SapperError

LOAD_SECONDS = 60.0


class NoSuchClass(SapperError):
    """A file has no class of the kind that is wanted."""


def quiet() -> AbstractContextManager[object]:
    """While a user's code runs, so that what it prints doesn't end up in a command's JSON."""
    return redirect_stdout(sys.stderr)


class Modules:
    """One copy of a program, with its own copy of each neighbour. It is the `__loader__` of them all."""

    def __init__(self, program: Program, name: str) -> None:
        """They go by `name` and `name.neighbour` in `sys.modules`, where pickle and dataclasses look."""
        self._program = program
        self._name = name
        self._neighbours: dict[str, ModuleType] = {"": ModuleType(name)}
        # While it loads: `sys.path` as it was, and what `sys.modules` held under the neighbours' names.
        self._path: list[str] | None = None
        self._hidden: dict[str, ModuleType | None] = {}

    def run(self) -> ModuleType:
        """Call it while `loading`."""
        return self._execute(ModuleType(self._name), self._program.main, "")

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Meanwhile `importlib` and `pickle` find the neighbours too. The next file finds no trace."""
        self._path = sys.path.copy()
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            self._follow_path()
            sys.meta_path.remove(self)
            sys.path[:], self._path = self._path, None
            for name, hidden in self._hidden.items():
                sys.modules.pop(name, None)
                if hidden:
                    sys.modules[name] = hidden
            self._hidden = {}

    def imported(self, name: str, fromlist: Sequence[str]) -> ModuleType | None:
        """What an import statement gets, if it names a neighbour."""
        if name and not self._is_neighbour(name.partition(".")[0]):
            return None
        module = self._neighbour(name)
        for item in getattr(module, "__all__", ()) if "*" in fromlist else fromlist:
            if not hasattr(module, item) and self._is_neighbour(inner := f"{name}.{item}".lstrip(".")):
                self._neighbour(inner)
        return module if fromlist else self._neighbour(name.partition(".")[0])

    # The finder and the loader that `importlib` asks

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if self._is_neighbour(name) else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        pass

    def exec_module(self, placeholder: ModuleType) -> None:
        del sys.modules[placeholder.__name__]
        self._neighbour(placeholder.__name__)

    def _is_neighbour(self, name: str) -> bool:
        self._follow_path()
        return self._program.neighbour(name) is not None

    def _follow_path(self) -> None:
        if self._path is not None and sys.path != self._path:
            self._program.look_in([folder for folder in sys.path if folder not in self._path])

    def _neighbour(self, name: str) -> ModuleType:
        package, _, last = name.rpartition(".")
        # Its package comes first, and may import it.
        parent = self._neighbour(package) if name else None
        if name not in self._neighbours:
            if (source := self._program.neighbour(name)) is None:
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            module = self._neighbours[name] = ModuleType(f"{self._name}.{name}")
            if self._path is not None:
                self._hidden.setdefault(name, sys.modules.get(name))
                sys.modules[name] = module
            try:
                self._execute(module, source, name if source.folders else package)
            except BaseException:
                del self._neighbours[name]
                raise
            setattr(parent, last, module)
        return self._neighbours[name]

    def _execute(self, module: ModuleType, source: Source, package: str) -> ModuleType:
        variables = vars(module)
        sys.modules[module.__name__] = module
        variables.update(__file__=source.path, __package__=package, __loader__=self, __builtins__=_BUILTINS)
        if source.folders:
            variables["__path__"] = list(source.folders)
        exec(_compiled(source.path, source.code), variables)
        return module


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    caller = globals or sys._getframe(1).f_globals
    if isinstance(modules := caller.get("__loader__"), Modules):
        name, level = absolute_name(name, caller["__package__"], level), 0
        if module := modules.imported(name, fromlist or ()):
            return module
    return builtins.__import__(name, globals, locals, fromlist, level)


_BUILTINS = {**vars(builtins), "__import__": _import}


@lru_cache(maxsize=256)
def _compiled(path: str, code: bytes) -> CodeType:
    return compile(code, path, "exec", dont_inherit=True)


def find_class(program: Program, module: ModuleType, fits: Callable[[type], bool], kind: str) -> type:
    """The one that is named, or else the file's own that no other derives from."""
    found = {name: value for name, value in vars(module).items() if isinstance(value, type) and fits(value)}
    if program.class_name:
        found = {name: value for name, value in found.items() if name == program.class_name}
    own = {value for value in found.values() if value.__module__ == module.__name__} or {*found.values()}
    leaves = [value for value in own if not any(value in other.__mro__[1:] for other in own)]
    if not leaves:
        raise NoSuchClass(
            " ".join(filter(None, [f"{program.typed} needs a class", program.class_name, kind]))
        )
    if len(leaves) > 1:
        names = sorted(leaf.__name__ for leaf in leaves)
        raise SapperError(
            f"{program.typed} holds {', '.join(names)}: choose one, as in {program.typed}:{names[0]}"
        )
    return leaves[0]


def fault(error: BaseException, path: str) -> str:
    """What the code in a file raised, and where."""
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"raised {type(error).__name__}({message[:300]!r}){line_of(error, path)}"


def line_of(error: BaseException, path: str) -> str:
    """The last line of the user's own that was running. A neighbour is named."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename == path or isinstance(frame.f_globals.get("__loader__"), Modules)
    ]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    if not places:
        return ""
    file, line = places[-1]
    return f" on line {line}" + f" of {file}" * (file != path)
