"""Whom each query attends to: a table of row numbers [queries, most], and how many each has."""

import numpy as np

from staple_core.nmt.compiled import compiled
from staple_core.nmt.ragged import Ints


def spans(offsets: Ints, owners: Ints) -> tuple[Ints, Ints]:
    starts = offsets[owners]
    counts = offsets[owners + 1] - starts
    places = np.arange(counts.max(), dtype=np.int32)
    return starts[:, None] + np.minimum(places, counts[:, None] - 1), counts


def paths(parents: Ints, nodes: Ints, depths: Ints) -> tuple[Ints, Ints]:
    """Each node's ancestors from the root down, and then the node itself."""
    index = np.zeros((len(nodes), depths.max(initial=0) + 1), np.int32)
    _climb(parents, nodes, depths, index)
    return index, depths + 1


@compiled
def _climb(parents: Ints, nodes: Ints, depths: Ints, index: Ints) -> None:
    for number in range(len(nodes)):
        node = nodes[number]
        for depth in range(depths[number], -1, -1):
            index[number, depth] = node
            node = parents[node]
