"""Translations as a tree of prefixes, each of which passes through the decoder once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from staple_core.nmt.compiled import compiled
from staple_core.nmt.kernels import Rows
from staple_core.nmt.ragged import Ints, Ragged
from staple_core.nmt.transformer import Transformer

NO_PARENT = -1


class Nodes(NamedTuple):
    """Prefixes, by column. A parent comes before its children."""

    parents: Ints
    tokens: Ints
    """The last token of each prefix."""
    depths: Ints
    owners: Ints
    """The number of the source that each prefix translates."""

    @classmethod
    def empty(cls, count: int) -> "Nodes":
        return cls(*np.empty((4, count), np.int32))

    def part(self, start: int, stop: int) -> "Nodes":
        return Nodes(*(column[start:stop] for column in self))


def prefix_tree(
    targets: Sequence[Sequence[Sequence[int]]], decoder_start: Sequence[int]
) -> tuple[Nodes, Ragged, Ints]:
    """The tree of each source's targets, which end with the end of sentence.

    Also all targets in one `Ragged`, and for each of its tokens the node that predicts it.
    The nodes of one source are neighbours.
    """
    flat = Ragged.of([target for group in targets for target in group])
    order: list[int] = []
    for group in targets:
        order += [len(order) + at for at in sorted(range(len(group)), key=lambda i: list(group[i]))]
    owners = np.repeat(np.arange(len(targets), dtype=np.int32), [len(group) for group in targets])
    nodes = Nodes.empty(len(flat.tokens) + len(decoder_start) * len(targets))
    predictors = np.empty_like(flat.tokens)
    start = np.array(decoder_start, np.int32)
    count = _grow(
        flat.tokens, flat.offsets, np.array(order, np.int32), owners, start, predictors, *nodes
    )
    return nodes.part(0, count), flat, predictors


@compiled
def _grow(
    targets: Ints,
    offsets: Ints,
    order: Ints,
    target_owners: Ints,
    start: Ints,
    predictors: Ints,
    parents: Ints,
    tokens: Ints,
    depths: Ints,
    owners: Ints,
) -> int:
    """In sorted order, a target shares the most with the one before it."""
    path = np.empty(len(targets) + len(start), np.int32)
    count = reach = 0
    for target in order:
        owner, first = target_owners[target], offsets[target] - len(start)
        if count and owners[count - 1] != owner:
            reach = 0
        for depth in range(offsets[target + 1] - first - 1):
            token = start[depth] if depth < len(start) else targets[first + depth]
            if depth >= reach or tokens[path[depth]] != token:
                parents[count] = path[depth - 1] if depth else NO_PARENT
                tokens[count], depths[count], owners[count] = token, depth, owner
                path[depth], reach = count, depth + 1
                count += 1
            if depth + 1 >= len(start):
                predictors[first + depth + 1] = path[depth]
    return count


class Decoder:
    """A growing tree of translations of some sources, by one model or an ensemble.

    A node's keys and values are written once, and stay where they are.
    """

    def __init__(self, models: Sequence[Transformer]) -> None:
        self.kernels = models[0].kernels
        self.nodes = Nodes.empty(0)
        self.count = 0
        self._models = models
        self._caches = [
            [model.kernels.empty(0, 2 * model.architecture.width)]
            * model.architecture.decoder_layers
            for model in models
        ]

    def begin(self, sources: Ragged, room: int) -> None:
        """Start an empty tree for about `room` nodes. It reuses the memory of the last one."""
        self.sources, self.count = sources, 0
        self._memories = [model.encode(sources) for model in self._models]
        if room > len(self.nodes.tokens):
            self._make_room(room)

    def extend(self, new: Nodes) -> Iterator[tuple[int, int, Rows]]:
        """Add nodes, block by block: a start and stop in `new`, and those rows' `log_probs`."""
        first, total = self.count, len(new.tokens)
        if first + total > len(self.nodes.tokens):
            self._make_room((first + total) * 3 // 2)
        for column, values in zip(self.nodes, new, strict=True):
            column[first : first + total] = values
        self.count += total
        blocks = -(-total // self.kernels.block_rows)
        for block in range(blocks):
            start, stop = total * block // blocks, total * (block + 1) // blocks
            yield start, stop, self._log_probs(first + start, first + stop)

    def _log_probs(self, start: int, stop: int) -> Rows:
        _, tokens, depths, owners = self.nodes.part(start, stop)
        numbers = np.arange(start, stop, dtype=np.int32)
        tree_view = self.kernels.paths(self.nodes.parents, numbers, depths)
        memory_view = self.kernels.spans(self.sources.offsets, owners)
        log_probs = [
            model.kernels.log_probs(
                model.decode(tokens, depths, tree_view, memory, memory_view, cache, start)
            )
            for model, memory, cache in zip(self._models, self._memories, self._caches, strict=True)
        ]
        return self.kernels.mix(log_probs) if len(log_probs) > 1 else log_probs[0]

    def _make_room(self, room: int) -> None:
        self.nodes = Nodes(*(np.resize(column[: self.count], room) for column in self.nodes))
        for cache in self._caches:
            for layer, old in enumerate(cache):
                cache[layer] = self.kernels.empty(room, old.shape[1])
                cache[layer][: self.count] = old[: self.count]
