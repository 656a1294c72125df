"""Continuations of the prefixes in a search tree."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from staple_core.nmt.ragged import Floats, Ints


class Entries(NamedTuple):
    """A node and one more token each, by column, in the order of their prompts."""

    owners: Ints
    parents: Ints
    tokens: Ints
    scores: Floats
    finished: NDArray[np.bool_]
    """Whether the score includes the end of sentence, which is the token itself or follows it."""

    @classmethod
    def empty(cls, count: int) -> "Entries":
        owners, parents, tokens = np.empty((3, count), np.int32)
        return cls(owners, parents, tokens, np.empty(count, np.float32), np.empty(count, bool))

    def take(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Entries":
        owners, parents, tokens, scores, finished = self
        return Entries(owners[rows], parents[rows], tokens[rows], scores[rows], finished[rows])
