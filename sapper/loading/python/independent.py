"""A copy of a program's own object, class or function that shares no memory with it."""

import copy
import sys
from collections.abc import Iterator
from functools import partial
from random import Random
from types import CellType, CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType
from typing import Any

import numpy as np


def independent(given: Any) -> Any:
    """`deepcopy` leaves classes and functions as they are, and with them a memory in a class or a global."""
    code = given.func if isinstance(given, partial) else given
    has_module = isinstance(code, type | FunctionType | MethodType)
    return _Copier((code if has_module else type(code)).__module__).copy(given)


class _Copier:
    """It copies the classes and functions of one module, with the variables that they name."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._memo: dict[int, Any] = {}
        self._globals: dict[str, Any] = {"__name__": home, "__builtins__": __builtins__}

    def copy(self, item: Any) -> Any:
        if id(item) in self._memo:
            return self._memo[id(item)]
        match item:
            case FunctionType():
                return self._function(item) if item.__globals__.get("__name__") == self._home else item
            case type():
                return self._class(item) if self._is_ours(item) else item
            case MethodType():
                return MethodType(self.copy(item.__func__), self.copy(item.__self__))
            case staticmethod() | classmethod():
                return type(item)(self.copy(item.__func__))
            case property():
                return property(self.copy(item.fget), self.copy(item.fset))
            case partial():
                keywords = {name: self.copy(value) for name, value in item.keywords.items()}
                return partial(self.copy(item.func), *map(self.copy, item.args), **keywords)
            case Random() | np.random.Generator() | np.random.RandomState():
                # Copies would all draw the same numbers.
                return item
            case _ if self._is_ours(type(item)):
                return self._instance(item)
        try:
            return copy.deepcopy(item, self._memo)
        except TypeError:  # a module, a file or a lock
            return item

    def _instance(self, item: object) -> object:
        twin = self._memo[id(item)] = object.__new__(self.copy(type(item)))
        # Its attributes, or those and its slots.
        state: Any = object.__getstate__(item)
        for part in state if isinstance(state, tuple) else [state]:
            for name, value in (part or {}).items():
                object.__setattr__(twin, name, self.copy(value))
        return twin

    def _is_ours(self, kind: type) -> bool:
        """One that extends a class from elsewhere, such as an enum, is left alone."""
        homes = {each.__module__ for each in kind.__mro__[:-1]}
        return type(kind) is type and homes == {self._home} and self._home not in sys.stdlib_module_names

    def _class(self, kind: type) -> type:
        layout = {name: value for name, value in vars(kind).items() if name in ("__slots__", "__module__")}
        twin = self._memo[id(kind)] = type(kind.__name__, tuple(map(self.copy, kind.__bases__)), layout)
        for name, value in vars(kind).items():
            if not isinstance(value, GetSetDescriptorType | MemberDescriptorType):
                is_note = name.startswith("__") and not callable(value)
                setattr(twin, name, value if is_note else self.copy(value))
        return twin

    def _function(self, function: FunctionType) -> FunctionType:
        cells = [cell for cell in function.__closure__ or () if id(cell) not in self._memo]
        self._memo |= {id(cell): CellType() for cell in cells}
        closure = tuple(self._memo[id(cell)] for cell in function.__closure__ or ())
        twin = self._memo[id(function)] = FunctionType(function.__code__, self._globals, closure=closure)
        twin.__defaults__, twin.__kwdefaults__ = map(
            self.copy, (function.__defaults__, function.__kwdefaults__)
        )
        vars(twin).update(self.copy(vars(function)))
        for cell in cells:
            if cell != CellType():
                self._memo[id(cell)].cell_contents = self.copy(cell.cell_contents)
        for name in function.__globals__.keys() & _names(function.__code__):
            self._globals[name] = self.copy(function.__globals__[name])
        return twin


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
