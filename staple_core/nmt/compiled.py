"""Loops compiled by Numba. They release the interpreter's lock, and are cached on disk."""

import importlib
import logging
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numba.core.event

from staple_core.nmt.ragged import Floats

F = TypeVar("F", bound=Callable[..., Any])

LOWEST = -1e30
"""Stands for minus infinity, which fast arithmetic may not meet."""


class _FirstUse(numba.core.event.Listener):  # type: ignore[misc]
    """Explains the wait, the one time that the loops are not in the cache."""

    is_told = False

    def on_start(self, event: Any) -> None:
        if not self.is_told and event.data["dispatcher"].__module__.startswith(__package__):
            self.is_told = True
            logging.getLogger("staple").info("Compiling for this processor; this happens once.")

    def on_end(self, event: Any) -> None:
        pass


def _load_without_blas() -> None:
    """Numba imports SciPy's BLAS just to see if it is there, which is a quarter of our start."""
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


_load_without_blas()
numba.core.event.register("numba:compile", _FirstUse())


def compiled(function: F) -> F:
    # Fast arithmetic lets sums and maxima use vector instructions.
    options = {"nogil": True, "fastmath": True, "error_model": "numpy"}
    return cast(F, numba.njit(cache=True, no_cfunc_wrapper=True, **options)(function))


@compiled
def kth_largest(values: Floats, count: int, k: int) -> float:
    """The k-th largest of the first `count` values, which are reordered; LOWEST if too few."""
    if count < k:
        return LOWEST
    low, high, target = 0, count - 1, k - 1
    while low < high:
        pivot, left, right = values[target], low, high
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left += 1
                right -= 1
        if right < target:
            low = left
        if target < left:
            high = right
    return values[target]  # type: ignore[no-any-return]
