"""Loading a user's policy, and holding it to the rules."""

import ast
import copy
import operator
from collections.abc import Hashable
from typing import Any

from sapper.loading.bank import BANK
from sapper.loading.purity import Opaque, file_snapshots, object_snapshots, outside_reach
from sapper.loading.user_code import CodeError, UserCode
from sapper_engine.errors import TooLarge, quoted
from sapper_engine.rules.rules import MAX_MOVES, Rules
from sapper_engine.rules.table import Budget
from sapper_engine.rules.view import View

_TABULATED_STATES = 50_000


class CustomPolicy:
    """A user's own policy, for play under the given rules.

    A stateless one is asked once about each state that it can reach, and then plays from those answers:
    what is played is what was solved. A copy or a pickle of any other class starts with a fresh memory.
    """

    def __init__(self, given: object, rules: Rules, *, tabulated: bool = True) -> None:
        self.given = given
        self._code = code = UserCode(given, "policy", "move", "view")
        self.name = code.name
        self._terms = _terms(rules)
        self._answers: dict[Hashable, tuple[int, ...]] = {}
        self._instance: Any = code.fresh()
        # Why the policy is not taken to be stateless.
        self.doubt = self._tabulate(rules) if tabulated else "is asked move by move"

    @property
    def stateless(self) -> bool:
        return self.doubt is None

    def choices(self, view: View) -> tuple[int, ...]:
        # At a table, others' picks lead to states that the policy would not reach by itself.
        if (key := (view._state, view.steps)) in self._answers and _terms(view._rules) == self._terms:
            return self._answers[key]
        if self._instance is None:
            self._instance = self._code.fresh()
        return self._ask(self._instance, view)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_instance": None}

    @property
    def chooses_stakes(self) -> bool:
        return callable(getattr(self._instance, "stake", None))

    def _tabulate(self, rules: Rules) -> str | None:
        """Ask about every state that the policy reaches. Returns a doubt, if it may depend on more."""
        code, budget = self._code, Budget(_TABULATED_STATES)
        answers: dict[Hashable, tuple[int, ...]] = {}
        try:
            if code.program:
                if doubt := outside_reach(ast.parse(code.program.main.code)):
                    return doubt
                instance, snapshot = self._instance, file_snapshots(code.module, self._instance)
            else:
                object_snapshots(self._instance)
                # The user's own object must not remember these questions.
                snapshot = object_snapshots(instance := copy.deepcopy(self._instance))
            before = snapshot()
            waiting = [(state, 0) for _, state in rules.chances(rules.start, None)[1]]
            while waiting:
                view = View(rules, *(key := waiting.pop()))
                if key in answers or not view.eligible or view.steps == MAX_MOVES:
                    continue
                budget.spend()
                answers[key] = moves = self._ask(instance, view)
                if snapshot() != before:
                    raise Opaque("remembers something from move to move")
                waiting += [
                    (after, view.steps + 1) for move in moves for _, after in rules.chances(key[0], move)[1]
                ]
        except (Opaque, TooLarge) as doubt:
            self._instance = code.fresh()  # one that remembers none of this
            return (
                str(doubt) if isinstance(doubt, Opaque) else "reaches too many states to be asked about each"
            )
        self._answers = answers
        return None

    def _ask(self, instance: Any, view: View) -> tuple[int, ...]:
        rules, answer = view._rules, self._code.guard(view, lambda: self._code.method(instance)(view))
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
        raise CodeError(f"policy {self.name} {fault} in {view!r}")


def _integer(answer: Any) -> int | None:
    """numpy's integers count, and booleans don't."""
    try:
        return None if isinstance(answer, bool) else operator.index(answer)
    except TypeError:
        return None


def _terms(rules: Rules) -> tuple[object, ...]:
    return rules.name, rules.variant.settings, rules.options, rules.stake
