import attrs
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from staple_core import Candidates, param
from staple_plugins.filtering import Filter


@attrs.frozen
class Ceiling(Filter):
    name = "height"
    parameter = "limit"
    limit: float = param(0.0)


@attrs.frozen
class Floor(Ceiling):
    keeps = "at least"


def kept(step, heights):
    candidates = Candidates.of("Hi.", list(map(str, range(len(heights)))), height=heights)
    return list(map(int, step.apply(candidates).texts))


@given(st.lists(st.integers(-3, 3), max_size=6), st.integers(-4, 4), st.integers(0, 3))
def test_keeps_what_passes_or_else_the_nearest(heights, limit, at_least):
    passing = [row for row, height in enumerate(heights) if height <= limit]
    nearest = sorted(sorted(range(len(heights)), key=heights.__getitem__)[:at_least])
    expected = passing if len(passing) >= at_least else nearest
    assert kept(Ceiling(limit, at_least=at_least), heights) == expected
    assert kept(Floor(-limit, at_least=at_least), [-height for height in heights]) == expected


def test_keeps_one_by_default():
    assert kept(Ceiling(), [2, 1, 1]) == [1]


def test_a_row_without_a_measure_passes():
    assert kept(Ceiling(), [1, np.nan, 0]) == kept(Floor(), [-1, np.nan, 0]) == [1, 2]
