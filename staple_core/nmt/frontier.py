"""Which prefixes the search extends next, and which it gives up. Each prompt is decided alone."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32

from staple_core.nmt.compiled import LOWEST, compiled, kth_largest
from staple_core.nmt.entries import Entries
from staple_core.nmt.policy import Policy
from staple_core.nmt.ragged import Floats, Ints
from staple_core.nmt.tree import Nodes

CONTENDER_MARGIN = 1.0
"""A prefix that promises to come within so many nats of the best is extended, whatever its toll."""


class _Prompts(NamedTuple):
    free: Ints
    """[prompts, depths]: how many more nodes each depth may have."""
    tops: Floats
    """[prompts, depths]: the best score of a prefix of each depth."""
    extended: Ints


class Frontier:
    """The continuations that wait to be extended, and the finished hypotheses."""

    def __init__(self, policy: Policy, widths: Ints, max_depths: Ints) -> None:
        self.entries = Entries.empty(0)
        self._policy = policy
        levels = np.arange(max_depths.max() + 2)
        free = np.where(levels <= max_depths[:, None], widths[:, None], 0).astype(int32)
        tops = np.full(free.shape, LOWEST, float32)
        self._prompts = _Prompts(free, tops, np.zeros(len(widths), int32))

    def advance(self, new: Entries, depths: Ints) -> tuple[Nodes, Floats, Floats]:
        """Take in continuations of nodes with these depths, and choose the next nodes.

        Also gives their scores, and the log-probability that a next token needs to be of use.
        """
        room = len(self.entries.scores) + len(new.scores)
        kept, chosen, floors = Entries.empty(room), Entries.empty(room), np.empty(room, float32)
        kept_count, count = _advance(
            self._policy, self._prompts, self.entries, new, depths, kept, chosen, floors
        )
        self.entries = kept.take(slice(kept_count))
        owners, parents, tokens, scores, _ = chosen.take(slice(count))
        return Nodes(parents, tokens, depths[parents] + 1, owners), scores, floors[:count]


@compiled
def _advance(
    policy: Policy,
    prompts: _Prompts,
    old: Entries,
    new: Entries,
    depths: Ints,
    kept: Entries,
    chosen: Entries,
    floors: Floats,
) -> tuple[int, int]:
    promise, scratch = np.empty(len(floors), float32), np.empty(len(floors), float32)
    old_at = new_at = stop = count = 0
    for owner in range(len(prompts.extended)):
        start, free, tops = stop, prompts.free[owner], prompts.tops[owner]
        while old_at < len(old.owners) and old.owners[old_at] == owner:
            _copy(old, old_at, kept, stop)
            old_at, stop = old_at + 1, stop + 1
        while new_at < len(new.owners) and new.owners[new_at] == owner:
            depth = depths[new.parents[new_at]] + 1
            tops[depth] = max(tops[depth], new.scores[new_at])
            _copy(new, new_at, kept, stop)
            new_at, stop = new_at + 1, stop + 1

        best, finished = LOWEST, 0
        for at in range(start, stop):
            if kept.finished[at]:
                scratch[finished] = kept.scores[at]
                best, finished = max(best, kept.scores[at]), finished + 1
        worst_wanted = max(kth_largest(scratch, finished, policy.nbest), best - policy.window)

        # A promise is a score less part of what the best prefix of its depth has lost so far.
        waiting, leader = 0, LOWEST
        for at in range(start, stop):
            depth = depths[kept.parents[at]] + 1
            promise[at] = kept.scores[at] - policy.foresight * max(tops[depth], best)
            if not kept.finished[at] and free[depth] and kept.scores[at] >= worst_wanted:
                scratch[waiting] = promise[at]
                waiting, leader = waiting + 1, max(leader, promise[at])
        floor = kth_largest(scratch, waiting, policy.waiting)
        size = min(int(policy.growth * prompts.extended[owner]), policy.largest_round)
        cut = kth_largest(scratch, min(waiting, policy.waiting), max(size, policy.smallest_round))
        cut = max(cut, leader - policy.window)
        if finished:
            # What promises too little only waits, as the first hypotheses to finish may be poor.
            worthwhile = min(worst_wanted + policy.toll, best - CONTENDER_MARGIN)
            cut = max(cut, worthwhile - policy.foresight * best)

        last, stop = stop, start
        for at in range(start, last):
            score, depth = kept.scores[at], depths[kept.parents[at]] + 1
            is_open = not kept.finished[at]
            if score < worst_wanted or (is_open and (promise[at] < floor or not free[depth])):
                continue
            if is_open and promise[at] >= cut:
                _copy(kept, at, chosen, count)
                needed = floor - policy.toll + policy.foresight * best
                floors[count] = max(needed, worst_wanted) - score
                free[depth] -= 1
                prompts.extended[owner] += 1
                count += 1
            else:
                _copy(kept, at, kept, stop)
                stop += 1
    return stop, count


@compiled
def _copy(source: Entries, source_at: int, target: Entries, target_at: int) -> None:
    target.owners[target_at] = source.owners[source_at]
    target.parents[target_at] = source.parents[source_at]
    target.tokens[target_at] = source.tokens[source_at]
    target.scores[target_at] = source.scores[source_at]
    target.finished[target_at] = source.finished[source_at]
