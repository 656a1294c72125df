"""The log-probabilities of given translations, on their prefix tree."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from staple_core.nmt.ragged import Ragged
from staple_core.nmt.tree import Decoder, prefix_tree


def score_targets(
    decoder: Decoder,
    sources: Ragged,
    targets: Sequence[Sequence[Sequence[int]]],
    decoder_start: Sequence[int],
) -> NDArray[np.float64]:
    """The log-probability of each target of each source, in one array."""
    nodes, flat, predictors = prefix_tree(targets, decoder_start)
    by_node = np.argsort(predictors, kind="stable")
    sorted_predictors = predictors[by_node]
    token_scores = np.empty(len(flat.tokens))
    decoder.begin(sources, len(nodes.tokens))
    for start, stop, log_probs in decoder.extend(nodes):
        wanted = by_node[slice(*np.searchsorted(sorted_predictors, [start, stop]))]
        rows, tokens = predictors[wanted] - start, flat.tokens[wanted]
        token_scores[wanted] = decoder.kernels.look_up(log_probs, rows, tokens)
    return np.add.reduceat(token_scores, flat.offsets[:-1])
