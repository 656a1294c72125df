"""Token sequences of different lengths in one array, without padding."""

import itertools
from collections.abc import Sequence
from typing import TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int32]
Floats: TypeAlias = NDArray[np.float32]


@attrs.frozen(eq=False)
class Ragged:
    tokens: Ints
    offsets: Ints
    """Where each sequence starts in `tokens`, and then where the last one ends."""

    @classmethod
    def of(cls, sequences: Sequence[Sequence[int]]) -> "Ragged":
        offsets = np.array([0, *itertools.accumulate(map(len, sequences))], np.int32)
        return cls(np.fromiter(itertools.chain.from_iterable(sequences), np.int32), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Ints:
        """For each token, the number of its sequence."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @property
    def positions(self) -> Ints:
        """For each token, its place in its sequence."""
        return np.arange(len(self.tokens), dtype=np.int32) - self.offsets[self.owners]
