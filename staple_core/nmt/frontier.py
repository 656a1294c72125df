"""Which prefixes the search extends next, and which it gives up. Each prompt is decided alone."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32
from numpy.typing import NDArray

from staple_core.nmt.compiled import LOWEST, compiled, kth_largest
from staple_core.nmt.ragged import Floats, Ints
from staple_core.nmt.tree import Nodes


class Entries(NamedTuple):
    """Continuations of the tree's nodes, by column, in the order of their prompts."""

    owners: Ints
    parents: Ints
    tokens: Ints
    scores: Floats

    @classmethod
    def empty(cls, count: int) -> "Entries":
        owners, parents, tokens = np.empty((3, count), int32)
        return cls(owners, parents, tokens, np.empty(count, float32))

    def take(self, rows: slice | NDArray[np.generic]) -> "Entries":
        return Entries(*(column[rows] for column in self))  # type: ignore[index]


class Policy(NamedTuple):
    """How deep and how carefully to search."""

    nbest: int
    window: float
    """No hypothesis further than this below the best is wanted."""
    foresight: float
    """The share of what the best hypothesis loses after a depth that others must expect to lose."""
    waiting: int
    """The most continuations that wait for each prompt."""
    first_round: int
    growth: float
    """A round extends this share of a prompt's prefixes so far, and at least `first_round`."""
    largest_round: int


class Frontier:
    """The continuations that wait to be extended, and the finished hypotheses."""

    def __init__(self, policy: Policy, end: int, widths: Ints, max_depths: Ints) -> None:
        self.entries = Entries.empty(0)
        self._policy, self._end = policy, end
        levels = np.arange(max_depths.max() + 2)
        self._free = np.where(levels <= max_depths[:, None], widths[:, None], 0).astype(int32)
        self._tops = np.full(self._free.shape, LOWEST, float32)
        self._bests = np.full(len(widths), LOWEST, float32)
        self._extended = np.zeros(len(widths), int32)

    def advance(self, new: Entries, depths: Ints) -> tuple[Nodes, Floats, Floats]:
        """Take in continuations of nodes with these depths, and choose the next nodes.

        Also gives their scores, and the log-probability that a next token needs to be of use.
        """
        room = len(self.entries.scores) + len(new.scores)
        kept, chosen, floors = Entries.empty(room), Entries.empty(room), np.empty(room, float32)
        kept_count, count = _advance(
            *(self._policy, self._end, self.entries, new, depths),
            *(self._free, self._tops, self._bests, self._extended, kept, chosen, floors),
        )
        self.entries = kept.take(slice(kept_count))
        owners, parents, tokens, scores = chosen.take(slice(count))
        return Nodes(parents, tokens, depths[parents] + 1, owners), scores, floors[:count]


@compiled
def _advance(
    policy: Policy,
    end: int,
    old: Entries,
    new: Entries,
    depths: Ints,
    free: Ints,
    tops: Floats,
    bests: Floats,
    extended: Ints,
    kept: Entries,
    chosen: Entries,
    floors: Floats,
) -> tuple[int, int]:
    """`free` and `tops` are, per prompt and depth, the nodes still allowed and the best score."""
    promise, scratch = np.empty(len(floors), float32), np.empty(len(floors), float32)
    old_at = new_at = stop = count = 0
    for owner in range(len(bests)):
        start = stop
        while old_at < len(old.owners) and old.owners[old_at] == owner:
            _copy(old, old_at, kept, stop)
            old_at, stop = old_at + 1, stop + 1
        while new_at < len(new.owners) and new.owners[new_at] == owner:
            score, depth = new.scores[new_at], depths[new.parents[new_at]] + 1
            if new.tokens[new_at] == end:
                bests[owner] = max(bests[owner], score)
            else:
                tops[owner, depth] = max(tops[owner, depth], score)
            _copy(new, new_at, kept, stop)
            new_at, stop = new_at + 1, stop + 1

        # A promise is a score less what the best prefix of its depth has lost so far.
        best, finished = bests[owner], 0
        for at in range(start, stop):
            if kept.tokens[at] == end:
                scratch[finished] = kept.scores[at]
                finished += 1
        worst_wanted = max(kth_largest(scratch, finished, policy.nbest), best - policy.window)
        floor = worst_wanted - policy.foresight * best if finished else LOWEST
        waiting, leader = 0, LOWEST
        for at in range(start, stop):
            depth = depths[kept.parents[at]] + 1
            promise[at] = kept.scores[at] - policy.foresight * max(tops[owner, depth], best)
            if kept.tokens[at] != end and free[owner, depth] and promise[at] >= floor:
                scratch[waiting] = promise[at]
                waiting, leader = waiting + 1, max(leader, promise[at])
        floor = max(floor, kth_largest(scratch, waiting, policy.waiting))
        size = max(
            policy.first_round, min(int(policy.growth * extended[owner]), policy.largest_round)
        )
        cut = max(kth_largest(scratch, min(waiting, policy.waiting), size), leader - policy.window)

        last, stop = stop, start
        for at in range(start, last):
            score, depth = kept.scores[at], depths[kept.parents[at]] + 1
            is_finished = kept.tokens[at] == end
            if score < worst_wanted or not (
                is_finished or (free[owner, depth] and promise[at] >= floor)
            ):
                continue
            if is_finished or promise[at] < cut:
                _copy(kept, at, kept, stop)
                stop += 1
            else:
                _copy(kept, at, chosen, count)
                needed = floor + policy.foresight * max(tops[owner, depth + 1], best)
                floors[count] = max(needed, worst_wanted) - score
                free[owner, depth] -= 1
                extended[owner] += 1
                count += 1
    return stop, count


@compiled
def _copy(source: Entries, source_at: int, target: Entries, target_at: int) -> None:
    target.owners[target_at] = source.owners[source_at]
    target.parents[target_at] = source.parents[source_at]
    target.tokens[target_at] = source.tokens[source_at]
    target.scores[target_at] = source.scores[source_at]
