"""Finish hypotheses without the decoder where the model has shown that it would end them.

A fifth of all prefixes close with a full stop, and are decoded only to learn that nothing follows.
Once a prompt's translation has ended for certain after some token and stop, and has never gone on
after them, its other prefixes that close with those two, and are no shorter, get the same ending.
"""

import numpy as np
from numpy.typing import NDArray

from staple_core.nmt.compiled import compiled
from staple_core.nmt.entries import Entries
from staple_core.nmt.ragged import Floats, Ints
from staple_core.nmt.tree import Nodes

CERTAIN = -0.2
"""The least log-probability of a certain end. Label smoothing alone costs about 0.1."""
RIVAL = -5.0
"""No other token may be as probable as this."""
_NEVER = np.iinfo(np.int32).max


class Endings:
    """For each prompt, a hash table of the token pairs after which its sentence may end."""

    def __init__(self, prompts: int, nbest: int, is_stop: NDArray[np.bool_]) -> None:
        self._is_stop = is_stop
        shape = (prompts, 4 * nbest + 61)
        self._pairs = np.full(shape, -1, np.int64)
        self._depths = np.zeros(shape, np.int32)
        self._log_probs = np.zeros(shape, np.float32)

    def learn(self, tree: Nodes, new: Entries, log_probs: Floats) -> None:
        """Take note of newly decoded nodes, from the log-probabilities of their continuations."""
        after_stop = self._is_stop[tree.tokens[new.parents]]
        _learn(
            tree,
            new.take(after_stop),
            log_probs[after_stop],
            self._pairs,
            self._depths,
            self._log_probs,
        )

    def finish(self, tree: Nodes, entries: Entries) -> None:
        """Mark the entries whose ending is known as finished, in place."""
        _finish(tree, entries, self._pairs, self._depths, self._log_probs)


@compiled
def _pair(first: int, second: int) -> int:
    return first * 1_000_003 + second


@compiled
def _learn(
    tree: Nodes, new: Entries, values: Floats, pairs: NDArray[np.int64], depths: Ints, ends: Floats
) -> None:
    for at in range(len(values)):
        owner, node = new.owners[at], new.parents[at]
        if tree.depths[node] == 0:
            continue
        pair = _pair(tree.tokens[tree.parents[node]], tree.tokens[node])
        slot = pair % pairs.shape[1]
        is_certain = new.finished[at] and values[at] >= CERTAIN
        if is_certain and pairs[owner, slot] == -1:
            pairs[owner, slot], ends[owner, slot] = pair, values[at]
            depths[owner, slot] = tree.depths[node]
        elif pairs[owner, slot] == pair and depths[owner, slot] != _NEVER:
            if is_certain:
                depths[owner, slot] = min(depths[owner, slot], tree.depths[node])
            elif new.finished[at] or values[at] >= RIVAL:
                depths[owner, slot] = _NEVER


@compiled
def _finish(
    tree: Nodes, entries: Entries, pairs: NDArray[np.int64], depths: Ints, ends: Floats
) -> None:
    for at in range(len(entries.scores)):
        if not entries.finished[at]:
            owner, parent = entries.owners[at], entries.parents[at]
            pair = _pair(tree.tokens[parent], entries.tokens[at])
            slot = pair % pairs.shape[1]
            if pairs[owner, slot] == pair and tree.depths[parent] + 1 >= depths[owner, slot]:
                entries.scores[at] += ends[owner, slot]
                entries.finished[at] = True
