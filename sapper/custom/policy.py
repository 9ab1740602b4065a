"""Loading a user's policy, and holding it to the rules."""

import ast
import itertools
import operator
import sys
import types
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from sapper.custom import BANK
from sapper.custom.deadline import Overdue, within
from sapper.custom.files import UserFile
from sapper.custom.game import quiet
from sapper.custom.purity import Opaque, outside_reach, snapshot
from sapper_engine.errors import GameError, SapperError, TooLarge, quoted
from sapper_engine.rules.rules import MAX_MOVES, Rules
from sapper_engine.rules.spread import Budget
from sapper_engine.rules.view import View

MOVE_SECONDS = 2.0
LOAD_SECONDS = 60.0
_TABULATED_STATES = 50_000

_Result = TypeVar("_Result")
_loads = itertools.count()


class PolicyError(SapperError):
    """The user's own code is at fault."""


class CustomPolicy:
    """`FILE.py` or `FILE.py:Class`, for play under the given rules.

    A stateless one is asked once about each state that it can reach, and then plays from those answers:
    what is played is what was solved. A copy or a pickle of any other starts with a fresh memory.
    """

    def __init__(self, text: str, rules: Rules) -> None:
        self._file = UserFile.read(text)
        self.name = self._file.typed
        self._terms = _terms(rules)
        self._answers: dict[Hashable, tuple[int, ...]] = {}
        self._instance: Any = None
        # Shared with copies: once one has failed, a run must not wait for each of the others to time out.
        self._failures: list[str] = []
        tree = self._guard(
            "while loading", LOAD_SECONDS, lambda: ast.parse(self._file.source, self._file.path)
        )
        module = self._load()
        # Why the policy is not taken to be stateless.
        self.doubt = outside_reach(tree) or self._tabulate(module, rules)

    @property
    def stateless(self) -> bool:
        return self.doubt is None

    def choices(self, view: View) -> tuple[int, ...]:
        # At a table, others' picks lead to states that the policy would not reach by itself.
        if (key := (view._state, view.steps)) in self._answers and _terms(view._rules) == self._terms:
            return self._answers[key]
        if self._instance is None:
            self._load()
        return self._ask(view)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_instance": None}

    def _load(self) -> types.ModuleType:
        def create() -> types.ModuleType:
            module = self._file.run(name := f"sapper_policy_{next(_loads)}")
            del sys.modules[name]
            self._instance = self._file.find_class(module, _is_policy, "with a method `move(self, view)`")()
            return module

        return self._guard("while loading", LOAD_SECONDS, create)

    def _tabulate(self, module: types.ModuleType, rules: Rules) -> str | None:
        """Ask about every state that the policy reaches. Returns a doubt, if its own data changes."""
        answers: dict[Hashable, tuple[int, ...]] = {}
        budget = Budget(_TABULATED_STATES)
        try:
            before = snapshot(module, self._instance)
            waiting = [(state, 0) for _, state in rules.chances(rules.start, None)[1]]
            while waiting:
                view = View(rules, *(key := waiting.pop()))
                if key in answers or not view.eligible or view.steps == MAX_MOVES:
                    continue
                budget.spend()
                answers[key] = moves = self._ask(view)
                if snapshot(module, self._instance) != before:
                    raise Opaque("remembers something from move to move")
                waiting += [
                    (after, view.steps + 1) for move in moves for _, after in rules.chances(key[0], move)[1]
                ]
        except (Opaque, TooLarge) as doubt:
            self._instance = None  # it must not remember these questions
            return (
                str(doubt) if isinstance(doubt, Opaque) else "reaches too many states to be asked about each"
            )
        self._answers = answers
        return None

    def _ask(self, view: View) -> tuple[int, ...]:
        rules, answer = view._rules, self._guard(view, MOVE_SECONDS, lambda: self._instance.move(view))
        move = (
            rules.names.index(answer)
            if isinstance(answer, str) and answer in rules.names
            else _integer(answer)
        )
        if answer is BANK:
            if view.can_bank:
                return ()
            fault = "banked, which the game forbids there,"
        elif move is None:
            fault = f"returned {quoted(answer)}, which is neither a move nor sapper.BANK,"
        elif move in view.eligible:
            return (move,)
        else:
            fault = f"chose {rules.name_of(move)}, which {rules.why_not(view._state, move)},"
        raise PolicyError(f"policy {self.name} {fault} in {view!r}")

    def _guard(self, during: View | str, seconds: float, call: Callable[[], _Result]) -> _Result:
        if self._failures:
            raise PolicyError(self._failures[0])
        try:
            with quiet():
                return within(seconds, call)
        except (Exception, SystemExit, Overdue) as error:
            if isinstance(error, GameError) or (type(error) is SapperError and isinstance(during, str)):
                raise
            if isinstance(error, Overdue):
                fault = f"gave no answer within {seconds:g} s{self._file.line(error)}"
            else:
                fault = self._file.fault(error)
            where = during if isinstance(during, str) else f"in {during!r}"
            self._failures.append(f"policy {self.name} {fault} {where}")
            raise PolicyError(self._failures[0]) from error


def _is_policy(found: type) -> bool:
    return callable(getattr(found, "move", None))


def _integer(answer: Any) -> int | None:
    """numpy's integers count, and booleans don't."""
    try:
        return None if isinstance(answer, bool) else operator.index(answer)
    except TypeError:
        return None


def _terms(rules: Rules) -> tuple[object, ...]:
    return rules.name, rules.variant.settings, rules.options, rules.stake
