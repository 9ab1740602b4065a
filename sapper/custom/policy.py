"""Loading a user's policy, and holding it to the rules."""

import ast
import itertools
import operator
import re
import sys
import traceback
import types
from collections.abc import Callable, Hashable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, TypeVar

from sapper.custom import BANK
from sapper.custom.deadline import Overdue, within
from sapper.custom.purity import Opaque, outside_reach, snapshot
from sapper.files import read_text
from sapper_engine.errors import SapperError, quoted
from sapper_engine.game import AnyRules
from sapper_engine.view import View

MOVE_SECONDS = 2.0
LOAD_SECONDS = 60.0

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w+))?", re.IGNORECASE | re.DOTALL)
_Result = TypeVar("_Result")
_loads = itertools.count()


class PolicyError(SapperError):
    """The user's own code is at fault."""


def names_file(text: str) -> bool:
    return _FILE.fullmatch(text.strip()) is not None


class CustomPolicy:
    """`FILE.py` or `FILE.py:Class`, for play under the given rules.

    A stateless one is asked once about each state that it can reach, and then plays from those answers:
    what is played is what was solved. A copy or a pickle of any other starts with a fresh memory.
    """

    def __init__(self, text: str, rules: AnyRules) -> None:
        self.name = text.strip()
        named = _FILE.fullmatch(self.name)
        if named is None:
            raise SapperError(f"{quoted(text)} names no Python file")
        path = Path(named["path"]).expanduser()
        self._source = read_text(path)
        self._path = str(path.absolute())
        self._class_name: str | None = named["name"]
        self._terms = _terms(rules)
        self._answers: dict[Hashable, tuple[int, ...]] = {}
        self._instance: Any = None
        # Shared with copies: once one has failed, a run must not wait for each of the others to time out.
        self._failures: list[str] = []
        tree = self._guard("while loading", LOAD_SECONDS, lambda: ast.parse(self._source, self._path))
        module = self._load()
        # Why the policy is not taken to be stateless.
        self.doubt = outside_reach(tree) or self._tabulate(module, rules)

    @property
    def stateless(self) -> bool:
        return self.doubt is None

    def choices(self, view: View) -> tuple[int, ...]:
        # At a table, others' picks lead to states that the policy would not reach by itself.
        if view._state in self._answers and _terms(view._rules) == self._terms:
            return self._answers[view._state]
        if self._instance is None:
            self._load()
        return self._ask(view)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_instance": None}

    def _load(self) -> types.ModuleType:
        module = types.ModuleType(f"sapper_policy_{next(_loads)}")
        module.__file__ = self._path
        # As for a script, the file's neighbours can be imported; but they never hide an installed module.
        if (folder := str(Path(self._path).parent)) not in sys.path:
            sys.path.append(folder)

        def create() -> object:
            exec(compile(self._source, self._path, "exec"), vars(module))
            return self._find_class(module)()

        sys.modules[module.__name__] = module  # where `dataclass` looks
        try:
            self._instance = self._guard("while loading", LOAD_SECONDS, create)
        finally:
            del sys.modules[module.__name__]
        return module

    def _find_class(self, module: types.ModuleType) -> type:
        found = {
            name: value
            for name, value in vars(module).items()
            if isinstance(value, type) and callable(getattr(value, "move", None))
        }
        if self._class_name:
            found = {name: value for name, value in found.items() if name == self._class_name}
        own = {value for value in found.values() if value.__module__ == module.__name__} or {*found.values()}
        leaves = [value for value in own if not any(value in other.__mro__[1:] for other in own)]
        if not leaves:
            wanted = f"a class {self._class_name}" if self._class_name else "a class"
            raise PolicyError(f"policy {self.name} needs {wanted} with a method `move(self, view)`")
        if len(leaves) > 1:
            names = sorted(leaf.__name__ for leaf in leaves)
            raise PolicyError(
                f"{self.name} holds the policies {', '.join(names)}: choose one, as in {self.name}:{names[0]}"
            )
        return leaves[0]

    def _tabulate(self, module: types.ModuleType, rules: AnyRules) -> str | None:
        """Ask about every state that the policy reaches. Returns a doubt, if its own data changes."""
        answers: dict[Hashable, tuple[int, ...]] = {}
        states = [rules.first]
        try:
            before = snapshot(module, self._instance)
            while states:
                view = View(rules, state := states.pop())
                if state in answers or not view.eligible:
                    continue
                answers[state] = self._ask(view)
                if snapshot(module, self._instance) != before:
                    raise Opaque("remembers something from move to move")
                states += [after for move in answers[state] for _, after in rules.chances(state, move)[1]]
        except Opaque as doubt:
            self._instance = None  # it must not remember these questions
            return str(doubt)
        self._answers = answers
        return None

    def _ask(self, view: View) -> tuple[int, ...]:
        eligible = view.eligible
        answer = self._guard(view, MOVE_SECONDS, lambda: self._instance.move(view))
        if answer is BANK:
            if view.can_bank:
                return ()
            fault = "banked before its first reveal, which this game forbids,"
        elif (move := _integer(answer)) is None:
            fault = f"returned {quoted(answer)}, which is neither a cell nor sapper.BANK,"
        elif move in eligible:
            return (move,)
        elif view._rules.cells:
            fault = f"chose cell {quoted(move)}, which {view._rules.why_not(view._state, move)},"
        else:
            fault = f"returned {quoted(move)}, where the only reveal is {eligible[0]},"
        raise PolicyError(f"policy {self.name} {fault} in {view!r}")

    def _guard(self, during: View | str, seconds: float, call: Callable[[], _Result]) -> _Result:
        if self._failures:
            raise PolicyError(self._failures[0])
        try:
            # Its prints must not end up in a command's JSON.
            with redirect_stdout(sys.stderr):
                return within(seconds, call)
        except PolicyError:
            raise
        except (Exception, SystemExit, Overdue) as error:
            if isinstance(error, Overdue):
                fault = f"gave no answer within {seconds:g} s"
            else:
                message = error.msg if isinstance(error, SyntaxError) else str(error)
                fault = f"raised {type(error).__name__}({message[:300]!r})"
            where = during if isinstance(during, str) else f"in {during!r}"
            self._failures.append(f"policy {self.name} {fault}{self._line(error)} {where}")
            raise PolicyError(self._failures[0]) from error

    def _line(self, error: BaseException) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self._path]
        if isinstance(error, SyntaxError) and error.filename == self._path:
            lines.append(error.lineno)
        return f" on line {lines[-1]}" if lines else ""


def _integer(answer: Any) -> int | None:
    """numpy's integers count, and booleans don't."""
    try:
        return None if isinstance(answer, bool) else operator.index(answer)
    except TypeError:
        return None


def _terms(rules: AnyRules) -> tuple[object, ...]:
    return rules.game.name, rules.game.settings, rules.options, rules.stake
