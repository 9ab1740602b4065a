"""A user's policy or plan, from a file or as an object, and calling it with a deadline."""

import itertools
import sys
import types
from collections.abc import Callable
from typing import Any, TypeVar

from sapper.loading.deadline import Overdue, within
from sapper.loading.modules import UserFile, fault, line_of
from sapper.loading.own_games import quiet
from sapper_engine.errors import GameError, SapperError, quoted

CALL_SECONDS = 2.0
LOAD_SECONDS = 60.0

_Result = TypeVar("_Result")
_loads = itertools.count()


class CodeError(SapperError):
    """The user's own code is at fault."""


class UserCode:
    """`FILE.py`, `FILE.py:Class`, a class, an object, or a function that stands for its one method."""

    def __init__(self, given: object, kind: str, method: str, argument: str) -> None:
        self.file = UserFile.read(given) if isinstance(given, str) else None
        self.module: types.ModuleType | None = None
        self._given = given
        self._method = method
        self._wanted = f"with a method `{method}(self, {argument})`"
        # Once one call has failed, a run must not wait for each of the others to time out.
        self._failure: str | None = None
        if self.file:
            self.name, self._path = self.file.typed, self.file.path
        elif callable(function := getattr(given, method, given)):
            self.name = getattr(given, "__name__", type(given).__name__)
            self._path = getattr(getattr(function, "__code__", None), "co_filename", "")
        else:
            raise SapperError(f"a {kind} is text, or an object {self._wanted}, not {quoted(given)}")
        self.label = f"{kind} {self.name}"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "module": None}

    def load(self) -> Any:
        """A class, or what was given in its place. A file is run afresh."""
        if (file := self.file) is None:
            return self._given

        def run() -> type:
            self.module = file.run(name := f"sapper_code_{next(_loads)}")
            del sys.modules[name]
            return file.find_class(
                self.module, lambda found: callable(getattr(found, self._method, None)), self._wanted
            )

        return self.guard("while loading", run, LOAD_SECONDS)

    def instance(self, loaded: Any) -> Any:
        return self.guard("while loading", loaded, LOAD_SECONDS) if isinstance(loaded, type) else loaded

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
            if isinstance(error, GameError) or (type(error) is SapperError and isinstance(during, str)):
                raise
            late = f"gave no answer within {seconds:g} s{line_of(error, self._path)}"
            where = during if isinstance(during, str) else f"in {during!r}"
            self._failure = (
                f"{self.label} {late if isinstance(error, Overdue) else fault(error, self._path)} {where}"
            )
            raise CodeError(self._failure) from error
