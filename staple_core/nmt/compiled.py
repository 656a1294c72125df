"""Loops compiled by Numba. They release the interpreter's lock, and are cached on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from staple_core.nmt.ragged import Floats

F = TypeVar("F", bound=Callable[..., Any])

LOWEST = -1e30
"""Stands for minus infinity, which fast arithmetic may not meet."""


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
