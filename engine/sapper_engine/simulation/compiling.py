"""Compiling the simulators' loops."""

import hashlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

_Function = TypeVar("_Function", bound=Callable[..., Any])
Integers = NDArray[np.int64]

# Numba checks each signed index for a negative value, and mixes signed with unsigned into floats.
unsigned = np.uint64
ONE = unsigned(1)


def compiled(function: _Function) -> _Function:
    """It releases the GIL, and its machine code is kept beside the bytecode.

    Numba compiles again when the function's own file changes, so keep what it calls in that file. Constants
    are compiled in and may come from other files, so their values go into the name that the code is kept by.
    """
    constants = sorted(
        f"{name}={value!r}"
        for name, value in function.__globals__.items()
        if name.isupper() and isinstance(value, int | float | tuple | np.number)
    )
    function.__qualname__ += f"_{hashlib.sha256(str(constants).encode()).hexdigest()[:12]}"
    try:
        return cast(_Function, numba.njit(nogil=True, cache=True)(function))
    except RuntimeError:  # no folder can be written
        return cast(_Function, numba.njit(nogil=True)(function))
