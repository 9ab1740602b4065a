"""A user's policy or plan, from a file or as an object, and calling it with a deadline."""

import io
import math
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from sapper.loading.python.deadline import within
from sapper.loading.python.independent import independent
from sapper.loading.python.modules import LOAD_SECONDS, Modules, fault, find_class, line_of, quiet
from sapper.loading.python.program import Program
from sapper_engine.errors import GameError, Overdue, SapperError, quoted

CALL_SECONDS = 2.0

_Result = TypeVar("_Result")


class CodeError(SapperError):
    """The user's own code is at fault."""


class Copy(NamedTuple):
    instance: Any
    # Its file's, if it has one.
    module: ModuleType | None = None


class UserCode:
    """`FILE.py`, `FILE.py:Class`, a class, an object, or a function that stands for its one method."""

    def __init__(self, given: object, kind: str, method: str, argument: str) -> None:
        self.program = Program(given) if isinstance(given, str) else None
        # The file's latest copy.
        self.module = ModuleType(kind)
        self._given = given
        self._method = method
        self._wanted = f"with a method `{method}(self, {argument})`"
        # Once one call has failed, a run must not wait for each of the others to time out.
        self._failure: str | None = None
        if self.program:
            self.name, self._path = self.program.typed, self.program.main.path
        elif callable(function := getattr(given, method, given)):
            self.name = getattr(given, "__name__", type(given).__name__)
            self._path = getattr(getattr(function, "__code__", None), "co_filename", "")
        else:
            raise SapperError(f"a {kind} is text, or an object {self._wanted}, not {quoted(given)}")
        self.label = f"{kind} {self.name}"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "module": None}

    def fresh(self) -> Any:
        """A new instance, from a new copy of the file and its neighbours. An object is returned as it is."""
        return self.guard("while loading", self._load, LOAD_SECONDS).instance

    def copies(self, count: int) -> list[Copy]:
        """One for each run. They share nothing, and don't print again what the file prints as it loads."""

        def load() -> Copy:
            if not self.program:
                return Copy(
                    independent(self._given)() if isinstance(self._given, type) else independent(self._given)
                )
            with redirect_stdout(io.StringIO()):
                return self._load()

        return [self.guard("while loading", load, LOAD_SECONDS) for _ in range(count)]

    def copies_within(self, seconds: float) -> int:
        """How many can be made in that time, as a power of ten, so that it is the same from run to run."""
        began = time.process_time()
        self.copies(3)
        return int(10 ** math.floor(math.log10(3 * seconds / max(time.process_time() - began, 1e-6))))

    def beside(self, other: Copy) -> Any:
        """An instance in a copy that was made for another method of this file: that very one, if it fits."""
        if not (self.program and other.module):
            return other.instance
        found = find_class(self.program, other.module, self._fits, self._wanted)
        return (
            other.instance
            if type(other.instance) is found
            else self.guard("while loading", found, LOAD_SECONDS)
        )

    def method(self, instance: Any) -> Any:
        return getattr(instance, self._method, instance)

    def guard(self, during: object, call: Callable[[], _Result], seconds: float | None = None) -> _Result:
        """`during` says when it was called: a text, or what it was given."""
        if self._failure:
            raise CodeError(self._failure)
        seconds = seconds or CALL_SECONDS
        try:
            with quiet():
                return within(seconds, call)
        except (Exception, SystemExit, Overdue) as error:
            if isinstance(error, GameError) or (isinstance(error, SapperError) and isinstance(during, str)):
                raise
            late = f"gave no answer within {seconds:g} s{line_of(error, self._path)}"
            where = during if isinstance(during, str) else f"in {during!r}"
            self._failure = (
                f"{self.label} {late if isinstance(error, Overdue) else fault(error, self._path)} {where}"
            )
            raise CodeError(self._failure) from error

    def _load(self) -> Copy:
        if self.program is None:
            return Copy(self._given() if isinstance(self._given, type) else self._given)
        modules = Modules(self.program, f"sapper_code_{self.program.main.fingerprint[:16]}")
        with modules.loading():
            self.module = modules.run()
            return Copy(find_class(self.program, self.module, self._fits, self._wanted)(), self.module)

    def _fits(self, found: type) -> bool:
        return callable(getattr(found, self._method, None))
