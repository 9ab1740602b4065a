"""Loading a user's policy, and holding it to the rules."""

import ast
import copy
import operator
from typing import Any, Self

from sapper.loading.bank import BANK
from sapper.loading.purity.snapshots import Opaque, Snapshots, file_snapshots, object_snapshots
from sapper.loading.purity.source import names_used, outside_reach
from sapper.loading.python.deadline import alarm
from sapper.loading.python.user_code import CodeError, UserCode
from sapper_engine.errors import TooLarge, quoted
from sapper_engine.maths.exact import policy_table
from sapper_engine.rules.rules import Rules
from sapper_engine.rules.table import Budget
from sapper_engine.rules.view import View

_AMOUNTS = {"stake", "quote", "quote_after", "cost"}


class CustomPolicy:
    """A user's own policy, for play under the given rules. A copy or a pickle starts with a fresh memory."""

    def __init__(
        self, given: object, rules: Rules, *, tabulated: bool = True, budget: Budget | None = None
    ) -> None:
        """If `tabulated`, it is asked about each state that it reaches, to see whether it is stateless."""
        self.given = given
        self.code = UserCode(given, "policy", "move", "view")
        self.name = self.code.name
        self._instance: Any = self.code.fresh()
        # Why the policy is not taken to be stateless.
        self.doubt = self._find_doubt(rules, budget or Budget()) if tabulated else "is asked move by move"

    @property
    def stateless(self) -> bool:
        return self.doubt is None

    @property
    def chooses_stakes(self) -> bool:
        return callable(getattr(self._instance, "stake", None))

    @property
    def reads_amounts(self) -> bool:
        """Whether it might play another way at another stake."""
        program = self.code.program
        return not program or bool(_AMOUNTS & names_used(ast.parse(program.main.code), "move"))

    def choices(self, view: View) -> tuple[int, ...]:
        if self._instance is None:
            self._instance = self.code.fresh()
        rules, answer = view._rules, self.code.guard(view, lambda: self.code.method(self._instance)(view))
        is_name = isinstance(answer, str) and answer in rules.names
        move = rules.names.index(answer) if is_name else _integer(answer)
        if answer is BANK:
            if view.can_bank:
                return ()
            fault = "banked, which the game forbids there,"
        elif isinstance(answer, str) and move is None and (names := _names_on_offer(view)):
            fault = f"returned {quoted(answer)}, but the moves on offer are {names},"
        elif move is None:
            fault = f"returned {quoted(answer)}, which is neither a move nor sapper.BANK,"
        elif move in view.eligible:
            return (move,)
        else:
            fault = f"chose {rules.name_of(move)}, which {rules.why_not(view._state, move)},"
        raise CodeError(f"policy {self.name} {fault} in {view!r}")

    def asking(self, instance: Any) -> Self:
        """A copy that asks this instance of the user's class."""
        twin = copy.copy(self)
        twin._instance = instance
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_instance": None}

    def _find_doubt(self, rules: Rules, budget: Budget) -> str | None:
        code, instance = self.code, self._instance
        try:
            if code.program:
                if doubt := outside_reach(ast.parse(code.program.main.code)):
                    return doubt
                snapshots = file_snapshots(code.module, instance)
            else:
                object_snapshots(instance)
                # The user's own object must not remember these questions.
                snapshots = object_snapshots(instance := copy.deepcopy(instance))
            with alarm():
                policy_table(rules, _Watched(self.asking(instance), snapshots), budget)
        except (Opaque, TooLarge) as doubt:
            self._instance = code.fresh()  # one that remembers none of this
            return (
                str(doubt) if isinstance(doubt, Opaque) else "reaches too many states to be asked about each"
            )
        return None


class _Watched:
    """A policy that raises `Opaque` once an answer has changed its data."""

    stateless = True

    def __init__(self, policy: CustomPolicy, snapshots: Snapshots) -> None:
        self.name = policy.name
        self._policy = policy
        self._snapshots = snapshots
        self._before = snapshots()

    def choices(self, view: View) -> tuple[int, ...]:
        moves = self._policy.choices(view)
        if self._snapshots() != self._before:
            raise Opaque("remembers something from move to move")
        return moves


def _names_on_offer(view: View) -> str:
    """Empty where moves have only numbers."""
    names = [quoted(name) for move in view.eligible if isinstance(name := view.names[move], str)]
    return ", ".join(names + ["sapper.BANK"] * view.can_bank) if names else ""


def _integer(answer: Any) -> int | None:
    """numpy's integers count, and booleans don't."""
    try:
        return None if isinstance(answer, bool) else operator.index(answer)
    except TypeError:
        return None
