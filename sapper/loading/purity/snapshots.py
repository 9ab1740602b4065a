"""All the data that a user's code can reach, to see whether a call has changed it."""

import builtins
import dis
import inspect
import io
import math
import pickle
import types
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

from sapper.loading.bank import Bank
from sapper.loading.purity.source import IMPORTS, INTERNALS, UNSAFE_BUILTINS

# What Python notes about a module or class. The source can't name these.
_METADATA = {
    *("__builtins__", "__dict__", "__weakref__", "__spec__", "__loader__", "__annotations__"),
    *(
        "__annotations_cache__",
        "__annotate_func__",
        "__slotnames__",
        "__dataclass_fields__",
        "__dataclass_params__",
    ),
}
_PLAIN = (type(None), bool, int, float, str, bytes, range, Fraction, Bank)
_FIXED = (
    types.ModuleType,
    types.FunctionType,
    types.BuiltinFunctionType,
    types.MemberDescriptorType,
    types.GenericAlias,
    types.UnionType,
)
_MAX_OBJECTS, _TABLE_ITEMS = 50_000, 8
# These have run already, or play no part in a move.
_SELDOM_CALLED = ("__init__", "__post_init__", "__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__")

Snapshots = Callable[[], list[object]]


class Opaque(Exception):
    """Data whose changes can't be seen."""


class _Home(NamedTuple):
    """Where a policy's own classes and functions are."""

    module: str
    variables: dict[str, object]
    # Python writes some functions itself, as for a `dataclass`.
    is_written: Callable[[types.CodeType], bool]


def file_snapshots(module: types.ModuleType, instance: object) -> Snapshots:
    home = _Home(module.__name__, vars(module), lambda code: code.co_filename == module.__file__)
    return _snapshots(home, lambda: [instance, *chain.from_iterable(_without_metadata(module).items())])


def object_snapshots(instance: object) -> Snapshots:
    """An object has no file of its own, so this follows its code to all that it names. Raises `Opaque`."""
    function = getattr(instance, "move", instance)
    home = _Home(
        getattr(function, "__module__", ""),
        getattr(function, "__globals__", {}),
        lambda code: code.co_name not in _SELDOM_CALLED,
    )
    named: set[str] = set()
    seen: dict[int, object] = {}
    waiting = [instance]
    while waiting and len(seen) < _MAX_OBJECTS:
        if type(item := waiting.pop()) in _PLAIN or id(item) in seen:
            continue
        seen[id(item)] = item
        if (parts := _parts(item, home)) is None:
            _check_foreign(item, home)
        elif isinstance(item, types.FunctionType):
            named |= (names := _variables_of(item.__code__, home))
            # How a module is used has been checked. One that is found anywhere else is refused.
            waiting += [home.variables[name] for name in names if not inspect.ismodule(home.variables[name])]
        waiting += parts or ()
    return _snapshots(home, lambda: [instance, *map(home.variables.get, sorted(named))])


def _snapshots(home: _Home, roots: Callable[[], list[object]]) -> Snapshots:
    """The first looks into every table, for what is opaque. The others can take a table whole."""
    _snapshot(home, roots(), math.inf)
    return lambda: _snapshot(home, roots(), _TABLE_ITEMS)


def _variables_of(code: types.CodeType, home: _Home) -> set[str]:
    named = {
        name
        for inner in code.co_consts
        if isinstance(inner, types.CodeType)
        for name in _variables_of(inner, home)
    }
    module = None
    for step in dis.get_instructions(code):
        name, is_global = str(step.argval), step.opname.endswith("_GLOBAL")
        if is_global and name in home.variables:
            named.add(name)
        elif step.opname.endswith(("_ATTR", "_METHOD")) and not module:
            if name.startswith(("__", *INTERNALS)) or name in ("_rules", "_state"):
                raise Opaque(f"uses {name}")
        elif module and (step.opname == "STORE_ATTR" or name not in IMPORTS.get(module, ())):
            raise Opaque(f"uses {module}")
        elif step.opname == "IMPORT_NAME" or (
            is_global and name not in vars(builtins).keys() - UNSAFE_BUILTINS
        ):
            raise Opaque(f"uses {name}")
        value = home.variables.get(name) if is_global else None
        module = value.__name__ if isinstance(value, types.ModuleType) else None
    return named


def _check_foreign(item: object, home: _Home) -> None:
    name = getattr(item, "__name__", "")
    module = str(getattr(item, "__module__", None) or name)
    is_safe = (
        isinstance(item, types.MemberDescriptorType)
        or (module == home.module and name in _SELDOM_CALLED)
        or name in IMPORTS.get(module.partition(".")[0].removesuffix("_engine"), ())
        or (module == "builtins" and name not in UNSAFE_BUILTINS)
    )
    if not is_safe:
        raise Opaque(f"uses {name or type(item).__name__}")


def _snapshot(home: _Home, stack: list[object], table_items: float) -> list[object]:
    """All the data that a policy can reach, as a value that is equal while that data is unchanged."""
    found: list[object] = []
    places: dict[int, tuple[int, object]] = {}
    while stack:
        item = stack.pop()
        if type(item) in _PLAIN:
            found.append((type(item), item.hex() if isinstance(item, float) else item))
        elif id(item) in places:
            found.append(places[id(item)][0])
        elif type(item) in (dict, list, tuple) and len(item) >= table_items and (whole := _as_bytes(item)):  # type: ignore[arg-type]
            found.append(whole)
        else:
            places[id(item)] = len(places), item
            parts = _parts(item, home)
            found.append((type(item), id(item) if parts is None else len(parts)))
            stack += parts or ()
        if len(found) > _MAX_OBJECTS:
            raise Opaque(f"holds more than {_MAX_OBJECTS:,} objects")
    return found


class _PlainPickler(pickle.Pickler):
    def reducer_override(self, item: object) -> Any:
        """It is asked about all but Python's own numbers, texts and containers."""
        if type(item) in _PLAIN or item is Fraction or item is Bank:
            return NotImplemented
        raise pickle.PicklingError


def _as_bytes(table: object) -> bytes | None:
    try:
        _PlainPickler(written := io.BytesIO()).dump(table)
    except (pickle.PicklingError, RecursionError):
        return None
    return written.getvalue()


def _parts(item: object, home: _Home) -> list[object] | None:
    """What an object holds. None stands for one of Python's or Sapper's own, which stays as it is."""
    kind = type(item)
    if isinstance(item, type):
        return [item.__bases__, _without_metadata(item)] if item.__module__ == home.module else None
    if kind.__module__ == home.module:
        if any(base.__module__ != home.module for base in kind.__mro__[:-1]):
            raise Opaque(f"holds a {kind.__name__}, which extends a class from elsewhere")
        return [kind, object.__getstate__(item)]
    match item:
        case types.FunctionType() if item.__globals__ is home.variables:
            cells = [cell.cell_contents for cell in item.__closure__ or () if cell != types.CellType()]
            own = home.is_written(item.__code__)
            return (
                [item.__qualname__, item.__defaults__, item.__kwdefaults__, vars(item), *cells]
                if own
                else None
            )
        case types.MethodType():
            return [item.__func__, item.__self__]
        case types.BuiltinFunctionType() if not isinstance(item.__self__, types.ModuleType):
            return [item.__name__, item.__self__]
        case staticmethod() | classmethod():
            return [item.__func__]
        case property():
            return [item.fget, item.fset]
        case dict():
            return [getattr(item, "default_factory", None), *item, *item.values()]
        case set() | frozenset() if not all(map(_is_numeric, item)):
            raise Opaque("holds a set of other things than numbers, whose order varies")
        case list() | tuple() | set() | frozenset() | deque():
            return list(item)
    if isinstance(item, _FIXED) or kind.__module__ in ("typing", "__future__"):
        return None
    raise Opaque(f"holds a {kind.__name__}, which may have memory")


def _is_numeric(member: object) -> bool:
    return (
        all(map(_is_numeric, member))
        if isinstance(member, tuple | frozenset)
        else type(member) in (int, bool, float, Fraction)
    )


def _without_metadata(owner: object) -> dict[str, object]:
    return {name: value for name, value in vars(owner).items() if name not in _METADATA}
