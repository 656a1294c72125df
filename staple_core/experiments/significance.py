"""Whether two systems differ by more than the choice of prompts explains."""

import attrs
import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 10_000
_DRAWS_AT_ONCE = 1_000_000


@attrs.frozen
class Difference:
    """A mean difference, with its 95% interval and two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float


def paired_bootstrap(
    values: ArrayLike, baseline: ArrayLike, seed: int = 0, resamples: int = RESAMPLES
) -> Difference:
    """How far `values` lie above `baseline`, which has a value for each of the same prompts."""
    differences = np.subtract(values, baseline, dtype=np.float64)
    count, generator = len(differences), np.random.default_rng(seed)
    step = max(1, _DRAWS_AT_ONCE // count)
    shapes = ((min(step, resamples - done), count) for done in range(0, resamples, step))
    means = np.concatenate(
        [differences[generator.integers(count, size=shape)].mean(axis=1) for shape in shapes]
    )
    mean, (low, high) = differences.mean(), np.percentile(means, [2.5, 97.5])
    # Moved to a mean of zero, the resamples are what no true difference would give.
    as_far = np.count_nonzero(np.abs(means - mean) >= abs(mean) - 1e-12)
    # A few prompts that agree resample to a certainty; by chance their signs agree this often.
    least = min(1.0, 2.0 ** (1 - int(np.count_nonzero(differences))))
    p_value = max((as_far + 1) / (resamples + 1), least)
    return Difference(float(mean), float(low), float(high), float(p_value))
