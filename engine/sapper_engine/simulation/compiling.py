"""Compiling the simulators' loops."""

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

    Numba compiles again only when the function's own file changes, so keep what it calls in that file.
    """
    try:
        return cast(_Function, numba.njit(nogil=True, cache=True)(function))
    except RuntimeError:  # no folder can be written
        return cast(_Function, numba.njit(nogil=True)(function))
